// Counts the cases whose ratio is below a limit. The ratio itself is never needed.
#include <cstdio>
#include <vector>

struct Case {
    double failures;
    double runs; // positive
};

__attribute__((noinline)) long ratios(const std::vector<Case> &cases, double limit)
{
    long count = 0;
    for (const Case &one : cases)
#ifndef FIXED
        count += one.failures / one.runs < limit;
#else
        count += one.failures < limit * one.runs;
#endif
    return count;
}

int main()
{
    std::vector<Case> cases(2048);
    for (int i = 0; i < 2048; i++)
        cases[i] = {double(i % 13), double(i % 7 + 17)};
    long count = 0;
    for (int round = 0; round < 100000; round++)
        count += ratios(cases, 0.3141 + round % 2);
    std::printf("%ld\n", count);
}
