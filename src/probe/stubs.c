/* A body's stub has the copies of its moved instructions, in their order. The hits of a gate stand before the
 * copy that it leads to, and the hits of any other transition after the copy where that starts. */
#include "probe/stubs.h"

#include "probe/plan.h"
#include "probe/x86.h"

#define DISTANCE_SIZE 4

/* A jump in the stub that ends at `end`, and goes to the copy of an instruction. */
typedef struct {
    guint32 end;
    guint32 instruction;
} Link;

typedef struct {
    HlStubs *stubs;
    const HlControlFlow *flow;
    const HlHitMap *hits;
    const HlPlacedInstruction *placed;
    guint32 *copy_of; /* each moved instruction's offset in the stubs */
    GArray *links;
} Writer;

void hl_stubs_init(HlStubs *stubs)
{
    static const guint8 handler[sizeof(guint64)];
    *stubs = (HlStubs){g_byte_array_new(), hl_array_new(guint32), hl_array_new(HlPatch)};
    g_byte_array_append(stubs->code, handler, sizeof handler);
}

void hl_stubs_clear(HlStubs *stubs)
{
    g_byte_array_unref(stubs->code);
    g_array_unref(stubs->fixups);
    g_array_unref(stubs->patches);
}

static void store_distance(guint8 *at, guint64 distance)
{
    guint32 stored = GUINT32_TO_LE((guint32)distance);
    memcpy(at, &stored, sizeof stored);
}

/* Aims the jump that ends at `end` in the stubs. */
static void aim(const Writer *writer, guint32 end, guint64 target)
{
    store_distance(writer->stubs->code->data + end - DISTANCE_SIZE, target - end);
}

static void aim_at_module(const Writer *writer, guint32 end, guint64 address)
{
    aim(writer, end, address);
    hl_push(writer->stubs->fixups, guint32, end - DISTANCE_SIZE);
}

/* Aims the last jump at an address of the module, or at its copy if that has moved. */
static void aim_last(const Writer *writer, guint64 address)
{
    guint32 end = writer->stubs->code->len;
    guint32 instruction = hl_id_map_get(&writer->flow->by_address, address);
    if (instruction != HL_NO_ID && writer->placed[instruction].is_moved) {
        hl_push(writer->links, Link, end, instruction);
        return;
    }
    aim_at_module(writer, end, address);
}

static void put_jump(const Writer *writer, guint64 address)
{
    hl_x86_put_jump(writer->stubs->code);
    aim_last(writer, address);
}

static void put_hits_in_frame(const Writer *writer, guint32 list, HlFrameAddress frame)
{
    g_autoptr(GArray) hits = hl_hit_map_list(writer->hits, list);
    hl_x86_put_hits(writer->stubs->code, frame, hl_at(hits, guint32, 0), hits->len);
}

/* `before` is the address that runs after the hits. Anywhere but inside the body, there is no frame. */
static void put_hits(const Writer *writer, guint32 list, guint64 before)
{
    if (!list)
        return;
    HlBody *body = writer->flow->body;
    HlFrameAddress frame = hl_x86_frame_at_entry();
    if (before != hl_body_entry(body) && hl_body_has(body, before))
        hl_x86_frame_at(body->module, before, &frame);
    put_hits_in_frame(writer, list, frame);
}

static void put_direct_jump(const Writer *writer, const HlMeaning *meaning, guint8 condition, guint32 hits)
{
    GByteArray *code = writer->stubs->code;
    gboolean is_conditional = meaning->flow == HL_FLOW_BRANCH;
    if (is_conditional && !hits) {
        hl_x86_put_branch(code, condition);
        aim_last(writer, meaning->target);
        return;
    }
    if (is_conditional)
        hl_x86_put_branch(code, hl_x86_opposite(condition));
    guint32 end_of_branch = code->len;
    put_hits(writer, hits, meaning->target);
    put_jump(writer, meaning->target);
    if (is_conditional)
        aim(writer, end_of_branch, code->len);
}

static void put_copy(const Writer *writer, guint32 index)
{
    GByteArray *code = writer->stubs->code;
    HlModule *module = writer->flow->body->module;
    const HlDecoded *instruction = hl_flow_instruction(writer->flow, index);
    HlCursor bytes =
        module->ops->bytes(module, (HlRange){instruction->address, instruction->address + instruction->size});
    HlX86Move move = hl_x86_examine(bytes);
    if (move.is_direct_jump) {
        put_direct_jump(writer, &instruction->meaning, move.condition, writer->hits->at[index].jump);
        return;
    }
    put_hits(writer, writer->hits->at[index].jump, 0);
    guint32 start = code->len;
    HlCursor operand = hl_cursor_at(bytes, move.relative_at);
    g_byte_array_append(code, hl_cursor_take(&bytes, instruction->size), instruction->size);
    if (move.relative_at) {
        guint64 distance = (guint64)hl_cursor_int(&operand, DISTANCE_SIZE);
        store_distance(code->data + start + move.relative_at, distance + instruction->address - start);
        hl_push(writer->stubs->fixups, guint32, start + move.relative_at);
    }
}

static void put_way_on(const Writer *writer, guint32 index)
{
    const HlDecoded *instruction = hl_flow_instruction(writer->flow, index);
    if (instruction->meaning.flow != HL_FLOW_NEXT && instruction->meaning.flow != HL_FLOW_BRANCH)
        return;
    guint64 next = instruction->address + instruction->size;
    put_hits(writer, writer->hits->at[index].next, next);
    const HlPlacedInstruction *following =
        hl_flow_has_next(writer->flow, index) ? &writer->placed[index + 1] : NULL;
    gboolean copy_follows =
        following && following->is_moved && !(following->gate_size && following->gate_hits);
    if (!copy_follows)
        put_jump(writer, next);
}

static HlPatch *add_patch(const Writer *writer, guint64 address, guint8 size, guint8 opcode)
{
    HlModule *module = writer->flow->body->module;
    HlCursor before = module->ops->bytes(module, (HlRange){address, address + size});
    GArray *patches = writer->stubs->patches;
    g_array_set_size(patches, patches->len + 1);
    HlPatch *patch = hl_last(patches, HlPatch);
    patch->address = address;
    patch->size = size;
    patch->after[0] = opcode;
    for (guint i = 0; i < size; i++)
        patch->before[i] = hl_cursor_u8(&before);
    return patch;
}

/* Adds a jump or a call that leads to the end of the stubs as they are now. */
static void add_way_into_stubs(const Writer *writer, guint64 address, guint8 opcode)
{
    HlPatch *patch = add_patch(writer, address, HL_LONG_JUMP_SIZE, opcode);
    store_distance(patch->after + 1, writer->stubs->code->len - (address + HL_LONG_JUMP_SIZE));
}

/* The new call ends where the old one did, so the return address is the same. */
static void put_redirection(const Writer *writer, guint32 index)
{
    GByteArray *code = writer->stubs->code;
    const HlDecoded *call = hl_flow_instruction(writer->flow, index);
    if (call->size > HL_LONG_JUMP_SIZE)
        add_patch(writer, call->address, 1, HL_X86_NOP);
    add_way_into_stubs(writer, call->address + call->size - HL_LONG_JUMP_SIZE, HL_X86_CALL);
    HlFrameAddress frame;
    hl_x86_frame_at(writer->flow->body->module, call->address, &frame);
    put_hits_in_frame(writer, writer->placed[index].call_hits, hl_x86_frame_in_callee(frame));
    if (call->meaning.ref == HL_REF_MEMORY)
        hl_x86_put_jump_through_memory(code);
    else
        hl_x86_put_jump(code);
    aim_at_module(writer, code->len, call->meaning.target);
}

static void put_gate(const Writer *writer, guint32 index)
{
    const HlPlacedInstruction *placed = &writer->placed[index];
    guint64 gate = hl_flow_instruction(writer->flow, index)->address;
    guint64 long_jump = gate;
    if (placed->gate_size == HL_SHORT_JUMP_SIZE) {
        long_jump = placed->island;
        HlPatch *patch = add_patch(writer, gate, HL_SHORT_JUMP_SIZE, HL_X86_SHORT_JUMP);
        patch->after[1] = (guint8)(long_jump - (gate + HL_SHORT_JUMP_SIZE));
    }
    add_way_into_stubs(writer, long_jump, HL_X86_LONG_JUMP);
    put_hits(writer, placed->gate_hits, gate);
}

void hl_stubs_add(HlStubs *stubs, const HlControlFlow *flow, const HlHitMap *hits,
                  const HlPlacedInstruction *placed)
{
    g_autofree guint32 *copy_of = g_new0(guint32, hl_flow_length(flow));
    g_autoptr(GArray) links = hl_array_new(Link);
    Writer writer = {stubs, flow, hits, placed, copy_of, links};
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        if (placed[i].call_hits)
            put_redirection(&writer, i);
        if (!placed[i].is_moved)
            continue;
        if (placed[i].gate_size)
            put_gate(&writer, i);
        copy_of[i] = stubs->code->len;
        put_copy(&writer, i);
        put_way_on(&writer, i);
    }
    for (guint i = 0; i < links->len; i++)
        aim(&writer, hl_at(links, Link, i)->end, copy_of[hl_at(links, Link, i)->instruction]);
}

GBytes *hl_stubs_make_plan(HlStubs *stubs, HlRange module)
{
    hl_array_sort(stubs->patches, NULL);
    HlProbePlan header;
    memset(&header, 0, sizeof header);
    header.module_start = module.start;
    header.module_end = module.end;
    header.patch_count = stubs->patches->len;
    header.fixup_count = stubs->fixups->len;
    header.stubs_size = stubs->code->len;
    GByteArray *plan = g_byte_array_new();
    g_byte_array_append(plan, (const guint8 *)&header, sizeof header);
    g_byte_array_append(plan, (const guint8 *)stubs->patches->data,
                        header.patch_count * (guint)sizeof(HlPatch));
    g_byte_array_append(plan, (const guint8 *)stubs->fixups->data,
                        header.fixup_count * (guint)sizeof(guint32));
    g_byte_array_append(plan, stubs->code->data, header.stubs_size);
    return g_byte_array_free_to_bytes(plan);
}
