/* Gives each calling context its stack, and keeps its slices of time. */
#include "record/trace/contexts.h"

/* About a tenth of a millisecond. */
#define FIRST_SLICE_TICKS (1 << 18)

#define MOST_SLICES_IN_A_ROW 400
#define SPARE_SLICES 40000

typedef struct {
    guint64 key; /* the context's id, for sorting */
    guint64 start;
    guint64 end;
    gint64 self;
    guint64 calls;
} Slice;

HlContexts *hl_contexts_new(HlProfile *profile, const HlAgentClock *clock)
{
    HlContexts *contexts = g_new0(HlContexts, 1);
    contexts->profile = profile;
    contexts->clock = clock;
    contexts->all = g_ptr_array_new_with_free_func(g_free);
    contexts->slices = hl_array_new(Slice);
    contexts->slice_length = FIRST_SLICE_TICKS;
    return contexts;
}

void hl_contexts_free(HlContexts *contexts)
{
    g_ptr_array_unref(contexts->all);
    g_array_unref(contexts->slices);
    hl_id_map_clear(&contexts->edge_ids);
    hl_id_map_clear(&contexts->children);
    g_free(contexts);
}

static HlCallContext *add_context(HlContexts *contexts, HlCallContext context)
{
    context.id = contexts->all->len;
    HlCallContext *added = g_memdup2(&context, sizeof context);
    g_ptr_array_add(contexts->all, added);
    return added;
}

HlCallContext *hl_contexts_add_root(HlContexts *contexts, guint32 thread)
{
    return add_context(contexts, (HlCallContext){.thread = thread, .callers = HL_NO_ID, .stack = HL_NO_ID});
}

void hl_contexts_forget_addresses(HlContexts *contexts)
{
    memset(contexts->known, 0, sizeof contexts->known);
}

static guint32 module_id(HlProfile *profile, HlCatalogModule *module)
{
    if (module->profile_id == HL_NO_ID)
        module->profile_id = hl_profile_add_module(profile, module->module);
    return module->profile_id;
}

/* Its frames are the site's function, and those into which that was inlined. */
static guint32 site_location(HlProfile *profile, HlSite *site)
{
    if (site->location != HL_NO_ID)
        return site->location;
    const HlFunction *function = site->chosen->function;
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    hl_push(frames, HlFrame, function, function->file, function->line);
    const HlBody *body = site->copy.body;
    for (const HlScope *scope = hl_body_scope(body, site->copy.scope); scope->parent != HL_NO_ID;
         scope = hl_body_scope(body, scope->parent))
        hl_push(frames, HlFrame, hl_body_scope(body, scope->parent)->function, scope->call_file,
                scope->call_line);
    site->location = hl_profile_add_location(profile, module_id(profile, site->module), hl_body_entry(body));
    hl_profile_set_frames(profile, site->location, frames);
    if (site->chosen->location == HL_NO_ID)
        site->chosen->location = site->location;
    return site->location;
}

/* The stack below a call from `parent`. A call instruction in the parent's own code stands in for the
 * parent's site, and one elsewhere is in a function without probes that lies between the two. */
static guint32 callers_of_call(HlProfile *profile, const HlCallContext *parent, guint64 return_address,
                               GArray *modules)
{
    const HlLoadedModule *loaded = hl_array_find_range(modules, return_address - 1);
    if (!loaded)
        return parent->stack;
    guint64 call = return_address - 1 - loaded->bias;
    gboolean is_in_parent =
        parent->site && parent->site->module == loaded->module && hl_body_has(parent->site->copy.body, call);
    guint32 location = hl_profile_intern_location(profile, module_id(profile, loaded->module), call);
    return hl_profile_intern_stack(profile, is_in_parent ? parent->callers : parent->stack, location);
}

/* The context to which a recursive call goes back, or NULL. */
static HlCallContext *find_same_context(HlCallContext *parent, const HlSite *site)
{
    for (HlCallContext *outer = parent; outer->site && outer->function_count == parent->function_count;
         outer = outer->parent)
        if (outer->site == site)
            return outer;
    return NULL;
}

static gboolean is_inside_function(const HlCallContext *context, const HlSite *site)
{
    for (; context->site; context = context->parent)
        if (context->site->chosen == site->chosen)
            return TRUE;
    return FALSE;
}

static HlCallContext *add_child(HlContexts *contexts, HlCallContext *parent, HlSite *site, guint32 callers)
{
    HlProfile *profile = contexts->profile;
    return add_context(
        contexts,
        (HlCallContext){.site = site,
                        .parent = parent,
                        .thread = parent->thread,
                        .callers = callers,
                        .stack = hl_profile_intern_stack(profile, callers, site_location(profile, site)),
                        .function_count = parent->function_count + !is_inside_function(parent, site)});
}

static HlCallContext *find_context_without_callers(HlContexts *contexts, HlCallContext *parent, HlSite *site)
{
    HlProfile *profile = contexts->profile;
    guint32 edge =
        hl_id_map_intern(&contexts->edge_ids, hl_id_pair(site_location(profile, site), HL_NO_ID - 1),
                         (guint32)contexts->edge_ids.count);
    guint32 fresh = contexts->all->len;
    guint32 id =
        hl_id_map_intern(&contexts->children, hl_id_pair(HL_NO_ID - 1 - parent->thread, edge), fresh);
    if (id != fresh)
        return contexts->all->pdata[id];
    contexts->is_full = TRUE;
    while (parent->site)
        parent = parent->parent;
    guint32 mark = hl_profile_intern_stack(profile, HL_NO_ID, hl_profile_intern_name(profile, "[truncated]"));
    return add_child(contexts, parent, site, mark);
}

/* An *edge* is a site, with the place in a module from which it was reached. */
static guint32 edge_id(HlContexts *contexts, HlSite *site, guint64 return_address, GArray *modules)
{
    HlProfile *profile = contexts->profile;
    const HlLoadedModule *loaded = hl_array_find_range(modules, return_address - 1);
    guint32 from = return_address == HL_REACHED_BY_INLINING ? HL_NO_ID - 2 : HL_NO_ID;
    if (loaded)
        from = hl_profile_intern_location(profile, module_id(profile, loaded->module),
                                          return_address - 1 - loaded->bias);
    return hl_id_map_intern(&contexts->edge_ids, hl_id_pair(site_location(profile, site), from),
                            (guint32)contexts->edge_ids.count);
}

HlCallContext *hl_contexts_find(HlContexts *contexts, HlCallContext *parent, HlSite *site,
                                guint64 return_address, GArray *modules)
{
    guint64 key = hl_id_pair(parent->id, edge_id(contexts, site, return_address, modules));
    guint32 id = hl_id_map_get(&contexts->children, key);
    if (id != HL_NO_ID)
        return contexts->all->pdata[id];
    HlCallContext *context = find_same_context(parent, site);
    if (contexts->children.count >= HL_MOST_CONTEXTS)
        return context ? context : find_context_without_callers(contexts, parent, site);
    if (!context) {
        guint32 callers = return_address == HL_REACHED_BY_INLINING
                              ? parent->callers
                              : callers_of_call(contexts->profile, parent, return_address, modules);
        context = add_child(contexts, parent, site, callers);
    }
    hl_id_map_intern(&contexts->children, key, context->id);
    return context;
}

static int compare_starts(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const Slice *)a)->start, ((const Slice *)b)->start);
}

/* Joins each context's neighbouring slices, as far as they fit the present length. */
static void join_slices(HlContexts *contexts)
{
    GArray *slices = contexts->slices;
    hl_array_sort(slices, compare_starts);
    guint kept = 0;
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = hl_at(slices, Slice, i);
        Slice *last = kept > 0 ? hl_at(slices, Slice, kept - 1) : NULL;
        if (last && last->key == slice->key && slice->end - last->start <= contexts->slice_length) {
            last->end = MAX(last->end, slice->end);
            last->self += slice->self;
            last->calls += slice->calls;
        } else {
            *hl_at(slices, Slice, kept++) = *slice;
        }
    }
    g_array_set_size(slices, kept);
}

static Slice open_slice(const HlCallContext *context)
{
    return (Slice){context->id, context->slice_start, MAX(context->slice_start, context->slice_end),
                   context->self, context->calls};
}

void hl_context_open_slice(HlContexts *contexts, HlCallContext *context, guint64 start)
{
    if (context->self != 0 || context->calls > 0)
        g_array_append_vals(contexts->slices, (Slice[]){open_slice(context)}, 1);
    context->self = 0;
    context->calls = 0;
    context->slice_start = start;

    const HlAgentClock *clock = contexts->clock;
    gboolean is_long_run =
        (clock->last_ticks - clock->first_ticks) / MOST_SLICES_IN_A_ROW > contexts->slice_length;
    gboolean has_many = contexts->slices->len > SPARE_SLICES + contexts->all->len;
    if ((is_long_run || has_many) && contexts->slice_length < G_MAXINT64) {
        contexts->slice_length *= 2;
        join_slices(contexts);
    }
}

/* What the subtraction of probes' costs has left below zero is carried over to the context's next slice. */
static void report_slice(const HlContexts *contexts, const Slice *slice, gint64 *debts)
{
    const HlCallContext *context = contexts->all->pdata[slice->key];
    gint64 self = slice->self - debts[context->id];
    debts[context->id] = MAX(0, -self);
    guint64 time = hl_agent_clock_duration(contexts->clock, (guint64)MAX(0, self)) / HL_TICK_PARTS;
    if (time == 0 && slice->calls == 0)
        return;
    guint64 start = hl_agent_clock_convert(contexts->clock, slice->start);
    guint64 end = hl_agent_clock_convert(contexts->clock, slice->end);
    const double values[HL_TRACE_METRICS] = {(double)time, (double)slice->calls};
    hl_profile_add_sample(contexts->profile, (HlSample){start, context->stack, context->thread}, values);
    hl_profile_set_interval(contexts->profile, (HlInterval){end - start});
}

guint64 hl_contexts_report(HlContexts *contexts)
{
    g_autofree gint64 *debts = g_new0(gint64, contexts->all->len);
    guint64 calls = 0;
    for (guint i = 0; i < contexts->slices->len; i++) {
        report_slice(contexts, hl_at(contexts->slices, Slice, i), debts);
        calls += hl_at(contexts->slices, Slice, i)->calls;
    }
    for (guint i = 0; i < contexts->all->len; i++) {
        Slice slice = open_slice(contexts->all->pdata[i]);
        report_slice(contexts, &slice, debts);
        calls += slice.calls;
    }
    return calls;
}
