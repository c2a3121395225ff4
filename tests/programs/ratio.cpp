// The same loop runs for 80% of the time in `inlined`, 10% in `called` and 10% in a lambda in `with_closure`.
extern "C" int printf(const char *format, ...);

namespace app
{
using Word = unsigned long;

static inline __attribute__((always_inline)) Word inlined(Word x, Word steps)
{
    for (Word i = 0; i < steps; i++)
        x = (x ^ i) * 0x9e3779b97f4a7c15 >> 1;
    return x;
}

__attribute__((noinline)) Word called(Word x, Word steps)
{
    for (Word i = 0; i < steps; i++)
        x = (x ^ i) * 0xbf58476d1ce4e5b9 >> 1;
    return x;
}

static inline __attribute__((always_inline)) Word with_closure(Word x, Word steps)
{
    auto step = [](Word y, Word i) {
        Word mixed = y ^ i;
        return mixed * 0x94d049bb133111eb >> 1;
    };
    for (Word i = 0; i < steps; i++)
        x = step(x, i);
    return x;
}
} // namespace app

int main(int argc, char **)
{
    app::Word x = argc;
    app::Word unit = 10007UL * argc;
    for (int round = 0; round < 1200; round++)
        x = app::with_closure(app::called(app::inlined(x, 8 * unit), unit), unit);
    printf("%lu\n", x);
}
