/* Scans a module's code for references, and the neighbours of hand-written code for short jumps. */
#include "probe/references.h"

#include "module/elf/elf.h"
#include "probe/x86.h"

#define SHORT_JUMP_REACH 130

static void scan(HlReferences *references, const HlElfFile *file, guint64 start, HlCursor code)
{
    enum { TWO_BYTE = 0x0f, BRANCH = 0x80, INDIRECT = 0xff, CALL_THROUGH_MEMORY = 0x15 };
    size_t size = hl_cursor_left(&code);
    HlCursor whole = code;
    const guint8 *bytes = hl_cursor_take(&whole, size);
    for (size_t at = 0; at + 1 < size; at++) {
        gboolean is_direct_call = bytes[at] == HL_X86_CALL;
        gboolean is_slot_call = bytes[at] == INDIRECT && bytes[at + 1] == CALL_THROUGH_MEMORY;
        gboolean is_branch = bytes[at] == TWO_BYTE && (bytes[at + 1] & 0xf0) == BRANCH;
        if (!is_direct_call && !is_slot_call && !is_branch && bytes[at] != HL_X86_LONG_JUMP)
            continue;
        HlCursor operand = hl_cursor_at(code, at + (is_slot_call || is_branch ? 2 : 1));
        gint64 distance = hl_cursor_int(&operand, sizeof(gint32));
        guint64 target = start + operand.at + (guint64)distance;
        if (!operand.failed && (is_slot_call || hl_range_has(file->code, target)))
            hl_push(is_direct_call || is_slot_call ? references->calls : references->jumps, HlReference,
                    target, start + at);
    }
}

void hl_references_init(HlReferences *references, HlModule *module)
{
    const HlElfFile *file = hl_elf_module_file(module);
    *references = (HlReferences){hl_array_new(HlReference), hl_array_new(HlReference)};
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = hl_at(file->segments, GElf_Phdr, i);
        HlRange range = {segment->p_vaddr, segment->p_vaddr + segment->p_filesz};
        for (guint64 at = range.start;
             segment->p_type == PT_LOAD && segment->p_flags & PF_X && at < range.end;) {
            HlCursor rest = hl_elf_read(file, at);
            HlCursor code = hl_cursor_slice(&rest, MIN(hl_cursor_left(&rest), range.end - at));
            scan(references, file, at, code);
            at += MAX(1, code.size);
        }
    }
    hl_array_sort(references->jumps, NULL);
    hl_array_sort(references->calls, NULL);
}

void hl_references_clear(HlReferences *references)
{
    g_clear_pointer(&references->jumps, g_array_unref);
    g_clear_pointer(&references->calls, g_array_unref);
}

static void mark(const HlControlFlow *flow, guint64 target, guint8 *flags)
{
    guint32 instruction = hl_id_map_get(&flow->by_address, target);
    if (instruction != HL_NO_ID)
        flags[instruction] = TRUE;
}

static void mark_listed(GArray *list, const HlControlFlow *flow, HlRange range, guint8 *flags)
{
    for (guint i = hl_array_rank(list, range.start - 1); i < list->len; i++) {
        const HlReference *reference = hl_at(list, HlReference, i);
        if (reference->target >= range.end)
            break;
        if (!hl_body_has(flow->body, reference->from))
            mark(flow, reference->target, flags);
    }
}

static void mark_from_neighbours(const HlControlFlow *flow, HlRange near, HlDisassembler *disassembler,
                                 guint8 *flags)
{
    HlModule *module = flow->body->module;
    const HlBody *last = NULL;
    for (guint64 at = near.start; at < near.end; at++) {
        if (last && hl_body_has(last, at))
            continue;
        HlBody *neighbour = module->ops->body_at(module, at);
        if (!neighbour || neighbour == flow->body)
            continue;
        last = neighbour;
        g_autoptr(HlDisassembly) code = hl_body_disassemble(neighbour, disassembler, NULL);
        for (guint i = 0; code && i < code->instructions->len; i++) {
            const HlMeaning *meaning = &hl_at(code->instructions, HlDecoded, i)->meaning;
            if (meaning->ref == HL_REF_CODE)
                mark(flow, meaning->target, flags);
        }
    }
}

/* Only assembly has functions that jump into the middle of one another, or that have several entries. */
static gboolean may_be_hand_written(const HlBody *body)
{
    const HlFunction *function = hl_body_scope(body, 0)->function;
    return function->language == HL_LANGUAGE_OTHER;
}

guint8 *hl_references_into(const HlReferences *references, const HlControlFlow *flow,
                           HlDisassembler *disassembler)
{
    guint8 *flags = g_new0(guint8, hl_flow_length(flow));
    gboolean is_hand_written = may_be_hand_written(flow->body);
    for (guint i = 0; i < flow->body->ranges->len; i++) {
        HlRange range = *hl_at(flow->body->ranges, HlRange, i);
        mark_listed(references->jumps, flow, range, flags);
        mark_listed(references->calls, flow, range, flags);
        if (!is_hand_written)
            continue;
        HlRange before = {range.start - MIN(range.start, SHORT_JUMP_REACH), range.start};
        mark_from_neighbours(flow, before, disassembler, flags);
        mark_from_neighbours(flow, (HlRange){range.end, range.end + SHORT_JUMP_REACH}, disassembler, flags);
    }
    for (guint32 i = 0; is_hand_written && i < hl_flow_length(flow); i++) {
        guint64 address = hl_flow_instruction(flow, i)->address;
        const HlSymbol *symbol = hl_elf_module_symbol(flow->body->module, address);
        flags[i] |= symbol && symbol->range.start == address;
    }
    return flags;
}
