// Functions whose names differ only in what a short name leaves out, or that lie in inline namespaces.
#include <string>

#define WORK(factor)                    \
    volatile long sum = 0;              \
    for (long i = 0; i < 20000000; i++) \
        sum = sum * (factor) + i;       \
    return sum

namespace lib
{
inline namespace latest
{
struct Lexer {
    [[gnu::noinline]] Lexer();
    [[gnu::noinline]] long scan();
};

Lexer::Lexer()
{
    asm volatile("");
}

long Lexer::scan()
{
    WORK(3);
}
} // namespace latest

inline namespace json_abi_v3_11_2
{
[[gnu::noinline]] long parse()
{
    WORK(5);
}
} // namespace json_abi_v3_11_2

namespace detail
{
namespace latest
{
[[gnu::noinline]] long hidden()
{
    WORK(7);
}
} // namespace latest
} // namespace detail
} // namespace lib

template <class T> struct Codec;

template <> struct Codec<int> {
    [[gnu::noinline]] static long encode(int)
    {
        WORK(9);
    }
};

template <class T> struct Codec<T *> {
    [[gnu::noinline]] static long encode(T *)
    {
        WORK(11);
    }
};

int main(int argc, char **argv)
{
    auto first = []() __attribute__((noinline))
    {
        WORK(13);
    };
    auto second = []() __attribute__((noinline))
    {
        WORK(15);
    };
    long sum = lib::Lexer().scan() + lib::parse() + lib::detail::latest::hidden() + first() + second();
    sum += Codec<int>::encode(argc) + Codec<char **>::encode(argv) + Codec<int *>::encode(&argc);
    std::string text(100000, 'a');
    for (int i = 0; i < 300; i++)
        sum += (long)text.find_first_not_of('a', i);
    return sum == 1;
}
