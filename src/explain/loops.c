/* What can be said of a loop on any architecture: its instructions, its cost, its lines, and its hottest
 * path. */
#include "explain/examined.h"

/* A line that is further from the rest of a loop is another function's, which the debug info has misplaced.
 */
#define LONGEST_GAP 400

#define LONGEST_TIGHT_PATH 160
#define LEAST_SHARE_OF_TIGHT_PATH 0.8

static gboolean holds_block(const HlControlFlow *flow, guint32 loop, guint32 block)
{
    return hl_flow_loop_holds(flow, loop, hl_flow_block(flow, block)->loop);
}

static void gather_instructions(HlExamined *examined)
{
    const HlControlFlow *flow = examined->flow;
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        HlExaminedLoop *loop = hl_loop_around(examined, i);
        if (!loop)
            continue;
        loop->self += examined->costs[i].self;
        if (!hl_flow_instruction(flow, i)->meaning.is_padding)
            g_array_append_val(loop->instructions, i);
    }
}

static double value_of(const HlExamined *examined, guint32 loop)
{
    const HlControlFlow *flow = examined->flow;
    g_autoptr(GArray) costly = hl_array_new(HlRange);
    double self = 0;
    gboolean has_callees = FALSE;
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        HlCost cost = examined->costs[i];
        if ((cost.self == 0 && cost.callees == 0) || !holds_block(flow, loop, flow->block_of[i]))
            continue;
        const HlDecoded *instruction = hl_flow_instruction(flow, i);
        hl_push(costly, HlRange, instruction->address, instruction->address + instruction->size);
        self += cost.self;
        has_callees |= cost.callees != 0;
    }
    return has_callees ? self + hl_costs_below(examined->options->costs, examined->body->module, costly)
                       : self;
}

/* Whether the instruction decides if the loop goes on: it ends a block that leaves the loop, or that leads
 * back to its header. */
static gboolean controls_loop(const HlControlFlow *flow, guint32 loop, guint32 instruction)
{
    guint32 block = flow->block_of[instruction];
    if (hl_flow_block(flow, block)->last != instruction)
        return FALSE;
    HL_EACH_EDGE_OUT (edge, flow, block) {
        gboolean leaves = !holds_block(flow, loop, edge->to) && edge->kind != HL_EDGE_UNWIND;
        if (leaves || edge->to == hl_flow_loop(flow, loop)->header)
            return TRUE;
    }
    return FALSE;
}

/* The statement that loops encloses the rest of the loop. So its frame is the outermost, and its line the
 * first. */
static gboolean is_further_out(HlFrame frame, HlFrame than)
{
    if ((frame.line == 0) != (than.line == 0))
        return frame.line != 0;
    if (frame.function->origin != than.function->origin)
        return frame.function->origin > than.function->origin;
    return frame.scope != than.scope ? frame.scope < than.scope : frame.line < than.line;
}

static guint32 find_looping_instruction(const HlExamined *examined, const HlExaminedLoop *loop)
{
    const HlControlFlow *flow = examined->flow;
    guint32 best = HL_NO_ID;
    HL_EACH_INDEX (i, loop->instructions)
        if (controls_loop(flow, loop->id, i) &&
            (best == HL_NO_ID || is_further_out(hl_own_frame(examined, i), hl_own_frame(examined, best))))
            best = i;
    if (best != HL_NO_ID && hl_own_frame(examined, best).line != 0)
        return best;
    best = hl_flow_block(flow, hl_flow_loop(flow, loop->id)->header)->first;
    HL_EACH_INDEX (i, loop->instructions)
        if (is_further_out(hl_own_frame(examined, i), hl_own_frame(examined, best)))
            best = i;
    return best;
}

static gboolean holds_most_of(const HlExamined *examined, guint32 scope, const HlExaminedLoop *loop)
{
    const HlControlFlow *flow = examined->flow;
    HlRange scopes = {scope, hl_copy_end((HlCopy){examined->body, scope})};
    int balance = 0;
    for (guint32 block = 0; block < flow->blocks->len; block++) {
        if (!holds_block(flow, loop->id, block))
            continue;
        for (guint32 i = hl_flow_block(flow, block)->first; i <= hl_flow_block(flow, block)->last; i++)
            balance += hl_range_has(scopes, examined->scope_of[i]) ? 1 : -1;
    }
    return balance >= 0;
}

/* The instruction may be from a small function that the loop's condition calls. */
static HlFrame find_looping_frame(const HlExamined *examined, const HlExaminedLoop *loop)
{
    HlFrame best = hl_own_frame(examined, find_looping_instruction(examined, loop));
    for (guint32 scope = best.scope; scope != 0 && !holds_most_of(examined, best.scope, loop);) {
        const HlScope *inlined = hl_body_scope(examined->body, scope);
        scope = inlined->parent;
        const HlFunction *caller = hl_body_scope(examined->body, scope)->function;
        if (caller->origin >= MIN(best.function->origin, examined->options->own_origin))
            best = (HlFrame){caller, inlined->call_file, inlined->call_line, scope};
    }
    return best;
}

static void find_lines(HlExamined *examined, HlExaminedLoop *loop)
{
    HlExplainedLoop *shown = &loop->shown;
    HlFrame looping = find_looping_frame(examined, loop);
    shown->place = hl_place_of_frame(examined, looping);
    loop->scope = looping.scope;
    g_autoptr(GArray) lines = hl_array_new(guint64);
    HL_EACH_INDEX (i, loop->instructions) {
        hl_body_frames(examined->body, hl_flow_instruction(examined->flow, i)->address, examined->frames);
        for (guint depth = 0; depth < examined->frames->len; depth++) {
            const HlFrame *frame = hl_at(examined->frames, HlFrame, depth);
            if (frame->scope == loop->scope && frame->line > looping.line &&
                g_strcmp0(frame->file, looping.file) == 0)
                hl_push(lines, guint64, frame->line);
        }
    }
    hl_array_sort(lines, NULL);
    shown->last_line = looping.line;
    for (guint i = 0; i < lines->len && *hl_at(lines, guint64, i) <= shown->last_line + LONGEST_GAP; i++)
        shown->last_line = (guint32)*hl_at(lines, guint64, i);
}

/* An outer loop ends no sooner than those inside it, which come before it in the array. */
static void extend_parent(HlExamined *examined, const HlExaminedLoop *loop)
{
    guint32 parent = hl_flow_loop(examined->flow, loop->id)->parent;
    if (parent == HL_NO_ID || examined->loops[parent].scope != loop->scope)
        return;
    HlExplainedLoop *outer = &examined->loops[parent].shown;
    if (g_strcmp0(outer->place.file, loop->shown.place.file) == 0)
        outer->last_line = MAX(outer->last_line, loop->shown.last_line);
}

static guint count_exits(const HlControlFlow *flow, const HlExaminedLoop *loop)
{
    guint exits = 0;
    HL_EACH_INDEX (i, loop->instructions) {
        if (hl_flow_block(flow, flow->block_of[i])->last != i)
            continue;
        HL_EACH_EDGE_OUT (edge, flow, flow->block_of[i])
            exits += edge->kind != HL_EDGE_UNWIND && !holds_block(flow, loop->id, edge->to);
    }
    return exits;
}

static gboolean is_dispatch(const HlControlFlow *flow, guint32 loop)
{
    HL_EACH_EDGE_IN (edge, flow, hl_flow_loop(flow, loop)->header)
        if (edge->kind != HL_EDGE_TABLE && holds_block(flow, loop, edge->from))
            return FALSE;
    return TRUE;
}

/* The best way from a block back to the header, once it is worked out. */
typedef struct {
    enum { UNSEEN, IN_PROGRESS, DEAD_END, LEADS_BACK } state;
    guint32 next; /* HL_NO_ID after the last block */
    double score;
} Way;

/* With samples, the best way is the one that has most. Without, it is the one that avoids calls, as those are
 * often for rare cases, and that otherwise does most. */
static double score_of_block(const HlExamined *examined, guint32 index)
{
    const HlBasicBlock *block = hl_flow_block(examined->flow, index);
    gboolean calls = hl_flow_instruction(examined->flow, block->last)->meaning.flow == HL_FLOW_CALL;
    if (!hl_has_recording(examined))
        return calls ? -(double)G_MAXINT32 : block->last - block->first + 1;
    /* Of ways with the same samples, the shorter is the likelier. */
    double score = -1e-3;
    for (guint32 i = block->first; i <= block->last; i++)
        score += examined->costs[i].self + examined->costs[i].callees;
    return score;
}

/* Deeper searches than this are given up, as no rule reads so long a path. */
#define MOST_BLOCKS_ON_PATH 500

static gboolean find_way(const HlExamined *examined, guint32 loop, guint32 block, guint depth, Way *ways)
{
    const HlControlFlow *flow = examined->flow;
    Way *way = &ways[block];
    if (way->state != UNSEEN || depth > MOST_BLOCKS_ON_PATH)
        return way->state == LEADS_BACK;
    way->state = IN_PROGRESS;
    gboolean is_found = FALSE;
    HL_EACH_EDGE_OUT (edge, flow, block) {
        gboolean is_back = edge->to == hl_flow_loop(flow, loop)->header;
        if (edge->kind == HL_EDGE_UNWIND || hl_flow_block(flow, edge->to)->loop != loop ||
            (!is_back && !find_way(examined, loop, edge->to, depth + 1, ways)))
            continue;
        double score = is_back ? 0 : ways[edge->to].score;
        if (!is_found || score > way->score)
            *way = (Way){IN_PROGRESS, is_back ? HL_NO_ID : edge->to, score};
        is_found = TRUE;
    }
    way->state = is_found ? LEADS_BACK : DEAD_END;
    way->score += score_of_block(examined, block);
    return is_found;
}

static void find_path(const HlExamined *examined, HlExaminedLoop *loop)
{
    const HlControlFlow *flow = examined->flow;
    guint32 header = hl_flow_loop(flow, loop->id)->header;
    g_autofree Way *ways = g_new0(Way, flow->blocks->len);
    if (!find_way(examined, loop->id, header, 0, ways))
        return;
    double cost = 0;
    for (guint32 block = header; block != HL_NO_ID; block = ways[block].next) {
        for (guint32 i = hl_flow_block(flow, block)->first; i <= hl_flow_block(flow, block)->last; i++) {
            const HlMeaning *meaning = &hl_flow_instruction(flow, i)->meaning;
            cost += examined->costs[i].self;
            loop->has_call |= meaning->flow == HL_FLOW_CALL || meaning->is_unbounded;
            if (!meaning->is_padding)
                g_array_append_val(loop->path, i);
        }
    }
    loop->shown.has_branches = loop->path->len < loop->instructions->len || !loop->shown.is_innermost;
    loop->is_tight = !loop->has_call && loop->path->len <= LONGEST_TIGHT_PATH &&
                     cost >= LEAST_SHARE_OF_TIGHT_PATH * loop->shown.value;
}

void hl_describe_loops(HlExamined *examined)
{
    const HlControlFlow *flow = examined->flow;
    for (guint32 i = 0; i < flow->loops->len; i++) {
        const HlNaturalLoop *natural = hl_flow_loop(flow, i);
        guint64 address = hl_flow_instruction(flow, hl_flow_block(flow, natural->header)->first)->address;
        examined->loops[i] = (HlExaminedLoop){
            .shown = {examined->body, address, .depth = natural->depth, .is_innermost = TRUE},
            .id = i,
            .instructions = hl_array_new(guint32),
            .path = hl_array_new(guint32),
            .chains = hl_array_new(HlChain)};
    }
    gather_instructions(examined);
    for (guint32 i = 0; i < flow->loops->len; i++) {
        HlExaminedLoop *loop = &examined->loops[i];
        if (hl_flow_loop(flow, i)->parent != HL_NO_ID)
            examined->loops[hl_flow_loop(flow, i)->parent].shown.is_innermost = FALSE;
        loop->shown.instructions = loop->instructions->len;
        loop->shown.value = value_of(examined, i);
        loop->is_hot = hl_is_notable(examined->options, loop->shown.value);
        loop->exits = count_exits(flow, loop);
        find_lines(examined, loop);
        loop->is_dispatch = is_dispatch(flow, i);
        gboolean skips_inner_loops = loop->self > LEAST_SHARE_OF_TIGHT_PATH * loop->shown.value;
        if ((loop->shown.is_innermost || skips_inner_loops) && !loop->is_dispatch)
            find_path(examined, loop);
    }
    for (guint32 i = 0; i < flow->loops->len; i++)
        extend_parent(examined, &examined->loops[i]);
}

static gboolean leads_back_to_itself(const HlControlFlow *flow, guint32 start)
{
    g_autofree guint8 *is_seen = g_new0(guint8, flow->blocks->len);
    g_autoptr(GArray) reached = hl_array_new(guint32);
    g_array_append_val(reached, start);
    HL_EACH_INDEX (block, reached) {
        HL_EACH_EDGE_OUT (edge, flow, block) {
            if (!is_seen[edge->to])
                g_array_append_val(reached, edge->to);
            is_seen[edge->to] = TRUE;
        }
    }
    return is_seen[start];
}

gboolean hl_has_hot_tangle(const HlExamined *examined)
{
    const HlControlFlow *flow = examined->flow;
    double value = 0;
    for (guint32 block = 0; block < flow->blocks->len; block++) {
        double self = 0;
        for (guint32 i = hl_flow_block(flow, block)->first; i <= hl_flow_block(flow, block)->last; i++)
            self += hl_is_chosen(examined, i) ? examined->costs[i].self : 0;
        guint32 loop = hl_flow_block(flow, block)->loop;
        while (loop != HL_NO_ID && examined->loops[loop].is_dispatch)
            loop = hl_flow_loop(flow, loop)->parent;
        if (self == 0 || loop != HL_NO_ID || !leads_back_to_itself(flow, block))
            continue;
        value += self;
        if (hl_is_notable(examined->options, value))
            return TRUE;
    }
    return FALSE;
}
