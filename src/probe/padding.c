/* Padding is the `nop` and `int3` after a function's code, if that code cannot run on into it. */
#include "probe/padding.h"

#include "probe/plan.h"
#include "probe/x86.h"

#define FUNCTION_ALIGNMENT 16

guint hl_padding_size(HlModule *module, guint64 start)
{
    guint64 limit = (start + FUNCTION_ALIGNMENT - 1) / FUNCTION_ALIGNMENT * FUNCTION_ALIGNMENT;
    guint64 end = start;
    for (guint size = 1; size > 0 && end < limit && !module->ops->body_at(module, end); end += size)
        size = hl_x86_padding_size(module->ops->bytes(module, (HlRange){end, limit}));
    return (guint)(end - start);
}

/* Where the padding after `end` is free, as a gate at the last instruction may reach into it. 0 if it may
 * run. */
static guint64 start_of_free_padding(const HlPadding *padding, HlBody *body, guint64 end)
{
    g_autoptr(HlDisassembly) code = hl_body_disassemble(body, padding->disassembler, NULL);
    for (guint i = 0; code && !code->undecoded && i < code->instructions->len; i++) {
        const HlDecoded *last = hl_at(code->instructions, HlDecoded, i);
        HlFlow flow = last->meaning.flow;
        if (last->address + last->size == end &&
            (flow == HL_FLOW_RETURN || flow == HL_FLOW_JUMP || flow == HL_FLOW_TRAP))
            return MAX(end, last->address + HL_LONG_JUMP_SIZE);
    }
    return 0;
}

static void add_islands(const HlPadding *padding, HlBody *body, guint64 end_of_code, HlRange reach,
                        GArray *islands)
{
    guint64 end = end_of_code + hl_padding_size(padding->module, end_of_code);
    guint64 start =
        end - end_of_code >= HL_LONG_JUMP_SIZE ? start_of_free_padding(padding, body, end_of_code) : 0;
    for (guint64 at = start; start && at + HL_LONG_JUMP_SIZE <= end; at += HL_LONG_JUMP_SIZE)
        if (hl_range_has(reach, at) && hl_id_map_get(&padding->taken, at) == HL_NO_ID)
            g_array_append_val(islands, at);
}

GArray *hl_padding_find(const HlPadding *padding, HlRange reach)
{
    HlModule *module = padding->module;
    GArray *islands = hl_array_new(guint64);
    for (guint64 at = reach.start; at < reach.end; at++) {
        HlBody *body = module->ops->body_at(module, at);
        for (guint i = 0; body && i < body->ranges->len; i++) {
            HlRange range = *hl_at(body->ranges, HlRange, i);
            if (!hl_range_has(range, at))
                continue;
            add_islands(padding, body, range.end, reach, islands);
            at = range.end - 1;
            break;
        }
    }
    return islands;
}

void hl_padding_take(HlPadding *padding, guint64 island)
{
    hl_id_map_intern(&padding->taken, island, 0);
}
