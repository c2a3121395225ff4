/* The table of advice. */
#include "explain/advice.h"

#define PARTIAL_SUMS                                                                                      \
    .change =                                                                                             \
        "Keep 16 partial results in an array, and combine them after the loop: `for (int k = 0; k < 16; " \
        "k++) sums[k] += x[i + k];` inside a loop that steps by 16.",                                     \
    .in_rust = "Keep 16 partial results in an array, and combine them after the loop: `for chunk in "     \
               "x.chunks_exact(16) { for k in 0..16 { sums[k] += chunk[k] } }`, and then the remainder.", \
    .caveat = "This changes the order of the operations, so the result is rounded differently."

static const HlAdvice table[] = {
    [HL_ADVISE_PARTIAL_SUMS] = {"dependency-chain", "each floating-point step waits for the one before",
                                PARTIAL_SUMS},
    [HL_ADVISE_REORDERING] = {"not-vectorised", "the compiler may not reorder floating-point operations",
                              PARTIAL_SUMS},
    [HL_ADVISE_RECIPROCAL] =
        {"division", "it divides by a value that does not change",
         .change = "Compute `inverse = 1 / divisor` once before the loop, and multiply by that.",
         .in_rust = "Compute `let inverse = 1.0 / divisor;` once before the loop, and multiply by that.",
         .caveat = "The results may differ in their last bit."},
    [HL_ADVISE_CONSTANT_DIVISOR] =
        {"division", "it divides integers by a value that is known only at run time",
         .change =
             "Make the divisor a constant that the compiler can see. Or make it a power of two, and write "
             "`x & (n - 1)` for `x % n`, and a shift for `x / n`.",
         .in_rust = "Make the divisor a `const`. Or round it up with `next_power_of_two()`, and write "
                    "`x & (n - 1)` for `x % n`, and a shift for `x / n`.",
         .caveat = "Another divisor gives other results, and the mask and the shift are wrong for negative "
                   "numbers."},
    [HL_ADVISE_FEWER_DIVISIONS] =
        {"division", "it divides by a value that changes",
         .change =
             "Divide less often. Let divisions share a denominator, as in `(a * d + c * b) / (b * d)` for "
             "`a / b + c / d`, or compare `a < limit * b` in place of `a / b < limit`.",
         .caveat = "The results are rounded differently, a product may overflow, and the comparison needs a "
                   "positive `b`."},
    [HL_ADVISE_NO_ALIASING] =
        {"not-vectorised", "a store may change what the loop reads",
         .change = "Copy the loop's bound and pointers into local variables before the loop, and declare the "
                   "pointers `restrict`.",
         .in_cxx =
             "Copy the loop's bound and pointers, such as `v.size()` and `v.data()`, into local variables "
             "before the loop, and declare the pointers `__restrict`.",
         .caveat =
             "That is correct only if the loop's stores never overlap those values or the other arrays."},
    [HL_ADVISE_NO_ERRNO] = {"not-vectorised", "sqrt may have to set errno",
                            .change = "Compile with `-O3 -fno-math-errno`.",
                            .caveat = "Math functions then no longer set `errno`.",
                            .cflags = "-O3 -fno-math-errno"},
    [HL_ADVISE_FULL_VECTORISER] = {"not-vectorised", "at -O2, GCC vectorises only the simplest loops",
                                   .change = "Compile with `-O3`.", .cflags = "-O3"},
    [HL_ADVISE_INLINING] =
        {"not-inlined", "it calls a small function",
         .change = "Remove any `noinline` attribute from the callee, and define it `static inline` where the "
                   "caller can see it, such as in a header. Or build with `-flto`.",
         .in_cxx =
             "Remove any `noinline` attribute from the callee, and define it `inline` where the caller can "
             "see it, such as in a header. Or build with `-flto`.",
         .in_rust =
             "Mark the callee `#[inline]`, in place of any `#[inline(never)]`. If it is in a crate that "
             "you cannot change, set `lto = true` in the Cargo profile."},
    [HL_ADVISE_DIRECT_CALL] =
        {"not-inlined", "it calls a small function through a pointer",
         .change = "Call the function by its name, and choose between functions outside the loop.",
         .in_cxx =
             "Let the compiler see which function it is: take a template parameter in place of a function "
             "pointer or `std::function`, or use the `final` class of a virtual method.",
         .in_rust =
             "Let the compiler see which function it is: take `impl Fn` or `impl Trait` in place of `dyn` "
             "or a function pointer."},
    [HL_ADVISE_ITERATORS] =
        {"bounds-check", "it checks an index in every iteration",
         .change = "Check the whole range once before the loop, and then use `[]` in place of `at()`.",
         .in_rust =
             "Iterate in place of indexing, with `iter()`, `zip()`, `windows()` or `chunks_exact()`. Or "
             "slice once before the loop, as in `let a = &a[..n];`."},
    [HL_ADVISE_PROVABLE_INDEX] =
        {"bounds-check", "it checks an index that comes from the data",
         .change = "Validate the indexes once, where they are made, and then use `[]` in place of `at()`.",
         .in_rust =
             "Let the types prove the index: use an array of a fixed size, such as `&[T; 256]`, with a `u8` "
             "or a masked index. Or validate the indexes once, where they are made, and use `get_unchecked`.",
         .caveat = "Without the check, a wrong index is no longer reported."},
    [HL_ADVISE_INTERLEAVING] =
        {"dependency-chain", "each iteration waits for the result of the one before",
         .change =
             "If there are independent inputs, work on four of them in the same loop, each with a variable "
             "of its own. The processor then overlaps their chains.",
         .caveat = "Splitting one input into four parts gives a different result."},
    [HL_ADVISE_SPLITTING] = {"spill", "it has more live values than there are registers",
                             .change = "Split the loop into several passes that each keep fewer values, or "
                                       "unroll it less."},
    [HL_ADVISE_WIDER_VECTORS] =
        {"narrow-vectors", "its vectors are narrower than this processor's",
         .change =
             "Compile with `-march=native`, or with `-march=x86-64-v3` for all processors that have AVX2.",
         .in_rust =
             "Compile with `-C target-cpu=native`, or with `-C target-cpu=x86-64-v3` for all processors "
             "that have AVX2.",
         .caveat = "The program then no longer runs on older processors. Fused multiply-adds may "
                   "also change how results are rounded.",
         .caveat_in_rust = "The program then no longer runs on older processors.", .target_cpu = "native"},
};

const HlAdvice *hl_advice(HlAdviceId id)
{
    return &table[id];
}

const char *hl_advice_change(const HlAdvice *advice, HlLanguage language)
{
    if (language == HL_LANGUAGE_RUST && advice->in_rust)
        return advice->in_rust;
    if (language == HL_LANGUAGE_CXX && advice->in_cxx)
        return advice->in_cxx;
    return advice->change;
}

const char *hl_advice_caveat(const HlAdvice *advice, HlLanguage language)
{
    return language == HL_LANGUAGE_RUST && advice->caveat_in_rust ? advice->caveat_in_rust : advice->caveat;
}
