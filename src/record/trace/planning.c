/* Decides what is asked of the planner for each body, and notes what it could grant. */
#include "record/trace/catalog.h"

#include "module/elf/elf.h"
#include "module/origin.h"
#include "probe/planner.h"
#include "record/trace/program.h"

/* A function of at most this many instructions, without a loop or a call, takes less time than its probes. */
#define MOST_INSTRUCTIONS_COUNTED 40

typedef struct {
    HlCatalog *catalog;
    HlCatalogModule *module;
    HlPlanner *planner;
    GPtrArray *bodies;  /* those to probe, in a fixed order */
    GHashTable *wishes; /* for each of them, an HlChosenFunction or NULL for each scope */
    HlProbedCallees callees;
    HlBody *loader_hook;
} Planning;

static HlChosenFunction **wishes_of(Planning *planning, HlBody *body)
{
    HlChosenFunction **wishes = g_hash_table_lookup(planning->wishes, body);
    if (wishes)
        return wishes;
    wishes = g_new0(HlChosenFunction *, body->scopes->len);
    g_hash_table_insert(planning->wishes, body, (gpointer)wishes);
    g_ptr_array_add(planning->bodies, body);
    return wishes;
}

static void refuse(const Planning *planning, HlChosenFunction *chosen, const char *reason)
{
    if (!chosen->refusal)
        chosen->refusal = hl_intern(planning->catalog->strings, reason);
}

/* Code that several functions share is traced under one name. A symbol's second name is no second function.
 */
static void wish_for_copy(Planning *planning, HlCopy copy, HlChosenFunction *chosen)
{
    HlChosenFunction **wish = &wishes_of(planning, copy.body)[copy.scope];
    HlChosenFunction *owner = hl_catalog_find(planning->catalog, planning->module, hl_copy_function(copy));
    if (!*wish)
        *wish = owner ? owner : chosen;
    if (*wish == chosen || !chosen->function->file)
        return;
    g_autofree char *reason = g_strdup_printf("it shares its code with %s, whose figures include its calls",
                                              (*wish)->function->name);
    refuse(planning, chosen, reason);
}

static void gather_wishes(Planning *planning)
{
    const GPtrArray *lists = planning->module->matches;
    for (guint i = 0; i < lists->len; i++) {
        const GPtrArray *matches = lists->pdata[i];
        for (guint j = 0; j < matches->len; j++) {
            const HlMatch *match = matches->pdata[j];
            HlChosenFunction *chosen = hl_catalog_find(planning->catalog, planning->module, match->function);
            for (guint k = 0; k < match->copies->len; k++)
                wish_for_copy(planning, *hl_at(match->copies, HlCopy, k), chosen);
        }
    }
}

/* Only its caller can see the end of a call that ends in a jump to code without probes. */
static void add_callers_of_tail_callers(Planning *planning)
{
    for (guint i = 0; i < planning->bodies->len; i++) {
        HlBody *body = planning->bodies->pdata[i];
        guint64 entry = hl_body_entry(body);
        if (!wishes_of(planning, body)[0])
            continue;
        g_hash_table_add(planning->callees.probed, GSIZE_TO_POINTER(entry));
        if (hl_callee_at(hl_planner_callees(planning->planner), entry).has_tail_call)
            g_hash_table_add(planning->callees.tail_callers, GSIZE_TO_POINTER(entry));
    }
    if (hl_is_system_module(planning->module->module->path) && planning->bodies->len == 0)
        return;
    g_autoptr(GPtrArray) callers = hl_planner_find_callers(planning->planner, &planning->callees);
    for (guint i = 0; i < callers->len; i++)
        wishes_of(planning, callers->pdata[i]);
}

static gboolean is_quicker_than_probes(const HlControlFlow *flow)
{
    if (flow->loops->len > 0 || hl_flow_length(flow) > MOST_INSTRUCTIONS_COUNTED)
        return FALSE;
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        const HlMeaning *meaning = &hl_flow_instruction(flow, i)->meaning;
        if (meaning->flow == HL_FLOW_CALL || meaning->is_unbounded)
            return FALSE;
    }
    for (guint32 i = 0; i < flow->blocks->len; i++)
        if (hl_flow_block(flow, i)->leaves != HL_LEAVES_NOT &&
            hl_flow_block(flow, i)->leaves != HL_LEAVES_BY_RETURN)
            return FALSE;
    return TRUE;
}

static HlHostProbes host_probes(const Planning *planning, const HlControlFlow *flow, gboolean is_chosen)
{
    if (flow->body == planning->loader_hook)
        return HL_HOST_LOADER;
    if (!is_chosen)
        return HL_HOST_UNPROBED;
    gboolean is_counted = !hl_choice_is_by_name(planning->catalog->choice) && is_quicker_than_probes(flow);
    return is_counted ? HL_HOST_COUNTED : HL_HOST_TIMED;
}

static guint32 add_site(const Planning *planning, HlCopy copy, HlChosenFunction *chosen)
{
    HlSite *site = g_new(HlSite, 1);
    *site = (HlSite){chosen,
                     planning->module,
                     copy,
                     hl_copy_end(copy),
                     hl_body_scope(copy.body, copy.scope)->is_split_part,
                     .location = HL_NO_ID};
    g_ptr_array_add(planning->catalog->sites, site);
    return planning->catalog->sites->len - 1;
}

static void note_outcome(const Planning *planning, const HlProbeRequest *request, HlChosenFunction **wishes)
{
    HlBody *body = request->regions->flow->body;
    if (wishes[0] && request->host == HL_HOST_UNPROBED)
        wishes[0]->refusal = request->refusal; /* This matters more than any reason of an inlined copy. */
    else if (wishes[0])
        wishes[0]->has_probes = TRUE;
    if (wishes[0] && request->host == HL_HOST_COUNTED && hl_choice_is_by_name(planning->catalog->choice))
        hl_warn(planning->catalog->context->sink, "only-counted",
                "a copy of %s is counted but not timed, as %s", wishes[0]->function->name, request->refusal);
    if (wishes[0] && hl_body_scope(body, 0)->is_split_part && !wishes[0]->function->file)
        refuse(planning, wishes[0],
               "the compiler split it to inline its start, which only debug info would show");
    for (guint32 scope = 1; scope < body->scopes->len; scope++) {
        if (wishes[scope] && request->regions->has_region[scope])
            wishes[scope]->has_probes = TRUE;
        if (wishes[scope] && request->regions->refusal[scope])
            refuse(planning, wishes[scope], request->regions->refusal[scope]);
    }
}

/* A search for copies passes over those of a recursive function that were inlined into itself. */
static void wish_for_copies_in_themselves(const HlBody *body, HlChosenFunction **wishes)
{
    for (guint32 scope = 1; scope < body->scopes->len; scope++) {
        const HlScope *inner = hl_body_scope(body, scope);
        for (guint32 outer = inner->parent; !wishes[scope] && outer != HL_NO_ID;
             outer = hl_body_scope(body, outer)->parent)
            if (hl_function_equal(hl_body_scope(body, outer)->function, inner->function))
                wishes[scope] = wishes[outer];
    }
}

static void refuse_body(const Planning *planning, const HlBody *body, HlChosenFunction **wishes,
                        const char *reason)
{
    for (guint32 scope = 0; scope < body->scopes->len; scope++)
        if (wishes[scope])
            refuse(planning, wishes[scope], reason);
}

static void probe_body(Planning *planning, HlBody *body)
{
    HlChosenFunction **wishes = wishes_of(planning, body);
    g_autoptr(HlControlFlow) flow = hl_control_flow_new(body, hl_planner_callees(planning->planner), NULL);
    if (!flow) {
        refuse_body(planning, body, wishes, "its code cannot be read");
        return;
    }
    wish_for_copies_in_themselves(body, wishes);
    g_autofree guint8 *is_wanted = g_new0(guint8, body->scopes->len);
    for (guint32 scope = 1; scope < body->scopes->len; scope++)
        is_wanted[scope] = wishes[scope] != NULL;
    g_autoptr(HlRegions) regions = hl_regions_new(flow, is_wanted);
    g_autofree guint32 *sites = g_new0(guint32, body->scopes->len);
    for (guint32 scope = 0; scope < body->scopes->len; scope++)
        if (scope == 0 || regions->has_region[scope])
            sites[scope] = add_site(planning, (HlCopy){body, scope}, wishes[scope]);
    HlProbeRequest request = {regions, host_probes(planning, flow, wishes[0] != NULL), sites,
                              &planning->callees};
    hl_planner_probe(planning->planner, &request);
    note_outcome(planning, &request, wishes);
    if (body == planning->loader_hook && request.host != HL_HOST_LOADER)
        hl_warn(planning->catalog->context->sink, "loader-unseen",
                "libraries that the program loads later are not traced, as no probe can be put in the "
                "dynamic loader: %s",
                request.refusal);
}

static void probe_bodies(Planning *planning, guint64 loader_hook)
{
    HlModule *module = planning->module->module;
    if (loader_hook) {
        planning->loader_hook = module->ops->body_at(module, loader_hook);
        if (planning->loader_hook)
            wishes_of(planning, planning->loader_hook);
    } else {
        add_callers_of_tail_callers(planning);
    }
    for (guint i = 0; i < planning->bodies->len; i++)
        probe_body(planning, planning->bodies->pdata[i]);
    planning->module->plan = hl_shared_plan_new(hl_planner_finish(planning->planner));
}

void hl_catalog_plan(HlCatalog *catalog, HlCatalogModule *module, guint64 loader_hook)
{
    if (module->is_planned)
        return;
    module->is_planned = TRUE;
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    g_autoptr(GHashTable) wishes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) probed = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tail_callers = g_hash_table_new(NULL, NULL);
    Planning planning = {catalog, module, NULL,
                         bodies,  wishes, {probed, tail_callers, catalog->tail_caller_names}};
    if (module->matches)
        gather_wishes(&planning);
    gboolean may_call_probed_code = g_hash_table_size(catalog->tail_caller_names) > 0;
    if (bodies->len == 0 && !loader_hook && !may_call_probed_code)
        return;

    g_autoptr(GError) error = NULL;
    g_autoptr(HlPlanner) planner = NULL;
    const char *obstacle = hl_find_patch_obstacle(hl_elf_module_file(module->module));
    if (!obstacle && !(planner = hl_planner_new(module->module, &error)))
        obstacle = error->message;
    for (guint i = 0; obstacle && i < bodies->len; i++)
        refuse_body(&planning, bodies->pdata[i], wishes_of(&planning, bodies->pdata[i]), obstacle);
    if (obstacle)
        return;
    planning.planner = planner;
    module->first_site = catalog->sites->len;
    probe_bodies(&planning, loader_hook);
    module->end_site = catalog->sites->len;
}
