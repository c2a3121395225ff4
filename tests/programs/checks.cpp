// Loops with bounds checks: of an index that one writes, and of one inside the standard library.
#include <string_view>
#include <vector>

__attribute__((noinline)) size_t in_library(std::string_view text, const std::vector<size_t> &starts)
{
    size_t sum = 0;
    for (size_t start : starts)
        sum += text.substr(start).size();
    return sum;
}

__attribute__((noinline)) int in_vector(const std::vector<int> &values, const std::vector<size_t> &indexes)
{
    int sum = 0;
    for (size_t index : indexes)
        sum += values.at(index);
    return sum;
}

int main(int count, char **arguments)
{
    return in_vector({count}, {0}) + static_cast<int>(in_library(arguments[0], {0}));
}
