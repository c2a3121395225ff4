/* A search for a set of moved instructions that keeps these invariants:
 *
 * 1. Each transition with hits starts or ends at a moved instruction. A moved instruction jumps straight to
 *    the copy of a moved successor, and reports the transition's hits on the way.
 * 2. A moved instruction is either closed or has a gate. It is closed if all its predecessors are moved and
 *    it is not *exposed*: nothing arrives there from a call, a table, an exception or another function.
 * 3. All that arrives at a gate has the same hits.
 * 4. The bytes of a gate or an island belong to closed instructions, or to padding that never runs.
 *
 * Each step below keeps them or fails, and a failed attempt is undone. The instructions of inner loops are
 * spared if there is any other way, as a loop that runs half in a stub is slower than it was.
 *
 * A call never moves, so a block that soon reaches one has no room for a gate. That call is then
 * *redirected*: it stays where it is, but calls a stub, which reports the block's hits and jumps to the
 * callee. */
#include "probe/placement.h"

#include "probe/plan.h"
#include "probe/x86.h"

/* For one attempt. This bounds the recursion too. */
#define MOST_MOVES 1000

/* Where the long jump may be to which a short gate leads. */
typedef enum { NO_ISLANDS, IN_OWN_CODE, IN_PADDING } Islands;

typedef struct {
    guint32 index;
    HlPlacedInstruction before;
} Change;

typedef struct {
    const HlControlFlow *flow;
    HlHitMap *hits;
    const HlPadding *padding;
    HlPlacedInstruction *placed;
    guint8 *is_exposed;
    guint8 *is_dead; /* padding that never runs */
    GArray *changes; /* Change, since the attempt began */
    guint moves_left;
    guint deepest_loop; /* whose instructions may move */
    Islands islands;
} Placer;

/* An instruction that leads straight to another, and the hits on that way. */
typedef struct {
    guint32 index;
    guint32 hits;
} Predecessor;

static gboolean move(Placer *placer, guint32 index);

static HlPlacedInstruction *change(Placer *placer, guint32 index)
{
    hl_push(placer->changes, Change, index, placer->placed[index]);
    return &placer->placed[index];
}

static void undo(Placer *placer, guint kept)
{
    for (guint i = placer->changes->len; i-- > kept;)
        placer->placed[hl_at(placer->changes, Change, i)->index] = hl_at(placer->changes, Change, i)->before;
    g_array_set_size(placer->changes, kept);
}

static const HlDecoded *instruction_at(const Placer *placer, guint32 index)
{
    return hl_flow_instruction(placer->flow, index);
}

static guint depth_of(const Placer *placer, guint32 index)
{
    return hl_flow_depth(placer->flow, placer->flow->block_of[index]);
}

static void add_if_unmoved(const Placer *placer, Predecessor predecessor, GArray *list)
{
    gboolean is_call = instruction_at(placer, predecessor.index)->meaning.flow == HL_FLOW_CALL;
    if (!is_call && !placer->is_dead[predecessor.index] && !placer->placed[predecessor.index].is_moved)
        g_array_append_val(list, predecessor);
}

static GArray *unmoved_predecessors(const Placer *placer, guint32 index)
{
    const HlControlFlow *flow = placer->flow;
    GArray *list = hl_array_new(Predecessor);
    guint32 block = flow->block_of[index];
    if (hl_flow_block(flow, block)->first != index) {
        add_if_unmoved(placer, (Predecessor){index - 1, placer->hits->at[index - 1].next}, list);
        return list;
    }
    HL_EACH_EDGE_IN (edge, flow, block) {
        guint32 from = hl_flow_block(flow, edge->from)->last;
        if (edge->kind == HL_EDGE_NEXT)
            add_if_unmoved(placer, (Predecessor){from, placer->hits->at[from].next}, list);
        else if (edge->kind == HL_EDGE_JUMP)
            add_if_unmoved(placer, (Predecessor){from, placer->hits->at[from].jump}, list);
    }
    return list;
}

static HlX86Move examine(const Placer *placer, guint32 index)
{
    HlModule *module = placer->flow->body->module;
    const HlDecoded *instruction = instruction_at(placer, index);
    HlRange range = {instruction->address, instruction->address + instruction->size};
    return hl_x86_examine(module->ops->bytes(module, range));
}

static gboolean mark_moved(Placer *placer, guint32 index)
{
    if (placer->placed[index].is_moved)
        return TRUE;
    if (placer->moves_left == 0 || depth_of(placer, index) > placer->deepest_loop)
        return FALSE;
    placer->moves_left--;
    if (!examine(placer, index).is_movable)
        return FALSE;
    change(placer, index)->is_moved = TRUE;
    return TRUE;
}

/* Moves the instruction, and all that leads to it, so that its bytes are free. */
static gboolean close_up(Placer *placer, guint32 index)
{
    if (placer->is_dead[index] || placer->placed[index].is_closed)
        return TRUE;
    if (placer->is_exposed[index] || !mark_moved(placer, index))
        return FALSE;
    HlPlacedInstruction *placed = change(placer, index);
    placed->is_closed = TRUE;
    placed->gate_size = 0;
    g_autoptr(GArray) predecessors = unmoved_predecessors(placer, index);
    for (guint i = 0; i < predecessors->len; i++)
        if (!move(placer, hl_at(predecessors, Predecessor, i)->index))
            return FALSE;
    return TRUE;
}

/* How many bytes of padding follow the last instruction of one of the body's ranges. */
static guint padding_after(const Placer *placer, guint32 last)
{
    HlModule *module = placer->flow->body->module;
    const HlDecoded *instruction = instruction_at(placer, last);
    HlFlow flow = instruction->meaning.flow;
    if (flow != HL_FLOW_RETURN && flow != HL_FLOW_JUMP && !placer->is_dead[last])
        return 0;
    return hl_padding_size(module, instruction->address + instruction->size);
}

/* Frees `size` bytes from the start of a gate's instruction on. */
static gboolean make_room(Placer *placer, guint32 gate, guint size)
{
    guint32 last = gate;
    guint room = instruction_at(placer, gate)->size;
    while (room < size && hl_flow_has_next(placer->flow, last)) {
        last++;
        if (placer->placed[last].is_island || placer->is_exposed[last])
            return FALSE;
        change(placer, last)->is_covered = TRUE;
        room += instruction_at(placer, last)->size;
    }
    if (room < size && room + padding_after(placer, last) < size)
        return FALSE;
    for (guint32 i = gate + 1; i <= last; i++)
        if (!close_up(placer, i))
            return FALSE;
    return TRUE;
}

/* Chooses the gate's hits, and moves each predecessor that has others. */
static gboolean agree_on_hits(Placer *placer, guint32 gate)
{
    g_autoptr(GArray) predecessors = unmoved_predecessors(placer, gate);
    const Predecessor *hottest = NULL;
    for (guint i = 0; i < predecessors->len && !placer->is_exposed[gate]; i++) {
        const Predecessor *each = hl_at(predecessors, Predecessor, i);
        if (!hottest || depth_of(placer, each->index) > depth_of(placer, hottest->index))
            hottest = each;
    }
    guint32 hits = hottest ? hottest->hits : placer->hits->at[gate].arrival;
    change(placer, gate)->gate_hits = hits;
    for (guint i = 0; i < predecessors->len; i++) {
        const Predecessor *each = hl_at(predecessors, Predecessor, i);
        if (each->hits != hits && !move(placer, each->index))
            return FALSE;
    }
    return TRUE;
}

static gboolean open_gate(Placer *placer, guint32 index, guint8 size)
{
    change(placer, index)->gate_size = size;
    return make_room(placer, index, size) && agree_on_hits(placer, index);
}

static gboolean make_island(Placer *placer, guint32 first)
{
    guint32 end = first;
    for (guint room = 0; room < HL_LONG_JUMP_SIZE; room += instruction_at(placer, end++)->size) {
        if (end > first && !hl_flow_has_next(placer->flow, end - 1))
            return FALSE;
        const HlPlacedInstruction *placed = &placer->placed[end];
        if (placer->is_exposed[end] || placed->gate_size || placed->is_covered || placed->is_island)
            return FALSE;
        change(placer, end)->is_island = TRUE;
    }
    for (guint32 i = first; i < end; i++)
        if (!close_up(placer, i))
            return FALSE;
    return TRUE;
}

static gboolean has_island_at(const Placer *placer, guint64 address)
{
    for (guint32 i = 0; i < hl_flow_length(placer->flow); i++)
        if (placer->placed[i].gate_size == HL_SHORT_JUMP_SIZE && placer->placed[i].island == address)
            return TRUE;
    return FALSE;
}

static gboolean find_island_in_padding(Placer *placer, guint32 gate)
{
    guint64 origin = instruction_at(placer, gate)->address + HL_SHORT_JUMP_SIZE;
    g_autoptr(GArray) islands =
        hl_padding_find(placer->padding, (HlRange){origin - MIN(origin, G_MAXINT8), origin + G_MAXINT8});
    for (guint i = 0; i < islands->len; i++) {
        if (has_island_at(placer, *hl_at(islands, guint64, i)))
            continue;
        change(placer, gate)->island = *hl_at(islands, guint64, i);
        return TRUE;
    }
    return FALSE;
}

static gboolean find_island_in_own_code(Placer *placer, guint32 gate)
{
    guint64 origin = instruction_at(placer, gate)->address + HL_SHORT_JUMP_SIZE;
    guint32 end = MIN(hl_flow_length(placer->flow), gate + G_MAXINT8);
    for (guint32 first = gate - MIN(gate, G_MAXINT8); first < end; first++) {
        gint64 distance = (gint64)(instruction_at(placer, first)->address - origin);
        if (distance < G_MININT8 || distance > G_MAXINT8)
            continue;
        guint kept = placer->changes->len;
        if (make_island(placer, first)) {
            change(placer, gate)->island = instruction_at(placer, first)->address;
            return TRUE;
        }
        undo(placer, kept);
    }
    return FALSE;
}

static gboolean move(Placer *placer, guint32 index)
{
    if (placer->placed[index].is_moved)
        return TRUE;
    if (!mark_moved(placer, index))
        return FALSE;
    g_autoptr(GArray) predecessors = unmoved_predecessors(placer, index);
    if (predecessors->len == 0 && !placer->is_exposed[index])
        return close_up(placer, index);
    guint kept = placer->changes->len;
    if (open_gate(placer, index, HL_LONG_JUMP_SIZE))
        return TRUE;
    undo(placer, kept);
    if (close_up(placer, index))
        return TRUE;
    undo(placer, kept);
    if (placer->islands == NO_ISLANDS || !open_gate(placer, index, HL_SHORT_JUMP_SIZE))
        return FALSE;
    return placer->islands == IN_PADDING ? find_island_in_padding(placer, index)
                                         : find_island_in_own_code(placer, index);
}

static gboolean attempt(Placer *placer, guint32 index)
{
    if (index == HL_NO_ID)
        return FALSE;
    g_array_set_size(placer->changes, 0);
    placer->moves_left = MOST_MOVES;
    if (move(placer, index))
        return TRUE;
    undo(placer, 0);
    return FALSE;
}

/* Whether nothing leads to a block but arrivals. */
static gboolean has_only_arrivals(const Placer *placer, guint32 block)
{
    HL_EACH_EDGE_IN (edge, placer->flow, block) {
        HlFlow last = instruction_at(placer, hl_flow_block(placer->flow, edge->from)->last)->meaning.flow;
        if (edge->kind == HL_EDGE_JUMP || (edge->kind == HL_EDGE_NEXT && last != HL_FLOW_CALL))
            return FALSE;
    }
    return TRUE;
}

/* Puts a transition's hits, and the later ones of its block, off until the call that ends the block. */
static gboolean redirect_call(Placer *placer, const HlTransition *transition)
{
    const HlControlFlow *flow = placer->flow;
    if (transition->to == HL_NO_ID)
        return FALSE;
    guint32 block = flow->block_of[transition->to];
    gboolean begins_block = hl_flow_block(flow, block)->first == transition->to;
    if (begins_block && !(transition->is_arrival && has_only_arrivals(placer, block)))
        return FALSE;
    guint32 call = hl_flow_block(flow, block)->last;
    HlFrameAddress frame;
    if (!examine(placer, call).can_be_redirected || placer->placed[call].call_hits ||
        !hl_x86_frame_at(flow->body->module, instruction_at(placer, call)->address, &frame))
        return FALSE;
    guint32 first = begins_block ? transition->to : transition->from;
    for (guint32 i = first; i < call; i++)
        if (placer->placed[i].is_moved || placer->is_exposed[i + 1])
            return FALSE;
    placer->placed[call].call_hits = hl_hit_map_take(placer->hits, first, begins_block, call);
    return TRUE;
}

/* Whether a redirected call has taken over the hits of a transition. */
static gboolean is_put_off(const Placer *placer, const HlTransition *transition)
{
    return !transition->is_arrival && transition->to != HL_NO_ID &&
           transition->from != hl_flow_block(placer->flow, placer->flow->block_of[transition->from])->last &&
           placer->hits->at[transition->from].next == 0;
}

static gboolean place(Placer *placer, const HlTransition *transition)
{
    guint32 from = transition->is_arrival ? HL_NO_ID : transition->from;
    guint32 to = transition->to;
    if ((from != HL_NO_ID && placer->placed[from].is_moved) ||
        (to != HL_NO_ID && placer->placed[to].is_moved))
        return TRUE;
    if (is_put_off(placer, transition))
        return TRUE;
    guint depth = MIN(from == HL_NO_ID ? G_MAXUINT : depth_of(placer, from),
                      to == HL_NO_ID ? G_MAXUINT : depth_of(placer, to));
    const struct {
        guint deepest_loop;
        Islands islands;
    } ways[] = {{depth, NO_ISLANDS},
                {depth, IN_OWN_CODE},
                {G_MAXUINT, NO_ISLANDS},
                {G_MAXUINT, IN_OWN_CODE},
                {G_MAXUINT, IN_PADDING}};
    for (guint i = 0; i < G_N_ELEMENTS(ways); i++) {
        /* Padding is scarce, so it is the last resort. */
        if (ways[i].islands == IN_PADDING && redirect_call(placer, transition))
            return TRUE;
        placer->deepest_loop = ways[i].deepest_loop;
        placer->islands = ways[i].islands;
        if (attempt(placer, to) || attempt(placer, from))
            return TRUE;
    }
    return FALSE;
}

/* A call may return although it was thought not to, and a debugger steps past a breakpoint. */
static gboolean may_resume_after(const Placer *placer, guint32 index)
{
    const HlMeaning *meaning = &instruction_at(placer, index)->meaning;
    gboolean is_breakpoint = meaning->flow == HL_FLOW_TRAP && meaning->is_padding && !placer->is_dead[index];
    return hl_flow_has_next(placer->flow, index) && (meaning->flow == HL_FLOW_CALL || is_breakpoint);
}

static void find_exposed_and_dead(Placer *placer, const guint8 *is_referenced)
{
    const HlControlFlow *flow = placer->flow;
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        const HlBasicBlock *block = hl_flow_block(flow, flow->block_of[i]);
        gboolean is_named = block->first == i && (block->is_landing_pad || block->is_address_taken);
        placer->is_exposed[i] = i == 0 || is_named || is_referenced[i] || may_resume_after(placer, i - 1);
        if (placer->is_exposed[i] || block->is_reachable)
            continue;
        g_autoptr(GArray) predecessors = unmoved_predecessors(placer, i);
        if (predecessors->len > 0)
            continue;
        /* Code to which nothing is known to lead may be reached in a way that is not known. */
        placer->is_dead[i] = instruction_at(placer, i)->meaning.is_padding;
        placer->is_exposed[i] = !placer->is_dead[i];
    }
}

HlPlacedInstruction *hl_place_probes(const HlControlFlow *flow, HlHitMap *hits, const guint8 *is_referenced,
                                     const HlPadding *padding)
{
    g_autofree guint8 *is_exposed = g_new0(guint8, hl_flow_length(flow));
    g_autofree guint8 *is_dead = g_new0(guint8, hl_flow_length(flow));
    g_autoptr(GArray) changes = hl_array_new(Change);
    Placer placer = {flow,       hits,    padding, g_new0(HlPlacedInstruction, hl_flow_length(flow)),
                     is_exposed, is_dead, changes};
    find_exposed_and_dead(&placer, is_referenced);
    for (guint i = 0; i < hits->transitions->len; i++) {
        HlTransition *transition = hl_at(hits->transitions, HlTransition, i);
        if (!transition->has_failed && !place(&placer, transition))
            transition->has_failed = TRUE;
    }
    return placer.placed;
}
