/* Works out a copy's region from its *decisions*: the branches and calls that the debug info gives to it.
 * Other instructions say little, as compilers move them freely.
 *
 * 1. A loop is the copy's own if all its decisions are the copy's. Any other loop is a caller's.
 * 2. The decisions are grouped by the innermost caller's loop around them. A group counts if it has an
 *    *anchor*: a call or a loop of the copy's own. One without was hoisted out of the loop.
 * 3. A group's region is its *hull*: every block on a path between two of its decisions, within one round of
 *    the caller's loop. So no round can enter it twice.
 * 4. The hull must have no decision of a caller, one entry for each connected part, and no anchor twice in a
 *    row. The last would be two calls, from a caller's loop that was unrolled. */
#include "flow/regions.h"

#include "flow/bypass.h"

#define TOO_SMALL "it was inlined, and has no loop or call that would mark where it begins and ends"
#define INTERWOVEN "it was inlined, and the compiler mixed its code with its caller's"
#define REPEATED "it was inlined, and the compiler repeated its code, so that its calls cannot be told apart"
#define BYPASSED "it was inlined, and the compiler may skip its code for calls that have little to do"

/* A loop with this share of a caller's instructions may be the caller's, whoever decides in it. */
#define MOST_FOREIGN_SHARE 0.25

enum { AFTER_DECISION = 1, BEFORE_DECISION = 2, IN_HULL = AFTER_DECISION | BEFORE_DECISION, VISITED = 4 };

typedef struct {
    HlRegions *regions;
    const HlControlFlow *flow;
    const HlSpan **span_of; /* for each instruction; NULL if the debug info gives it no line */

    /* Of the copy at hand. */
    guint32 scope;
    guint32 end;
    guint32 outer;
    gboolean is_exceptional; /* all its decisions are in code that runs only after an exception */
    guint8 *is_own_loop;
    guint8 *marks;  /* for each block, within one group */
    guint32 *group; /* for each block: the index of the group whose hull has it, plus one */
} Finder;

static gboolean is_inside(const Finder *finder, guint32 instruction)
{
    const HlSpan *span = finder->span_of[instruction];
    return span && span->scope >= finder->scope && span->scope < finder->end;
}

static gboolean is_outside(const Finder *finder, guint32 instruction)
{
    return finder->span_of[instruction] && !is_inside(finder, instruction);
}

static gboolean ends_in_call(const HlControlFlow *flow, const HlBasicBlock *block)
{
    gboolean calls = hl_flow_instruction(flow, block->last)->meaning.flow == HL_FLOW_CALL;
    return block->leaves == HL_LEAVES_BY_TAIL_CALL || (calls && block->leaves != HL_LEAVES_FOR_GOOD);
}

static gboolean ends_in_decision(const Finder *finder, const HlBasicBlock *block)
{
    if (!block->is_reachable || (block->is_exceptional && !finder->is_exceptional))
        return FALSE;
    const HlMeaning *last = &hl_flow_instruction(finder->flow, block->last)->meaning;
    gboolean dispatches = last->flow == HL_FLOW_JUMP && last->ref != HL_REF_CODE;
    return last->flow == HL_FLOW_BRANCH || dispatches || ends_in_call(finder->flow, block);
}

static gboolean has_own_decision(const Finder *finder, guint32 index)
{
    const HlBasicBlock *block = hl_flow_block(finder->flow, index);
    return is_inside(finder, block->last) && ends_in_decision(finder, block);
}

static gboolean has_foreign_decision(const Finder *finder, guint32 index)
{
    const HlBasicBlock *block = hl_flow_block(finder->flow, index);
    return is_outside(finder, block->last) && ends_in_decision(finder, block);
}

static gboolean has_any_decision(const Finder *finder)
{
    for (guint32 i = 0; i < finder->flow->blocks->len; i++)
        if (has_own_decision(finder, i))
            return TRUE;
    return FALSE;
}

typedef struct {
    guint own_decisions; /* these two with those of its inner loops */
    guint foreign_decisions;
    guint instructions; /* these two without */
    guint foreign_instructions;
} LoopCounts;

static const char *find_own_loops(Finder *finder)
{
    const HlControlFlow *flow = finder->flow;
    g_autofree LoopCounts *counts = g_new0(LoopCounts, flow->loops->len + 1);
    for (guint32 i = 0; i < flow->blocks->len; i++) {
        const HlBasicBlock *block = hl_flow_block(flow, i);
        if (block->loop == HL_NO_ID)
            continue;
        LoopCounts *loop = &counts[block->loop];
        loop->own_decisions += has_own_decision(finder, i);
        loop->foreign_decisions += has_foreign_decision(finder, i);
        for (guint32 j = block->first; j <= block->last && !block->is_exceptional; j++) {
            loop->instructions += finder->span_of[j] != NULL;
            loop->foreign_instructions += is_outside(finder, j);
        }
    }
    for (guint32 i = 0; i < flow->loops->len; i++) {
        const LoopCounts *loop = &counts[i];
        finder->is_own_loop[i] = loop->own_decisions > 0 && loop->foreign_decisions == 0;
        if (finder->is_own_loop[i] && loop->foreign_instructions > MOST_FOREIGN_SHARE * loop->instructions)
            return INTERWOVEN;
        guint32 parent = hl_flow_loop(flow, i)->parent;
        if (parent != HL_NO_ID) {
            counts[parent].own_decisions += loop->own_decisions;
            counts[parent].foreign_decisions += loop->foreign_decisions;
        }
    }
    return NULL;
}

/* The outermost loop of the copy's own around a block, or HL_NO_ID. */
static guint32 own_loop_of(const Finder *finder, guint32 block)
{
    guint32 own = HL_NO_ID;
    for (guint32 loop = hl_flow_block(finder->flow, block)->loop; loop != HL_NO_ID;
         loop = hl_flow_loop(finder->flow, loop)->parent)
        if (finder->is_own_loop[loop])
            own = loop;
    return own;
}

/* The innermost loop of a caller around a block, or HL_NO_ID. */
static guint32 foreign_loop_of(const Finder *finder, guint32 block)
{
    guint32 own = own_loop_of(finder, block);
    return own == HL_NO_ID ? hl_flow_block(finder->flow, block)->loop
                           : hl_flow_loop(finder->flow, own)->parent;
}

/* A call outside the copy's loops, or the header of one of its outermost loops. */
typedef struct {
    guint64 identity; /* equal for two that the compiler made from one */
    guint32 block;
    guint32 foreign_loop;
} Anchor;

static guint64 hash_place(const HlSpan *span)
{
    return span ? (hl_id_pair(span->scope, span->line) + 1) * 0x9e3779b97f4a7c15 : 0;
}

static guint64 identify_loop(const Finder *finder, guint32 loop)
{
    guint64 identity = 0;
    for (guint32 i = 0; i < finder->flow->blocks->len; i++) {
        const HlBasicBlock *block = hl_flow_block(finder->flow, i);
        if (!hl_flow_loop_holds(finder->flow, loop, block->loop))
            continue;
        for (guint32 j = block->first; j <= block->last; j++)
            if (!hl_flow_instruction(finder->flow, j)->meaning.is_padding)
                identity += hash_place(finder->span_of[j]);
    }
    return identity;
}

static GArray *list_anchors(const Finder *finder)
{
    const HlControlFlow *flow = finder->flow;
    GArray *anchors = hl_array_new(Anchor);
    for (guint32 i = 0; i < flow->blocks->len; i++) {
        const HlBasicBlock *block = hl_flow_block(flow, i);
        guint32 loop = own_loop_of(finder, i);
        if (loop != HL_NO_ID && hl_flow_loop(flow, loop)->header == i) {
            hl_push(anchors, Anchor, identify_loop(finder, loop), i, foreign_loop_of(finder, i));
        } else if (loop == HL_NO_ID && has_own_decision(finder, i) && ends_in_call(flow, block)) {
            guint64 callee = hl_flow_instruction(flow, block->last)->meaning.target;
            hl_push(anchors, Anchor, hash_place(finder->span_of[block->last]) + callee, i, block->loop);
        }
    }
    return anchors;
}

/* Whether an edge stays within one round of a loop. */
static gboolean stays_in_round(const HlControlFlow *flow, guint32 loop, const HlEdge *edge)
{
    if (!hl_flow_block(flow, edge->from)->is_reachable)
        return FALSE;
    return loop == HL_NO_ID || (edge->to != hl_flow_loop(flow, loop)->header &&
                                hl_flow_loop_holds(flow, loop, hl_flow_block(flow, edge->from)->loop) &&
                                hl_flow_loop_holds(flow, loop, hl_flow_block(flow, edge->to)->loop));
}

static void visit(guint8 *marks, guint8 mark, guint32 block, GArray *pending)
{
    if (!(marks[block] & mark))
        g_array_append_val(pending, block);
    marks[block] |= mark;
}

static guint32 take_last(GArray *pending)
{
    guint32 block = *hl_last(pending, guint32);
    g_array_set_size(pending, pending->len - 1);
    return block;
}

static void mark_hull(Finder *finder, guint32 loop)
{
    const HlControlFlow *flow = finder->flow;
    g_autoptr(GArray) forwards = hl_array_new(guint32);
    g_autoptr(GArray) backwards = hl_array_new(guint32);
    memset(finder->marks, 0, flow->blocks->len);
    for (guint32 i = 0; i < flow->blocks->len; i++) {
        if (!has_own_decision(finder, i) || foreign_loop_of(finder, i) != loop)
            continue;
        visit(finder->marks, AFTER_DECISION, i, forwards);
        visit(finder->marks, BEFORE_DECISION, i, backwards);
    }
    while (forwards->len > 0) {
        guint32 block = take_last(forwards);
        HL_EACH_EDGE_OUT (edge, flow, block)
            if (stays_in_round(flow, loop, edge))
                visit(finder->marks, AFTER_DECISION, edge->to, forwards);
    }
    while (backwards->len > 0) {
        guint32 block = take_last(backwards);
        HL_EACH_EDGE_IN (edge, flow, block)
            if (stays_in_round(flow, loop, edge))
                visit(finder->marks, BEFORE_DECISION, edge->from, backwards);
    }
}

static gboolean is_in_hull(const Finder *finder, guint32 block)
{
    return (finder->marks[block] & IN_HULL) == IN_HULL;
}

static gboolean has_own_instruction(const Finder *finder, const HlBasicBlock *block)
{
    for (guint32 i = block->first; i <= block->last; i++)
        if (is_inside(finder, i))
            return TRUE;
    return FALSE;
}

/* Whether the copy has begun on every way into a block of the hull. */
static gboolean has_begun_before(const Finder *finder, guint32 block)
{
    HL_EACH_EDGE_IN (edge, finder->flow, block) {
        const HlBasicBlock *before = hl_flow_block(finder->flow, edge->from);
        if (before->is_reachable && !is_in_hull(finder, edge->from) && !has_own_instruction(finder, before))
            return FALSE;
    }
    return block != 0;
}

/* Of the part of the hull that is connected with `first`. Jump threading makes further entries, past the
 * copy's first decisions. Those are not counted here, as what comes before them shows that they are calls of
 * the copy. */
static guint count_entries(Finder *finder, guint32 first)
{
    g_autoptr(GArray) pending = hl_array_new(guint32);
    guint entries = 0;
    visit(finder->marks, VISITED, first, pending);
    while (pending->len > 0) {
        guint32 block = take_last(pending);
        entries += !has_begun_before(finder, block);
        HL_EACH_EDGE_OUT (edge, finder->flow, block)
            if (is_in_hull(finder, edge->to))
                visit(finder->marks, VISITED, edge->to, pending);
        HL_EACH_EDGE_IN (edge, finder->flow, block)
            if (is_in_hull(finder, edge->from))
                visit(finder->marks, VISITED, edge->from, pending);
    }
    return entries;
}

static gboolean has_foreign_instruction(const Finder *finder, const HlBasicBlock *block)
{
    for (guint32 i = block->first; i <= block->last; i++)
        if (is_outside(finder, i) && hl_flow_instruction(finder->flow, i)->meaning.flow != HL_FLOW_JUMP)
            return TRUE;
    return FALSE;
}

/* Whether the hull leads back to the header of the caller's loop with none of the caller's code between. That
 * could be a new call, or a loop of the copy's that shares its header with the caller's. */
static gboolean restarts_itself(const Finder *finder, guint32 header)
{
    if (!is_in_hull(finder, header))
        return FALSE;
    HL_EACH_EDGE_IN (edge, finder->flow, header) {
        const HlBasicBlock *latch = hl_flow_block(finder->flow, edge->from);
        gboolean is_only_passed = finder->marks[edge->from] & AFTER_DECISION && !latch->is_exceptional &&
                                  !ends_in_decision(finder, latch) && !has_foreign_instruction(finder, latch);
        if (is_in_hull(finder, edge->from) || is_only_passed)
            return TRUE;
    }
    return FALSE;
}

static gboolean leads_to(const Finder *finder, guint32 loop, guint32 from, guint32 to)
{
    g_autofree guint8 *is_seen = g_new0(guint8, finder->flow->blocks->len);
    g_autoptr(GArray) pending = hl_array_new(guint32);
    visit(is_seen, TRUE, from, pending);
    while (pending->len > 0 && !is_seen[to]) {
        guint32 block = take_last(pending);
        HL_EACH_EDGE_OUT (edge, finder->flow, block)
            if (is_in_hull(finder, edge->to) && stays_in_round(finder->flow, loop, edge))
                visit(is_seen, TRUE, edge->to, pending);
    }
    return is_seen[to];
}

/* `anchors` is sorted by identity. */
static gboolean repeats_an_anchor(const Finder *finder, guint32 loop, GArray *anchors)
{
    for (guint i = 0; i < anchors->len; i++) {
        const Anchor *one = hl_at(anchors, Anchor, i);
        for (guint j = i + 1; j < anchors->len && hl_at(anchors, Anchor, j)->identity == one->identity; j++) {
            const Anchor *other = hl_at(anchors, Anchor, j);
            if (one->foreign_loop == loop && other->foreign_loop == loop &&
                (leads_to(finder, loop, one->block, other->block) ||
                 leads_to(finder, loop, other->block, one->block)))
                return TRUE;
        }
    }
    return FALSE;
}

/* Whether the copy's code runs on to the end of a block that has no decision. */
static gboolean ends_in_own_code(const Finder *finder, const HlBasicBlock *block)
{
    gboolean jumps = hl_flow_instruction(finder->flow, block->last)->meaning.flow == HL_FLOW_JUMP;
    return is_inside(finder, jumps && block->last > block->first ? block->last - 1 : block->last);
}

/* Whether the copy has begun on one way to the hull's entry, and not on another. A compiler that merges equal
 * ends of two ways (cross-jumping) leaves that, and says that the merged code is of just one of them. */
static gboolean shares_its_entry(const Finder *finder, guint32 entry)
{
    gboolean has_begun = FALSE;
    gboolean has_not_begun = FALSE;
    HL_EACH_EDGE_IN (edge, finder->flow, entry) {
        const HlBasicBlock *before = hl_flow_block(finder->flow, edge->from);
        if (!before->is_reachable || is_in_hull(finder, edge->from))
            continue;
        has_begun |= ends_in_own_code(finder, before);
        has_not_begun |= !has_own_instruction(finder, before);
    }
    return has_begun && has_not_begun;
}

static const char *add_group(Finder *finder, guint32 loop, guint32 group, GArray *anchors)
{
    const HlControlFlow *flow = finder->flow;
    mark_hull(finder, loop);
    for (guint32 i = 0; i < flow->blocks->len; i++) {
        if (!is_in_hull(finder, i))
            continue;
        gboolean is_free = finder->regions->owner[hl_flow_block(flow, i)->last] == finder->outer;
        if (!is_free || finder->group[i] || has_foreign_decision(finder, i))
            return INTERWOVEN;
        if (!(finder->marks[i] & VISITED) && count_entries(finder, i) > 1)
            return INTERWOVEN;
        if (shares_its_entry(finder, i))
            return INTERWOVEN;
        finder->group[i] = group;
    }
    if (loop != HL_NO_ID && restarts_itself(finder, hl_flow_loop(flow, loop)->header))
        return INTERWOVEN;
    return repeats_an_anchor(finder, loop, anchors) ? REPEATED : NULL;
}

/* An anchor outside a caller's loop that has others is a round that was peeled off, if the loop has its twin.
 * If not, it is a part of the copy that was hoisted, and is no call. */
static gboolean has_hoisted_anchor(const HlControlFlow *flow, GArray *anchors)
{
    for (guint i = 0; i < anchors->len; i++) {
        const Anchor *outer = hl_at(anchors, Anchor, i);
        gboolean has_inner = FALSE;
        gboolean has_twin = FALSE;
        for (guint j = 0; j < anchors->len; j++) {
            const Anchor *inner = hl_at(anchors, Anchor, j);
            if (inner->foreign_loop == outer->foreign_loop ||
                !hl_flow_loop_holds(flow, outer->foreign_loop, inner->foreign_loop))
                continue;
            has_inner = TRUE;
            has_twin |= inner->identity == outer->identity;
        }
        if (has_inner && !has_twin)
            return TRUE;
    }
    return FALSE;
}

/* Whether some of the copy's code is in a caller's loop that has no anchor in it: a version of that loop for
 * which the copy became too small to see. */
static gboolean has_unseen_version(const Finder *finder, GArray *anchors)
{
    const HlControlFlow *flow = finder->flow;
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        if (!is_inside(finder, i) || hl_flow_block(flow, flow->block_of[i])->is_exceptional)
            continue;
        guint32 loop = foreign_loop_of(finder, flow->block_of[i]);
        gboolean has_anchor = FALSE;
        for (guint j = 0; j < anchors->len && !has_anchor; j++)
            has_anchor = hl_flow_loop_holds(flow, loop, hl_at(anchors, Anchor, j)->foreign_loop);
        if (!has_anchor)
            return TRUE;
    }
    return FALSE;
}

static gboolean has_touching_groups(const Finder *finder)
{
    for (guint i = 0; i < finder->flow->edges->len; i++) {
        guint32 from = finder->group[hl_flow_edge(finder->flow, i)->from];
        guint32 to = finder->group[hl_flow_edge(finder->flow, i)->to];
        if (from && to && from != to)
            return TRUE;
    }
    return FALSE;
}

static const char *find_groups(Finder *finder)
{
    finder->is_exceptional = FALSE;
    finder->is_exceptional = !has_any_decision(finder);
    if (!has_any_decision(finder))
        return TOO_SMALL;
    const char *refusal = find_own_loops(finder);
    if (refusal)
        return refusal;
    g_autoptr(GArray) anchors = list_anchors(finder);
    if (anchors->len == 0)
        return TOO_SMALL;
    hl_array_sort(anchors, NULL);
    if (has_hoisted_anchor(finder->flow, anchors) || has_unseen_version(finder, anchors))
        return INTERWOVEN;
    memset(finder->group, 0, finder->flow->blocks->len * sizeof *finder->group);
    g_auto(HlIdMap) groups = {0};
    for (guint32 i = 0; i < anchors->len && !refusal; i++) {
        guint32 loop = hl_at(anchors, Anchor, i)->foreign_loop;
        if (hl_id_map_intern(&groups, loop, i) == i)
            refusal = add_group(finder, loop, i + 1, anchors);
    }
    return refusal || !has_touching_groups(finder) ? refusal : INTERWOVEN;
}

/* How many of the edges into a block come from the region, and how many from elsewhere. */
static void count_edges_in(const Finder *finder, guint32 block, guint *from_region, guint *from_elsewhere)
{
    *from_region = 0;
    *from_elsewhere = block == 0;
    HL_EACH_EDGE_IN (edge, finder->flow, block) {
        if (finder->group[edge->from])
            ++*from_region;
        else if (hl_flow_block(finder->flow, edge->from)->is_reachable)
            ++*from_elsewhere;
    }
}

/* The region begins at the copy's first instruction in the entry block. It goes on into a block that only
 * follows it, as far as the copy's instructions do. */
static void claim_block(Finder *finder, guint32 index)
{
    const HlBasicBlock *block = hl_flow_block(finder->flow, index);
    guint32 *owner = finder->regions->owner;
    guint from_region;
    guint from_elsewhere;
    count_edges_in(finder, index, &from_region, &from_elsewhere);
    guint32 first = block->first;
    guint32 end = block->first;
    if (finder->group[index]) {
        end = block->last + 1;
        for (guint32 i = end; from_region == 0 && i-- > block->first && owner[i] == finder->outer;)
            if (is_inside(finder, i))
                first = i;
    } else if (from_region > 0 && from_elsewhere == 0 && !block->is_landing_pad) {
        for (guint32 i = first; i < block->last && owner[i] == finder->outer; i++)
            if (is_inside(finder, i))
                end = i + 1;
    }
    for (guint32 i = first; i < end; i++)
        owner[i] = finder->scope;
}

static gboolean may_be_bypassed(const Finder *finder)
{
    g_autoptr(GArray) headers = hl_array_new(guint32);
    for (guint32 i = 0; i < finder->flow->loops->len; i++)
        if (finder->is_own_loop[i])
            g_array_append_val(headers, hl_flow_loop(finder->flow, i)->header);
    HlCopyInFlow copy = {finder->flow, finder->span_of, finder->scope, finder->end, finder->group, headers};
    return hl_may_be_bypassed(&copy);
}

static const HlSpan **find_spans(const HlControlFlow *flow)
{
    const HlSpan **span_of = g_new(const HlSpan *, hl_flow_length(flow));
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        const HlDecoded *instruction = hl_flow_instruction(flow, i);
        const HlSpan *span = hl_array_find_range(hl_body_spans(flow->body), instruction->address);
        span_of[i] = span && span->line && !instruction->meaning.is_padding ? span : NULL;
    }
    return span_of;
}

HlRegions *hl_regions_new(const HlControlFlow *flow, const guint8 *is_wanted)
{
    guint32 scopes = flow->body->scopes->len;
    HlRegions *regions = g_new(HlRegions, 1);
    *regions = (HlRegions){flow, g_new0(guint32, hl_flow_length(flow)), g_new0(guint8, scopes),
                           g_new0(const char *, scopes)};
    if (!memchr(is_wanted + 1, TRUE, scopes - 1))
        return regions;
    g_autofree const HlSpan **span_of = find_spans(flow);
    g_autofree guint8 *is_own_loop = g_new0(guint8, flow->loops->len + 1);
    g_autofree guint8 *marks = g_new0(guint8, flow->blocks->len);
    g_autofree guint32 *group = g_new0(guint32, flow->blocks->len);
    for (guint32 scope = 1; scope < scopes; scope++) {
        if (!is_wanted[scope] || hl_body_scope(flow->body, scope)->is_split_part)
            continue;
        Finder finder = {regions,
                         flow,
                         span_of,
                         scope,
                         hl_copy_end((HlCopy){flow->body, scope}),
                         hl_regions_outer(regions, scope),
                         FALSE,
                         is_own_loop,
                         marks,
                         group};
        regions->refusal[scope] = find_groups(&finder);
        regions->has_region[scope] = regions->refusal[scope] == NULL;
        for (guint32 i = 0; regions->has_region[scope] && i < flow->blocks->len; i++)
            claim_block(&finder, i);
        if (regions->has_region[scope] && may_be_bypassed(&finder))
            regions->refusal[scope] = BYPASSED;
    }
    return regions;
}

void hl_regions_free(HlRegions *regions)
{
    g_free(regions->owner);
    g_free(regions->has_region);
    g_free((gpointer)regions->refusal);
    g_free(regions);
}

guint32 hl_regions_outer(const HlRegions *regions, guint32 scope)
{
    while (scope != 0) {
        scope = hl_body_scope(regions->flow->body, scope)->parent;
        if (regions->has_region[scope])
            break;
    }
    return scope;
}

gboolean hl_regions_hold(const HlRegions *regions, guint32 outer, guint32 inner)
{
    while (inner > outer)
        inner = hl_regions_outer(regions, inner);
    return inner == outer;
}

void hl_regions_drop(HlRegions *regions, guint32 scope, const char *reason)
{
    guint32 outer = hl_regions_outer(regions, scope);
    for (guint32 i = 0; i < hl_flow_length(regions->flow); i++)
        if (regions->owner[i] == scope)
            regions->owner[i] = outer;
    regions->has_region[scope] = FALSE;
    regions->refusal[scope] = reason;
}
