/* Chooses the allocations that are recorded under --sample.
 *
 * Each thread counts down the bytes to its next sample. The distances are exponentially distributed, so a
 * block of `size` bytes is chosen with the probability 1 - exp(-size / period), whatever came before it. The
 * recorder divides by that.
 *
 * A free is sent only if its block may have been chosen. The recorder ignores those that it does not know. */
#pragma once

#include "connection.h"

#define HL_SAMPLE_FILTER_BITS 14

extern __thread uint64_t hl_bytes_to_sample; /* 0 until the thread has drawn its first distance */

/* For each hash of an address, at least how many chosen blocks with that hash are live. */
extern _Atomic uint32_t hl_sample_filter[1 << HL_SAMPLE_FILTER_BITS];

static inline uint64_t hl_sample_hash(const void *block, unsigned bits)
{
    return (uint64_t)block * 0x9e3779b97f4a7c15 >> (64 - bits);
}

/* Counts `size` bytes and gives true, unless they reach the next sample. */
static inline bool hl_sampling_skips(size_t size)
{
    if (size >= hl_bytes_to_sample)
        return false;
    hl_bytes_to_sample -= size;
    return true;
}

static inline bool hl_sampling_may_hold(const void *block)
{
    return atomic_load_explicit(&hl_sample_filter[hl_sample_hash(block, HL_SAMPLE_FILTER_BITS)],
                                memory_order_relaxed) != 0;
}

bool hl_sampling_chooses(size_t size);
void hl_sampling_remember(const void *block);

/* Gives whether the block's free must be sent. */
bool hl_sampling_forget(const void *block);
