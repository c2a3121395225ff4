/* Decodes with Zydis, and encodes by hand, as a stub needs only a few instructions. */
#include "probe/x86.h"

#include "probe/plan.h"

#include <Zydis/Zydis.h>
#include <dwarf.h>

#define DWARF_RSP 7
#define DWARF_REGISTERS 16
#define RED_ZONE_SIZE 128
#define WORD_SIZE 8

static gboolean decode(HlCursor bytes, ZydisDecodedInstruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    size_t size = hl_cursor_left(&bytes);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeInstruction(&decoder, NULL, hl_cursor_take(&bytes, size), size, instruction));
}

/* Of the relative jumps, `jrcxz`, `loop` and `xbegin` have no form that could reach a stub. */
static HlX86Move examine_direct_jump(const ZydisDecodedInstruction *instruction)
{
    guint8 row = instruction->opcode & 0xf0;
    gboolean is_branch = instruction->opcode_map == ZYDIS_OPCODE_MAP_0F ? row == 0x80 : row == 0x70;
    return (HlX86Move){is_branch || instruction->mnemonic == ZYDIS_MNEMONIC_JMP, TRUE,
                       instruction->opcode & 0x0f};
}

/* It may have one byte more than a direct call. */
static gboolean can_be_redirected(const ZydisDecodedInstruction *call)
{
    return call->attributes & ZYDIS_ATTRIB_IS_RELATIVE && call->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR &&
           call->length <= HL_LONG_JUMP_SIZE + 1;
}

/* A call in a stub would leave a return address that no unwinder knows, and so would a thread that is
 * cancelled in a system call. */
HlX86Move hl_x86_examine(HlCursor bytes)
{
    ZydisDecodedInstruction instruction;
    if (!decode(bytes, &instruction))
        return (HlX86Move){0};
    ZydisInstructionCategory category = instruction.meta.category;
    if (category == ZYDIS_CATEGORY_CALL)
        return (HlX86Move){.can_be_redirected = can_be_redirected(&instruction)};
    if (category == ZYDIS_CATEGORY_SYSCALL || category == ZYDIS_CATEGORY_INTERRUPT)
        return (HlX86Move){0};
    if (instruction.raw.imm[0].is_relative)
        return examine_direct_jump(&instruction);
    if (!(instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE))
        return (HlX86Move){TRUE};
    return (HlX86Move){instruction.address_width == 64, .relative_at = instruction.raw.disp.offset};
}

guint hl_x86_padding_size(HlCursor bytes)
{
    ZydisDecodedInstruction instruction;
    if (!decode(bytes, &instruction))
        return 0;
    gboolean is_padding =
        instruction.mnemonic == ZYDIS_MNEMONIC_NOP || instruction.mnemonic == ZYDIS_MNEMONIC_INT3;
    return is_padding ? instruction.length : 0;
}

HlFrameAddress hl_x86_frame_at_entry(void)
{
    return (HlFrameAddress){DWARF_RSP, WORD_SIZE};
}

HlFrameAddress hl_x86_frame_in_callee(HlFrameAddress frame)
{
    if (frame.reg == DWARF_RSP)
        frame.offset += WORD_SIZE;
    return frame;
}

/* GCC stores the frame address on the stack in a function that aligns its stack pointer anew. */
static gboolean read_stored_frame(const HlUnwindRow *row, HlFrameAddress *frame)
{
    HlCursor at = hl_cursor_at(row->cfi->frames, (guint64)row->cfa.offset);
    HlCursor expression = hl_cursor_slice(&at, hl_cursor_uleb(&at));
    frame->reg = (guint8)(hl_cursor_u8(&expression) - DW_OP_breg0);
    frame->offset = (gint32)hl_cursor_sleb(&expression);
    frame->is_stored = hl_cursor_u8(&expression) == DW_OP_deref;
    return frame->is_stored && hl_cursor_left(&expression) == 0;
}

gboolean hl_x86_frame_at(HlModule *module, guint64 address, HlFrameAddress *frame)
{
    HlUnwindRow row;
    if (!module->ops->unwind_row(module, address, &row))
        return FALSE;
    *frame = (HlFrameAddress){row.cfa.reg, row.cfa.offset};
    gboolean is_known = row.cfa.kind == HL_RULE_REGISTER_PLUS ||
                        (row.cfa.kind == HL_RULE_EXPRESSION && read_stored_frame(&row, frame));
    return is_known && frame->reg < DWARF_REGISTERS;
}

#define PUT(code, ...) \
    g_byte_array_append(code, (const guint8[]){__VA_ARGS__}, sizeof((const guint8[]){__VA_ARGS__}))

static void put_32_bits(GByteArray *code, guint32 value)
{
    guint32 stored = GUINT32_TO_LE(value);
    g_byte_array_append(code, (const guint8 *)&stored, sizeof stored);
}

/* `lea rsi, [REG + OFFSET]`, or `mov` for an address that is stored. */
static void put_load_of_frame(GByteArray *code, HlFrameAddress frame)
{
    static const guint8 machine_numbers[DWARF_REGISTERS] = {0, 2, 1,  3,  6,  7,  5,  4,
                                                            8, 9, 10, 11, 12, 13, 14, 15};
    enum { REX_W = 0x48, MOV = 0x8b, LEA = 0x8d, RSI_FROM_BASE = 0xb4, NO_INDEX = 0x20 };
    guint8 base = machine_numbers[frame.reg];
    gint32 pushed = frame.reg == DWARF_RSP ? RED_ZONE_SIZE + 2 * WORD_SIZE : 0;
    PUT(code, REX_W | base >> 3, frame.is_stored ? MOV : LEA, RSI_FROM_BASE, NO_INDEX | (base & 7));
    put_32_bits(code, (guint32)(frame.offset + pushed));
}

static void put_distance_to_first_word(GByteArray *stubs)
{
    put_32_bits(stubs, 0 - (stubs->len + (guint32)sizeof(guint32)));
}

/* At a function's entry, the red zone holds nothing yet. */
static void put_diversion(GByteArray *stubs, guint32 site)
{
    enum { SIZE_OF_JUMP = 6 };
    PUT(stubs, 0x68); /* push SITE */
    put_32_bits(stubs, site);
    PUT(stubs, 0x50);             /* push rax */
    PUT(stubs, 0x48, 0x8d, 0x05); /* lea rax, [rip + SIZE_OF_JUMP] */
    put_32_bits(stubs, SIZE_OF_JUMP);
    PUT(stubs, 0xff, 0x25); /* jmp [rip + the distance to the first word] */
    put_distance_to_first_word(stubs);
}

/* None of these instructions changes a flag. */
void hl_x86_put_hits(GByteArray *stubs, HlFrameAddress frame, const guint32 *hits, guint count)
{
    if (count == 1 && hl_hit_kind(hits[0]) == HL_HIT_DIVERT) {
        put_diversion(stubs, hl_hit_site(hits[0]));
        return;
    }
    PUT(stubs, 0x48, 0x8d, 0x64, 0x24, 0x80); /* lea rsp, [rsp - 128] */
    PUT(stubs, 0x57, 0x56);                   /* push rdi; push rsi */
    put_load_of_frame(stubs, frame);
    for (guint i = 0; i < count; i++) {
        PUT(stubs, 0xbf); /* mov edi, HIT */
        put_32_bits(stubs, hits[i]);
        PUT(stubs, 0xff, 0x15); /* call [rip + the distance to the first word] */
        put_distance_to_first_word(stubs);
    }
    PUT(stubs, 0x5e, 0x5f);             /* pop rsi; pop rdi */
    PUT(stubs, 0x48, 0x8d, 0xa4, 0x24); /* lea rsp, [rsp + 128] */
    put_32_bits(stubs, RED_ZONE_SIZE);
}

void hl_x86_put_jump(GByteArray *code)
{
    PUT(code, HL_X86_LONG_JUMP, 0, 0, 0, 0);
}

void hl_x86_put_jump_through_memory(GByteArray *code)
{
    PUT(code, 0xff, 0x25, 0, 0, 0, 0);
}

void hl_x86_put_branch(GByteArray *code, guint8 condition)
{
    PUT(code, 0x0f, 0x80 | condition, 0, 0, 0, 0);
}
