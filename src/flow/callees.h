/* What a call or a jump out of a function reaches, and whether that ever comes back. */
#pragma once

#include "flow/decode.h"

/* All zeros is a callee that is known only at run time. */
typedef struct {
    guint64 entry;    /* if its code is in this module; else 0 */
    const char *name; /* if the dynamic linker finds it; else NULL */
    gboolean never_returns;
    gboolean has_tail_call; /* it may leave by a jump; known only with `entry` */
} HlCallee;

/* Reads each callee of one module once. It borrows the module and the disassembler. */
typedef struct {
    HlModule *module;
    HlDisassembler *disassembler;
    GHashTable *known; /* HlCallee, by the address that an instruction names */
} HlCallees;

void hl_callees_init(HlCallees *callees, HlModule *module, HlDisassembler *disassembler);
void hl_callees_clear(HlCallees *callees);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlCallees, hl_callees_clear)

/* Of a call or a jump, which may go through the PLT or the GOT. */
HlCallee hl_callee_of(HlCallees *callees, const HlDecoded *instruction);

HlCallee hl_callee_at(HlCallees *callees, guint64 address);
