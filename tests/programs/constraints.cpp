// Templates whose symbols Clang 18 and later mangle with their constraints and their parameters' types.
#include <algorithm>
#include <concepts>
#include <map>
#include <ranges>
#include <string>
#include <type_traits>
#include <vector>

#define WORK(factor)              \
    volatile long sum = 0;        \
    for (long i = 0; i < n; i++)  \
        sum = sum * (factor) + i; \
    return sum

namespace app
{
template <std::integral T> [[gnu::noinline]] long with_concept(T n)
{
    WORK(3);
}

template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0> [[gnu::noinline]] long with_default(T n)
{
    WORK(5);
}

template <class T>
requires requires(T x)
{
    x + 1;
}
[[gnu::noinline]] long with_clause(T n)
{
    WORK(7);
}

template <auto Factor> [[gnu::noinline]] long with_auto(long n)
{
    WORK(Factor);
}

template <class T> struct Box {
    [[gnu::noinline]] long get(T n) const requires(sizeof(T) > 2)
    {
        WORK(11);
    }
};
} // namespace app

int main(int argc, char **argv)
{
    long n = 40000000L * argc;
    std::vector<long> sums = {app::with_concept(n), app::with_default(n), app::with_clause(n),
                              app::with_auto<9>(n), app::Box<long>().get(n)};
    // Without optimisation, these bring in hundreds of the library's constrained templates.
    std::ranges::sort(sums, {}, [](auto x) { return x % 7; });
    std::map<std::string, long> counts;
#if __clang_major__ >= 16 // The linter's older Clang cannot compile libstdc++'s views.
    for (auto part : std::string(argv[0]) | std::views::split('/'))
        counts[std::string(part.begin(), part.end())]++;
    for (long sum : sums | std::views::filter([](auto x) { return x > 1; }) | std::views::reverse)
        counts["sum"] ^= sum;
#endif
    return counts < std::map<std::string, long>();
}
