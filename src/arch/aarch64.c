/* AArch64. */
#include "arch/arch.h"

#include <elf.h>

static const int8_t from_perf[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                   17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};

static const HlFrameRegisters registers = {
    .pc = 32,
    .sp = 31,
    .fp = 29,
    .ra = 30,
    .base = 19,
    .code_mask = (1ULL << 48) - 1,
    .perf_mask = (1ULL << 33) - 1,
    .perf_count = sizeof from_perf,
    .from_perf = from_perf,
};

const HlArch hl_arch_aarch64 = {
    .name = "aarch64", .elf_machine = EM_AARCH64, .word_size = 8, .registers = &registers};
