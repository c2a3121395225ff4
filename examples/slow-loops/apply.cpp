// Applies a lambda to each element. Behind a std::function, the compiler cannot see which one it is.
#include <cstdio>
#include <functional>
#include <vector>

#ifndef FIXED
using Change = const std::function<unsigned(unsigned)> &;
#else
template <typename Change>
#endif
__attribute__((noinline)) void apply(std::vector<unsigned> &values, Change change)
{
    for (unsigned &value : values)
        value = change(value);
}

int main()
{
    std::vector<unsigned> values(4096, 1);
    for (unsigned round = 0; round < 50000; round++)
        ::apply(values, [round](unsigned value) { return value * 3 + round; });
    std::printf("%u\n", values[7]);
}
