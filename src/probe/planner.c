/* Checks that a body may be patched at all, and then lowers its request until every probe has room. */
#include "probe/planner.h"

#include "module/elf/elf.h"
#include "probe/plan.h"
#include "probe/references.h"
#include "probe/stubs.h"
#include "probe/x86.h"

#define NO_ROOM_IN_COPY "it was inlined, and there is no room for a probe where it begins or ends"

struct HlPlanner {
    HlModule *module;
    HlDisassembler *disassembler;
    HlCallees callees;
    HlReferences references;
    HlPadding padding;
    HlStubs stubs;
    HlRange code;
    guint8 *is_taken; /* a bit for each byte of `code` that belongs to a body with probes */
};

HlPlanner *hl_planner_new(HlModule *module, GError **error)
{
    HlDisassembler *disassembler = hl_disassembler_new_of(module->context, "zydis", HL_SYNTAX_FLOW, error);
    if (!disassembler)
        return NULL;
    HlPlanner *planner = g_new(HlPlanner, 1);
    *planner = (HlPlanner){module, disassembler, .padding = {module, disassembler},
                           .code = hl_elf_module_file(module)->code};
    planner->is_taken = g_new0(guint8, (planner->code.end - planner->code.start) / 8 + 1);
    hl_callees_init(&planner->callees, module, disassembler);
    hl_references_init(&planner->references, module);
    hl_stubs_init(&planner->stubs);
    return planner;
}

void hl_planner_free(HlPlanner *planner)
{
    hl_stubs_clear(&planner->stubs);
    hl_id_map_clear(&planner->padding.taken);
    hl_references_clear(&planner->references);
    hl_callees_clear(&planner->callees);
    hl_disassembler_free(planner->disassembler);
    g_free(planner->is_taken);
    g_free(planner);
}

HlCallees *hl_planner_callees(HlPlanner *planner)
{
    return &planner->callees;
}

/* Of a direct call's target, or of the pointer through which a call goes. */
static gboolean leads_to_tail_caller(HlPlanner *planner, guint64 target, const HlProbedCallees *probed)
{
    if (g_hash_table_contains(probed->tail_callers, GSIZE_TO_POINTER(target)))
        return TRUE;
    gboolean is_code = hl_range_has(planner->code, target);
    const HlSymbol *symbol = is_code ? hl_elf_module_symbol(planner->module, target) : NULL;
    if (is_code && !(symbol && symbol->is_plt))
        return FALSE;
    HlDecoded call = {.meaning = {.ref = is_code ? HL_REF_CODE : HL_REF_MEMORY, .target = target}};
    HlCallee callee = hl_callee_of(&planner->callees, &call);
    return callee.name ? g_hash_table_contains(probed->tail_caller_names, callee.name)
                       : g_hash_table_contains(probed->tail_callers, GSIZE_TO_POINTER(callee.entry));
}

GPtrArray *hl_planner_find_callers(HlPlanner *planner, const HlProbedCallees *callees)
{
    GPtrArray *callers = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    gboolean is_wanted = FALSE;
    for (guint i = 0; i < planner->references.calls->len; i++) {
        const HlReference *call = hl_at(planner->references.calls, HlReference, i);
        if (i == 0 || call->target != call[-1].target)
            is_wanted = leads_to_tail_caller(planner, call->target, callees);
        HlBody *caller = is_wanted ? planner->module->ops->body_at(planner->module, call->from) : NULL;
        if (caller && g_hash_table_add(seen, caller))
            g_ptr_array_add(callers, caller);
    }
    return callers;
}

/* FALSE if another body has taken some of its bytes. */
static gboolean take_bytes(HlPlanner *planner, const HlBody *body)
{
    gboolean is_free = TRUE;
    for (guint i = 0; i < body->ranges->len; i++) {
        const HlRange *range = hl_at(body->ranges, HlRange, i);
        if (range->start < planner->code.start || range->end > planner->code.end)
            return FALSE;
        for (guint64 at = range->start - planner->code.start; at < range->end - planner->code.start; at++) {
            guint8 bit = (guint8)(1U << at % 8);
            is_free &= !(planner->is_taken[at / 8] & bit);
            planner->is_taken[at / 8] |= bit;
        }
    }
    return is_free;
}

static const char *find_obstacle(HlPlanner *planner, const HlControlFlow *flow)
{
    guint64 entry = hl_body_entry(flow->body);
    const HlSymbol *symbol = hl_elf_module_symbol(planner->module, entry);
    if (symbol && symbol->is_resolver)
        return "it only picks one of its variants for the processor; name that variant";
    if (flow->unknown)
        return flow->unknown;
    HlFrameAddress frame;
    HlFrameAddress usual = hl_x86_frame_at_entry();
    if (hl_x86_frame_at(planner->module, entry, &frame) &&
        (frame.reg != usual.reg || frame.offset != usual.offset))
        return "it is a part of another function, and is not entered by a call";
    return take_bytes(planner, flow->body) ? NULL : "its code overlaps that of another function";
}

static void refuse_all(HlProbeRequest *request, const char *reason)
{
    HlRegions *regions = request->regions;
    for (guint32 scope = regions->flow->body->scopes->len; scope-- > 1;)
        if (regions->has_region[scope])
            hl_regions_drop(regions, scope, reason);
    request->host = HL_HOST_UNPROBED;
    request->refusal = reason;
}

/* The innermost region at either end of a transition, or 0. Where several ways that differ lead through one
 * table entry, it may be that of another way. */
static guint32 region_to_blame(const HlRegions *regions, const HlTransition *transition)
{
    const HlControlFlow *flow = regions->flow;
    guint32 scope = transition->from == HL_NO_ID ? 0 : regions->owner[transition->from];
    if (transition->to == HL_NO_ID)
        return scope;
    if (scope != regions->owner[transition->to] || transition->from == HL_NO_ID)
        return MAX(scope, regions->owner[transition->to]);
    HL_EACH_EDGE_IN (edge, flow, flow->block_of[transition->to])
        scope = MAX(scope, regions->owner[hl_flow_block(flow, edge->from)->last]);
    return scope;
}

/* Gives up what the failed transitions were for. FALSE if none failed. */
static gboolean lower_request(HlProbeRequest *request, const HlHitMap *hits, guint8 *omits_optional)
{
    HlRegions *regions = request->regions;
    g_autoptr(GArray) dropped = hl_array_new(guint32);
    gboolean has_failure = FALSE;
    for (guint i = 0; i < hits->transitions->len; i++) {
        const HlTransition *transition = hl_at(hits->transitions, HlTransition, i);
        if (!transition->has_failed)
            continue;
        has_failure = TRUE;
        guint32 region = region_to_blame(regions, transition);
        if (transition->to != HL_NO_ID && transition->from != HL_NO_ID && !omits_optional[transition->to]) {
            omits_optional[transition->to] = TRUE;
        } else if (transition->to == HL_NO_ID && request->host == HL_HOST_TIMED) {
            request->host = HL_HOST_COUNTED;
            request->refusal = "there is no room for a probe where it returns";
            break;
        } else if (region) {
            g_array_append_val(dropped, region);
        } else {
            request->host = HL_HOST_UNPROBED;
            request->refusal = "there is no room for a probe where it begins";
            break;
        }
    }
    for (guint i = 0; i < dropped->len; i++)
        hl_regions_drop(regions, *hl_at(dropped, guint32, i), NO_ROOM_IN_COPY);
    return has_failure;
}

void hl_planner_probe(HlPlanner *planner, HlProbeRequest *request)
{
    const HlControlFlow *flow = request->regions->flow;
    const char *obstacle = find_obstacle(planner, flow);
    if (obstacle) {
        refuse_all(request, obstacle);
        return;
    }
    g_autofree guint8 *is_referenced = hl_references_into(&planner->references, flow, planner->disassembler);
    g_autofree guint8 *omits_optional = g_new0(guint8, hl_flow_length(flow));
    for (;;) {
        g_autoptr(HlHitMap) hits = hl_hit_map_new(request, &planner->callees, omits_optional);
        g_autofree HlPlacedInstruction *placed =
            hl_place_probes(flow, hits, is_referenced, &planner->padding);
        if (lower_request(request, hits, omits_optional))
            continue;
        for (guint32 i = 0; i < hl_flow_length(flow); i++)
            if (placed[i].gate_size == HL_SHORT_JUMP_SIZE)
                hl_padding_take(&planner->padding, placed[i].island);
        hl_stubs_add(&planner->stubs, flow, hits, placed);
        return;
    }
}

GBytes *hl_planner_finish(HlPlanner *planner)
{
    const HlElfFile *file = hl_elf_module_file(planner->module);
    HlRange extent = planner->code;
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = hl_at(file->segments, GElf_Phdr, i);
        if (segment->p_type == PT_LOAD)
            extent = (HlRange){MIN(extent.start, segment->p_vaddr),
                               MAX(extent.end, segment->p_vaddr + segment->p_memsz)};
    }
    return planner->stubs.patches->len > 0 ? hl_stubs_make_plan(&planner->stubs, extent) : NULL;
}
