// Instantiates enough of the standard library to give thousands of inlined addresses.
#include <algorithm>
#include <cstdio>
#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

int main(int argc, char **argv)
{
    std::vector<std::string> words(argv, argv + argc);
    std::sort(words.begin(), words.end(), [](const auto &a, const auto &b) { return a.size() < b.size(); });
    std::map<std::string, std::deque<int>> ordered;
    std::unordered_map<std::string, int> counts;
    for (const auto &word : words)
        ordered[word + "!"].push_back(counts[word]++);
    std::stable_sort(words.begin(), words.end());
    std::printf("%zu %s\n", ordered.size(), words[0].c_str());
}
