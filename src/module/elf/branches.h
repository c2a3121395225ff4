/* Direct calls and jumps, found in a file's bytes without a disassembler.
 *
 * On x86 the bytes are tried at every offset, so a branch that is found may really be the middle of another
 * instruction. It is only likely to be real if its target is the entry of a function. */
#pragma once

#include "module/elf/symbols.h"

typedef struct {
    guint64 target;
    guint64 address; /* of the instruction */
} HlBranch;

/* HlBranch, by target: the calls and far jumps in .text. Empty for an object file, and for an architecture
 * other than x86 and AArch64. */
GArray *hl_elf_branches(const HlElfFile *file);

/* HlBranch, by target: the functions that are nothing but one jump. The caller unrefs the array. */
GArray *hl_elf_lone_jumps(const HlElfFile *file, const HlSymbols *symbols);
