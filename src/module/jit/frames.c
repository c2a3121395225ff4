/* Call-frame rows for x86-64 JIT code, read off its prologue or epilogue. JITs log no unwind tables, and
 * their frame pointer is wrong at a method's edges, in .NET's small methods, and after on-stack replacement.
 */
#include "module/jit/private.h"

#define WORD 8
#define PUSH 0x50
#define POP 0x58
#define RBP 5
#define REX_B 0x41
#define RET 0xc3

/* Takes `bytes` off the cursor if they are next. */
static gboolean take(HlCursor *code, const char *bytes)
{
    HlCursor ahead = *code;
    const guint8 *next = hl_cursor_take(&ahead, strlen(bytes));
    gboolean is_next = next && memcmp(next, bytes, strlen(bytes)) == 0;
    *code = is_next ? ahead : *code;
    return is_next;
}

/* Takes a push or a pop, and gives its register; else -1. */
static int take_stack_move(HlCursor *code, guint8 opcode)
{
    HlCursor ahead = *code;
    guint8 byte = hl_cursor_u8(&ahead);
    int high = byte == REX_B ? 8 : 0;
    byte = high ? hl_cursor_u8(&ahead) : byte;
    if ((byte & ~7) != opcode)
        return -1;
    *code = ahead;
    return high + (byte & 7);
}

static HlUnwindRow row_of_depth(gint64 depth, gboolean has_pushed_rbp)
{
    HlUnwindRow row = hl_unwind_row_at_entry(hl_arch_x86_64.registers);
    row.cfa.offset += (int32_t)CLAMP(depth, 0, G_MAXINT32 / 2);
    if (has_pushed_rbp)
        row.fp = (HlRule){HL_RULE_AT_CFA, 0, -2 * WORD};
    return row;
}

/* Such a method takes over the frame of its unoptimised self, and only its epilogue has the whole size:
 * add rsp, pops that end with rbp, ret. */
static gboolean read_replacement(HlCursor code, HlUnwindRow *row)
{
    for (; hl_cursor_left(&code) > 0; hl_cursor_skip(&code, 1)) {
        HlCursor at = code;
        gint64 depth = take(&at, "\x48\x83\xc4")   ? hl_cursor_int(&at, 1)
                       : take(&at, "\x48\x81\xc4") ? hl_cursor_int(&at, 4)
                                                   : 0;
        int last = -1;
        for (int popped; depth > 0 && (popped = take_stack_move(&at, POP)) >= 0; depth += WORD)
            last = popped;
        if (last == RBP) {
            *row = row_of_depth(depth, TRUE);
            return TRUE;
        }
    }
    return FALSE;
}

gboolean hl_jit_unwind_row(const HlJitLoad *load, guint64 address, HlUnwindRow *row)
{
    HlCursor code = hl_cursor(g_bytes_get_data(load->code, NULL), g_bytes_get_size(load->code));
    gsize offset = address - load->range.start;
    HlCursor before = hl_cursor_at(code, offset - 1);
    HlCursor after = hl_cursor_at(code, offset);
    guint8 previous = hl_cursor_u8(&before);
    gboolean is_clr = hl_jit_dialect(load->name) == HL_JIT_CLR;
    if (is_clr && g_str_has_suffix(load->name, "OSR]"))
        return read_replacement(code, row);
    *row = row_of_depth(0, FALSE);
    if (hl_cursor_u8(&after) == RET && (previous == POP + RBP || previous == 0xc9 /* leave */))
        return TRUE;

    /* CPython's trampoline has a frame pointer, or else only aligns the stack around its call. */
    HlCursor trampoline = code;
    take(&trampoline, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    if (g_str_has_prefix(load->name, HL_JIT_PYTHON_PREFIX) && take(&trampoline, "\x48\x83\xec\x08")) {
        HlCursor next = hl_cursor_at(code, offset);
        *row = row_of_depth(offset >= trampoline.at && hl_cursor_u8(&next) != RET ? WORD : 0, FALSE);
        return TRUE;
    }
    HlCursor entry = code;
    gboolean has_frame = take_stack_move(&entry, PUSH) == RBP;
    if (!has_frame && !is_clr)
        return FALSE;
    gint64 depth = 0;
    while (code.at < offset) {
        if (take_stack_move(&code, PUSH) >= 0)
            depth += WORD;
        else if (take(&code, "\x48\x83\xec"))
            depth += hl_cursor_int(&code, 1);
        else if (take(&code, "\x48\x81\xec"))
            depth += hl_cursor_int(&code, 4);
        else if (!take(&code, "\xc5\xf8\x77")) /* vzeroupper */
            break;
    }
    *row = row_of_depth(depth, has_frame && offset > 0);
    return !has_frame || code.at >= offset;
}
