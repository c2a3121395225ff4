/* The rule for hot calls. Each is listed with the compiler's reason for not inlining it. Only a call of a
 * small function is a finding: inlining a large one saves little beside the work that it does. */
#include "explain/reasons.h"
#include "explain/rules.h"

#define LARGEST_SMALL_FUNCTION 30 /* instructions */

/* A call through a pointer can only be made direct if it nearly always reaches the same function. */
#define LEAST_SHARE_OF_CALLS 0.9

typedef struct {
    HlBody *body; /* NULL if its code is not known, or is in another module */
    double self;  /* of that body, when called from here */
} Callee;

/* The location that called the leaf's function, if both are in the module; else HL_NO_ID. */
static guint32 call_site_of(const HlProfile *profile, const HlLeaf *leaf, const HlModule *module)
{
    guint32 parent =
        leaf->stack == HL_NO_ID ? HL_NO_ID : hl_at(profile->stacks, HlStackNode, leaf->stack)->parent;
    if (parent == HL_NO_ID)
        return HL_NO_ID;
    guint32 called = hl_profile_stack_location(profile, leaf->stack)->module;
    if (called == HL_NO_ID || profile->modules->pdata[called] != module ||
        hl_profile_stack_location(profile, parent)->module != called)
        return HL_NO_ID;
    return hl_at(profile->stacks, HlStackNode, parent)->location;
}

/* The function in which most of the samples directly below the call lie. */
static Callee find_by_samples(const HlExamined *examined, guint32 call)
{
    const HlReading *reading = examined->options->reading;
    const HlProfile *profile = reading->profile;
    HlModule *module = examined->body->module;
    const HlDecoded *decoded = hl_flow_instruction(examined->flow, call);
    HlRange range = {decoded->address, decoded->address + decoded->size};
    g_autoptr(GArray) callees = hl_array_new(Callee);
    Callee best = {0};
    for (guint i = 0; i < reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        guint32 site = call_site_of(profile, leaf, module);
        if (site == HL_NO_ID || !hl_range_has(range, hl_at(profile->locations, HlLocation, site)->address))
            continue;
        HlBody *body = module->ops->body_at(module, hl_profile_stack_location(profile, leaf->stack)->address);
        guint known = 0;
        while (known < callees->len && hl_at(callees, Callee, known)->body != body)
            known++;
        if (known == callees->len)
            hl_push(callees, Callee, body);
        Callee *callee = hl_at(callees, Callee, known);
        callee->self += leaf->value;
        if (callee->self > best.self)
            best = *callee;
    }
    return best;
}

static Callee find_callee(const HlExamined *examined, guint32 call)
{
    if (hl_has_recording(examined))
        return find_by_samples(examined, call);
    HlModule *module = examined->body->module;
    const HlDecoded *decoded = hl_flow_instruction(examined->flow, call);
    /* In an object file, 0 is an address like any other. */
    if (decoded->meaning.ref == HL_REF_CODE)
        return (Callee){module->ops->body_at(module, decoded->meaning.target)};
    guint64 entry = hl_callee_of(examined->callees, decoded).entry;
    return (Callee){entry ? module->ops->body_at(module, entry) : NULL};
}

/* Its number of instructions if it is short, has no loop, and calls nothing that returns; else 0. */
static guint size_if_small(const HlExamined *examined, HlBody *body)
{
    g_autoptr(HlControlFlow) flow = hl_control_flow_new(body, examined->callees, NULL);
    if (!flow || flow->loops->len > 0 || flow->unknown)
        return 0;
    guint size = 0;
    for (guint32 i = 0; i < flow->blocks->len; i++) {
        const HlBasicBlock *block = hl_flow_block(flow, i);
        const HlMeaning *last = &hl_flow_instruction(flow, block->last)->meaning;
        if (block->leaves == HL_LEAVES_FOR_GOOD || hl_flow_is_padding(flow, i))
            continue;
        if (last->flow == HL_FLOW_CALL || block->leaves == HL_LEAVES_BY_TAIL_CALL)
            return 0;
        size += block->last - block->first + 1;
    }
    return size <= LARGEST_SMALL_FUNCTION ? size : 0;
}

static void report_small_callee(const HlExamined *examined, guint32 call, Callee callee,
                                HlCompilerReason reason)
{
    HlExplanation *explanation = examined->explanation;
    HlCost cost = examined->costs[call];
    guint size = callee.body ? size_if_small(examined, callee.body) : 0;
    if (size == 0 || callee.self < LEAST_SHARE_OF_CALLS * cost.callees)
        return;
    const HlFunction *function = hl_body_scope(callee.body, 0)->function;
    gboolean is_direct = hl_callee_name(examined, call) != NULL;
    /* The user cannot mark a function of the toolchain's, and static linking is what put it in this module.
     */
    if (is_direct && function->origin == HL_ORIGIN_TOOLCHAIN)
        return;
    HlCodeFinding finding = hl_finding_at(examined, is_direct ? HL_ADVISE_INLINING : HL_ADVISE_DIRECT_CALL,
                                          call, cost.self + callee.self);
    const char *why =
        reason.plain
            ? hl_explanation_text(explanation, " The compiler did not inline it because %s.", reason.plain)
            : "";
    finding.evidence = hl_explanation_text(explanation,
                                           "This line calls %s%s. That function has only %u instructions, so "
                                           "the call is a large part of its cost.%s",
                                           function->name, is_direct ? "" : " through a pointer", size, why);
    finding.remark = reason.remark;
    hl_report(examined, &finding);
}

static void examine_call(const HlExamined *examined, guint32 call)
{
    Callee callee = find_callee(examined, call);
    const char *name = hl_callee_name(examined, call);
    HlCompilerReason reason = name ? hl_reason_for_call(examined, call, name) : (HlCompilerReason){0};
    if (reason.plain && hl_is_chosen(examined, call))
        hl_explanation_add_call(
            examined->explanation,
            &(HlExplainedCall){hl_place_of(examined, call), name, examined->costs[call].callees, reason});
    report_small_callee(examined, call, callee, reason);
}

void hl_find_hot_calls(const HlExamined *examined, const HlExaminedLoop *loop)
{
    for (guint32 i = 0; i < hl_flow_length(examined->flow); i++) {
        if (hl_flow_instruction(examined->flow, i)->meaning.flow != HL_FLOW_CALL ||
            !hl_is_in_question(examined, loop, i))
            continue;
        gboolean is_hot = hl_has_recording(examined)
                              ? hl_is_notable(examined->options, examined->costs[i].callees)
                              : loop && hl_indexes_have(loop->path, i);
        if (is_hot)
            examine_call(examined, i);
    }
}

void hl_examine_call_site(const HlExamined *examined, guint64 address)
{
    for (guint32 i = 0; i < hl_flow_length(examined->flow); i++) {
        const HlDecoded *call = hl_flow_instruction(examined->flow, i);
        if (call->meaning.flow == HL_FLOW_CALL &&
            hl_range_has((HlRange){call->address, call->address + call->size}, address))
            examine_call(examined, i);
    }
}

GArray *hl_hot_call_sites(const HlExplainOptions *options, HlBody *body)
{
    const HlReading *reading = options->reading;
    const HlProfile *profile = reading->profile;
    g_autofree double *values = g_new0(double, profile->locations->len);
    for (guint i = 0; i < reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        guint32 site = call_site_of(profile, leaf, body->module);
        if (site != HL_NO_ID && hl_body_has(body, hl_profile_stack_location(profile, leaf->stack)->address))
            values[site] += leaf->value;
    }
    GArray *sites = hl_array_new(guint32);
    for (guint32 site = 0; site < profile->locations->len; site++)
        if (hl_is_notable(options, values[site]))
            g_array_append_val(sites, site);
    return sites;
}
