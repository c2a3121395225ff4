/* Draws the distances between samples, and keeps the set of chosen blocks. */
#include "heap/sampling.h"

#include "system.h"

#define BUCKET_BITS 13
#define BUCKET_SIZE 8

__thread uint64_t hl_bytes_to_sample;
_Atomic uint32_t hl_sample_filter[1 << HL_SAMPLE_FILTER_BITS];

/* A block that finds its bucket full is not kept, and its count in the filter then stays raised for good. */
static _Alignas(64) const void *_Atomic chosen[1 << BUCKET_BITS][BUCKET_SIZE];

/* SplitMix64. */
static uint64_t draw_bits(void)
{
    static __thread uint64_t state;
    if (!state)
        state = hl_agent_ticks(hl_plan.has_counter, hl_read_clock) ^ (uint64_t)&state << 16;
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* -ln(bits / 2^64), to five digits, as the program need not have libm. With bits = m * 2^e and m in [1, 2),
 * ln(m) is 2 artanh(z) for z = (m - 1) / (m + 1), whose series converges quickly. */
static double minus_log_of_fraction(uint64_t bits)
{
    const double ln_2 = 0.6931471805599453;
    int zeros = __builtin_clzll(bits | 1);
    double mantissa = (double)((bits | 1) << zeros) / 0x1p63;
    double z = (mantissa - 1) / (mantissa + 1);
    double series = 1 + z * z * (1.0 / 3 + z * z * (1.0 / 5 + z * z / 7));
    return (zeros + 1) * ln_2 - 2 * z * series;
}

static uint64_t draw_distance(void)
{
    return 1 + (uint64_t)(minus_log_of_fraction(draw_bits()) * (double)hl_plan.sample_period);
}

__attribute__((noinline)) bool hl_sampling_chooses(size_t size)
{
    if (hl_bytes_to_sample == 0)
        hl_bytes_to_sample = draw_distance();
    if (hl_sampling_skips(size))
        return false;
    hl_bytes_to_sample = draw_distance();
    return true;
}

static bool replace_in_bucket(const void *block, const void *old, const void *new)
{
    const void *_Atomic *bucket = chosen[hl_sample_hash(block, BUCKET_BITS)];
    for (unsigned i = 0; i < BUCKET_SIZE; i++) {
        const void *expected = old;
        if (bucket[i] == old && atomic_compare_exchange_strong(&bucket[i], &expected, new))
            return true;
    }
    return false;
}

__attribute__((noinline)) void hl_sampling_remember(const void *block)
{
    hl_sample_filter[hl_sample_hash(block, HL_SAMPLE_FILTER_BITS)]++;
    replace_in_bucket(block, NULL, block);
}

__attribute__((noinline)) bool hl_sampling_forget(const void *block)
{
    if (!hl_sampling_may_hold(block))
        return false;
    if (replace_in_bucket(block, block, NULL))
        hl_sample_filter[hl_sample_hash(block, HL_SAMPLE_FILTER_BITS)]--;
    return true;
}
