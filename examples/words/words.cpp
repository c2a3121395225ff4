// Counts how many of some queries are in a word list. docs/tutorial-cpp.md makes it faster.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

using Words = std::vector<std::string>;

static std::string word(int number)
{
    return "a word that has the number " + std::to_string(100000 + number);
}

static bool is_known(Words known, const std::string &query)
{
    return std::binary_search(known.begin(), known.end(), query);
}

int main()
{
    Words known;
    known.reserve(200);
    for (int i = 0; i < 200; i++)
        known.push_back(word(2 * i));
    int found = 0;
    for (int i = 0; i < 50000; i++)
        found += is_known(known, word(i % 400));
    std::printf("%d found\n", found);
}
