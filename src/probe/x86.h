/* What probes need to know of x86-64's machine code, and the pieces that stubs are made of. */
#pragma once

#include "module/module.h"

/* How an instruction is copied into a stub. */
typedef struct {
    gboolean is_movable;
    gboolean is_direct_jump;    /* conditional or not; it is encoded anew */
    guint8 condition;           /* of a conditional one */
    gboolean can_be_redirected; /* a call that ends in a 32-bit distance to its callee, or to a pointer */
    guint8 relative_at;         /* where it has a 32-bit distance to its data; or 0 */
} HlX86Move;

HlX86Move hl_x86_examine(HlCursor instruction);

/* The size of the `nop` or `int3` at the start of `bytes`; 0 if there is none. */
guint hl_x86_padding_size(HlCursor bytes);

/* Where the canonical frame address is: at a register plus an offset, or stored there. */
typedef struct {
    guint8 reg; /* by its DWARF number */
    gint32 offset;
    gboolean is_stored;
} HlFrameAddress;

/* At a function's first instruction, and at its last. */
HlFrameAddress hl_x86_frame_at_entry(void);

/* FALSE if the module does not tell, or not in a form that a stub can compute. */
gboolean hl_x86_frame_at(HlModule *module, guint64 address, HlFrameAddress *frame);

/* The same address, once a call has pushed its return address. */
HlFrameAddress hl_x86_frame_in_callee(HlFrameAddress frame);

/* These append to stubs whose first word holds the handler's address. */
void hl_x86_put_hits(GByteArray *stubs, HlFrameAddress frame, const guint32 *hits, guint count);

/* These end in a 32-bit distance of 0, for the caller to set. */
void hl_x86_put_jump(GByteArray *code);
void hl_x86_put_jump_through_memory(GByteArray *code);
void hl_x86_put_branch(GByteArray *code, guint8 condition);

static inline guint8 hl_x86_opposite(guint8 condition)
{
    return condition ^ 1;
}

#define HL_X86_LONG_JUMP 0xe9
#define HL_X86_SHORT_JUMP 0xeb
#define HL_X86_CALL 0xe8
#define HL_X86_NOP 0x90
