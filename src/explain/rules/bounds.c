/* The rule for bounds checks: a branch out of a loop that leads straight to the report of a bad index. */
#include "base/spelling.h"
#include "base/units.h"
#include "explain/rules.h"
#include "module/failures.h"

/* The report's arguments may be set up in a few blocks, which several checks share. */
#define MOST_BLOCKS_TO_REPORT 4

/* The name of the function that reports a bad index, if the block leads nowhere else. */
static const char *report_reached_from(const HlExamined *examined, guint32 index)
{
    const HlControlFlow *flow = examined->flow;
    for (guint count = 0; count < MOST_BLOCKS_TO_REPORT; count++) {
        const HlBasicBlock *block = hl_flow_block(flow, index);
        if (hl_flow_instruction(flow, block->last)->meaning.flow == HL_FLOW_CALL) {
            const char *name = hl_callee_name(examined, block->last);
            return name && hl_is_bounds_report(name) ? name : NULL;
        }
        const HlEdge *edge = hl_flow_edge(flow, block->first_out);
        if (!edge || edge->next_out != HL_NO_ID)
            break;
        index = edge->to;
    }
    return NULL;
}

static const char *report_of_branch(const HlExamined *examined, guint32 instruction)
{
    const HlControlFlow *flow = examined->flow;
    if (hl_flow_instruction(flow, instruction)->meaning.flow != HL_FLOW_BRANCH)
        return NULL;
    HL_EACH_EDGE_OUT (edge, flow, flow->block_of[instruction]) {
        const char *name = report_reached_from(examined, edge->to);
        if (name)
            return name;
    }
    return NULL;
}

/* Whether the comparison before the branch reads a value that the iteration has loaded from a moving address.
 */
static gboolean checks_loaded_index(const HlExamined *examined, const HlExaminedLoop *loop, guint32 branch)
{
    HlRegisterSet loaded = 0;
    HL_EACH_INDEX (i, (loop->path->len ? loop->path : loop->instructions)) {
        const HlOperation *operation = &examined->operations[i];
        if (i == branch)
            break;
        gboolean loads_data = operation->loads && (hl_address_registers(operation) & loop->written);
        gboolean is_from_data = loads_data || (operation->reads & loaded);
        loaded = is_from_data ? loaded | operation->writes : loaded & ~operation->writes;
    }
    return hl_registers_have(loaded, HL_REGISTER_FLAGS);
}

/* A comparison and its branch retire together, so their samples land on the branch or just after it. Those on
 * the comparison are mostly late for the load before it. */
static double value_of_check(const HlExamined *examined, guint32 branch)
{
    double value = examined->costs[branch].self;
    if (hl_flow_has_next(examined->flow, branch))
        value += examined->costs[branch + 1].self;
    return value;
}

static double value_of_checks(const HlExamined *examined, GArray *checks)
{
    double value = 0;
    HL_EACH_INDEX (i, checks)
        value += value_of_check(examined, i);
    return value;
}

static gboolean is_run(const HlExamined *examined, const HlExaminedLoop *loop, guint32 branch)
{
    return hl_indexes_have(loop->path, branch) || value_of_check(examined, branch) > 0;
}

/* Whether the user's line wrote the index. It did not if it calls a standard function that does its own
 * indexing, as `write_all` does, and then no change to that line would remove the check. */
static gboolean checks_own_index(const HlExamined *examined, guint32 branch)
{
    static const char *const accessors[] = {"*::index", "*::index_mut", "*::swap", "*::at", NULL};
    guint32 own = hl_own_frame(examined, branch).scope;
    guint32 called = examined->scope_of[branch];
    if (called == own)
        return TRUE;
    while (hl_body_scope(examined->body, called)->parent != own)
        called = hl_body_scope(examined->body, called)->parent;
    const HlFunction *function = hl_body_scope(examined->body, called)->function;
    return function->origin != HL_ORIGIN_TOOLCHAIN || hl_any_wildcard_matches(accessors, function->name);
}

/* Iterators only replace an index that advances regularly. */
static HlAdviceId advice_for(const HlExamined *examined, const HlExaminedLoop *loop, guint32 branch)
{
    return checks_loaded_index(examined, loop, branch) ? HL_ADVISE_PROVABLE_INDEX : HL_ADVISE_ITERATORS;
}

void hl_find_bounds_checks(const HlExamined *examined, const HlExaminedLoop *loop)
{
    if (!loop)
        return;
    g_autoptr(GArray) checks = hl_array_new(guint32);
    HL_EACH_INDEX (i, loop->instructions)
        if (hl_is_in_question(examined, loop, i) && is_run(examined, loop, i) &&
            report_of_branch(examined, i) && checks_own_index(examined, i))
            g_array_append_val(checks, i);
    /* While a loop waits for each load in turn, its checks cost nothing. */
    gboolean is_waiting = hl_is_latency_bound(examined, loop);
    if (checks->len == 0 || (is_waiting && hl_at(loop->chains, HlChain, 0)->has_load))
        return;
    /* Only in a loop without other branches are the checks all that keeps the compiler from doing better. */
    gboolean is_straight = !loop->shown.has_branches && loop->exits <= checks->len + 1;
    double value =
        is_straight ? hl_value_at_stake(examined, loop, checks) : value_of_checks(examined, checks);
    guint32 check = hl_main_suspect(examined, checks);
    HlCodeFinding finding = hl_finding_at(examined, advice_for(examined, loop, check), check, value);
    const HlCompilerReason *reason = &loop->shown.not_vectorised;
    gboolean stops_vectors = loop->obstacle == HL_OBSTACLE_EARLY_EXIT && is_straight;
    finding.evidence = hl_explanation_text(
        examined->explanation, "The loop has %u bounds check%s. %s a comparison, and a branch to %s.%s%s",
        checks->len, hl_plural(checks->len), checks->len == 1 ? "That is" : "Each is",
        report_of_branch(examined, check),
        stops_vectors ? " That way out of the loop is also why the compiler did not vectorise it." : "",
        is_waiting ? " A dependency chain limits this loop, so this will gain little until that is shortened."
                   : "");
    finding.remark = stops_vectors ? reason->remark : NULL;
    hl_report(examined, &finding);
}
