// Throws through much of the standard library, on several threads, and prints what it caught.
#include <algorithm>
#include <functional>
#include <future>
#include <iomanip>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

using Value = std::variant<long, double, std::string>;

// Its copies fail now and then, so that containers must roll back.
struct Brittle {
    std::shared_ptr<int> copies_left;

    explicit Brittle(int copies) : copies_left(std::make_shared<int>(copies))
    {
    }

    Brittle(const Brittle &other) : copies_left(other.copies_left)
    {
        if (--*copies_left < 0)
            throw std::length_error("worn out");
    }
};

static Value parse(const std::string &word)
{
    try {
        if (word[0] == '"')
            return word.substr(word.size() % 7);
        return word.find('.') == std::string::npos ? Value(std::stol(word)) : Value(std::stod(word));
    } catch (const std::logic_error &) {
        std::throw_with_nested(std::runtime_error("cannot parse " + word));
    }
}

static std::string describe(const std::exception &error)
{
    try {
        std::rethrow_if_nested(error);
    } catch (const std::exception &cause) {
        return error.what() + (": " + describe(cause));
    }
    return error.what();
}

__attribute__((noinline)) static double attempt(int number)
{
    static const std::vector<std::string> words = {"12", "2.5", "\"abc", "x", "1.e999", "\"abcdefg", "-7"};
    static const std::map<int, std::function<double(double)>> steps = {
        {0, [](double x) { return x / 3; }}, {1, [](double x) { return x * x; }}, {2, nullptr}};
    std::vector<Brittle> brittle(number % 5, Brittle(6));
    brittle.reserve(20);
    std::vector<int> order(40);
    std::generate(order.begin(), order.end(), [next = number]() mutable { return next = next * 31 % 1009; });
    std::sort(order.begin(), order.end(), [](int left, int right) {
        if (left == 1000)
            throw left;
        return left < right;
    });
    std::istringstream input(number % 11 ? "1.5" : "none");
    input.exceptions(std::ios::failbit);
    double factor = 0;
    input >> factor;
    Value value = parse(words.at(number % 8));
    double x = value.index() == 1 ? std::get<double>(value) : static_cast<double>(std::get<long>(value));
    return steps.at(number % 13 % 4)(x * factor) + order[20];
}

static std::string run(int first)
{
    std::ostringstream log;
    for (int number = first; number < first + 200; number++) {
        try {
            log << std::setprecision(17) << attempt(number) << '\n';
        } catch (const std::exception &error) {
            log << describe(error) << '\n';
        } catch (int thrown) {
            log << "thrown " << thrown << '\n';
        }
    }
    throw std::runtime_error(log.str());
}

int main() // NOLINT(bugprone-exception-escape)
{
    std::vector<std::future<std::string>> results(3);
    for (int i = 0; i < 3; i++)
        results[i] = std::async(std::launch::async, run, 200 * i + 1);
    for (auto &result : results) {
        try {
            result.get();
        } catch (const std::runtime_error &log) {
            std::cout << log.what();
        }
    }
}
