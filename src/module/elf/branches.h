/* Direct calls and jumps, found in a file's bytes without a disassembler.
 *
 * On x86 the bytes are tried at every offset, so a branch that is found may really be the middle of another
 * instruction. It is only likely to be real if its target is the entry of a function. */
#pragma once

#include "module/elf/file.h"

typedef struct {
    guint64 target;
    guint64 address; /* of the instruction */
} HlBranch;

/* HlBranch, by target: the calls and far jumps in .text. Empty for an object file, and for an architecture
 * other than x86 and AArch64. */
GArray *hl_elf_branches(const HlElfFile *file);

/* Whether all the code in `range` is one jump, and if so where it goes. */
gboolean hl_elf_lone_jump(const HlElfFile *file, HlRange range, guint64 *target);
