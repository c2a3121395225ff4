/* Reads prologues and calls of x86-64. On AArch64, compilers seldom base a frame on the frame pointer. */
#include "process/frame_pointer.h"

#define WORD 8
#define PAGE 4096

/* Five registers that a callee must save, and a word for alignment. */
#define MOST_SAVED_BYTES (6 * WORD)

/* The room for locals is made within this many bytes of code after the frame pointer is set. */
#define LONGEST_PROLOGUE 96

/* A frame that is aligned, or that holds arrays of variable length, is searched this far. */
#define LARGEST_DYNAMIC_FRAME (1 << 20)

#define DIRECT_CALL 0xe8
#define DIRECT_CALL_SIZE 5

/* If the code starts with `opcode`, moves past it. */
static gboolean take_opcode(HlCursor *code, const char *opcode)
{
    HlCursor rest = *code;
    const guint8 *bytes = hl_cursor_take(&rest, strlen(opcode));
    if (!bytes || memcmp(bytes, opcode, strlen(opcode)) != 0)
        return FALSE;
    *code = rest;
    return TRUE;
}

/* Moves past the pushes of rbx and of r12 to r15 that the code starts with, and gives their bytes. */
static guint64 take_pushes(HlCursor *code)
{
    static const char *const pushes[] = {"\x41\x57", "\x41\x56", "\x41\x55", "\x41\x54", "\x53"};
    guint64 size = 0;
    for (guint i = 0; i < G_N_ELEMENTS(pushes); i++)
        if (take_opcode(code, pushes[i]))
            size += WORD;
    return size;
}

/* The frame pointer is at least this far above the stack pointer.
 *
 * `code` runs from the function's start to the current instruction. Compilers mix other instructions into a
 * prologue, so it is searched at every byte. A large frame is made a page at a time, perhaps in a loop that
 * ends at the address in r11. */
static guint64 least_frame_size(HlCursor code)
{
    while (hl_cursor_left(&code) > 0 && !take_opcode(&code, "\x48\x89\xe5")) /* mov rbp, rsp */
        hl_cursor_skip(&code, 1);
    code = hl_cursor_slice(&code, MIN(hl_cursor_left(&code), LONGEST_PROLOGUE));
    guint64 size = take_pushes(&code);
    gboolean is_in_loop = FALSE;
    while (!code.failed && hl_cursor_left(&code) > 0) {
        if (take_opcode(&code, "\x48\x83\xec")) /* sub rsp, imm8 */
            return size + (hl_cursor_u8(&code) & G_MAXINT8);
        if (take_opcode(&code, "\x48\x83\xc4\x80")) /* add rsp, -128 */
            return size + 128;
        if (take_opcode(&code, "\x49\x81\xeb")) { /* sub r11, imm32 */
            size += hl_cursor_u32(&code);
            is_in_loop = TRUE;
        } else if (take_opcode(&code, "\x4c\x8d\x9c\x24")) { /* lea r11, [rsp + disp32] */
            size += -hl_cursor_u32(&code);
            is_in_loop = TRUE;
        } else if (take_opcode(&code, "\x48\x81\xec")) { /* sub rsp, imm32 */
            guint32 step = hl_cursor_u32(&code);
            size += is_in_loop ? 0 : step;
            is_in_loop = FALSE;
            if (step != PAGE)
                return size;
        } else {
            hl_cursor_skip(&code, 1);
        }
    }
    return size;
}

typedef enum {
    NO_CALL,
    LAST_CALL,     /* of its function, so the address may as well be a pointer to the next function */
    CALL_OF_OTHER, /* which may have ended in a jump to the function */
    POSSIBLE_CALL, /* through a pointer, or from another module */
    CALL_OF_FUNCTION,
} CallKind;

typedef struct {
    const HlWalk *walk;
    HlFindCodeFunc find_code;
    gpointer data;
    HlModule *module;
    guint64 start; /* of the function, in the module */
} Search;

static CallKind judge_return_address(const Search *search, guint64 address)
{
    guint64 last_byte = 0;
    HlModule *module = search->find_code(search->data, address - 1, &last_byte);
    if (!module)
        return NO_CALL;
    guint64 end = last_byte + 1;
    HlCursor code = module->ops->bytes(module, (HlRange){end - HL_LONGEST_CALL, end});
    HlCursor call = hl_cursor_at(code, HL_LONGEST_CALL - DIRECT_CALL_SIZE);
    const guint8 *bytes = hl_cursor_take(&code, HL_LONGEST_CALL);
    if (!bytes || !search->walk->registers->ends_in_call(bytes))
        return NO_CALL;
    gboolean is_direct = module == search->module && hl_cursor_u8(&call) == DIRECT_CALL;
    if (is_direct && end + (guint64)(gint64)(gint32)hl_cursor_u32(&call) == search->start)
        return CALL_OF_FUNCTION;
    HlUnwindRow row;
    if (!module->ops->unwind_row || !module->ops->unwind_row(module, last_byte, &row) || row.ends_function)
        return LAST_CALL;
    return is_direct ? CALL_OF_OTHER : POSSIBLE_CALL;
}

/* Finds the lowest record in `range` whose return address is at least as convincing as `least`. */
static HlStep find_record(const Search *search, HlRange range, CallKind least, guint64 *record)
{
    for (*record = range.start; *record <= range.end; *record += WORD) {
        guint64 return_address = 0;
        if (!hl_walk_read(search->walk, *record + WORD, &return_address))
            return HL_STEP_OUT_OF_COPY;
        if (judge_return_address(search, return_address) >= least)
            return HL_STEP_CALLER;
    }
    return HL_STEP_LOST;
}

HlStep hl_recover_frame_pointer(HlWalk *walk, const HlUnwindRow *row, HlFindCodeFunc find_code, gpointer data)
{
    guint64 address = 0;
    HlModule *module = find_code(data, hl_walk_address(walk), &address);
    HlCfiEntry function;
    if (!module || module->arch != &hl_arch_x86_64 || !row->cfi ||
        !hl_cfi_find_entry(row->cfi, address, &function))
        return HL_STEP_LOST;
    Search search = {walk, find_code, data, module, function.start};
    guint64 size = least_frame_size(module->ops->bytes(module, (HlRange){function.start, address}));
    guint64 lowest = walk->values[walk->registers->sp] + size;
    guint64 record = 0;
    HlRange near = {lowest, lowest + MOST_SAVED_BYTES};
    HlStep step = find_record(&search, near, CALL_OF_OTHER, &record);
    /* A caller that never returns is believed only just where the prologue says. */
    if (step == HL_STEP_LOST)
        step = find_record(&search, (HlRange){lowest, lowest}, LAST_CALL, &record);
    if (step == HL_STEP_LOST)
        step =
            find_record(&search, (HlRange){lowest, lowest + LARGEST_DYNAMIC_FRAME}, POSSIBLE_CALL, &record);
    if (step == HL_STEP_CALLER)
        hl_walk_set(walk, walk->registers->fp, record);
    return step;
}
