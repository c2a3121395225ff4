/* The events of the trace agent. The program can scribble on them, so no number in one is trusted. */
#include "record/trace/events.h"

#include "module/elf/elf.h"

/* Threads and processes past this many share one lane, and its contexts. */
#define MOST_THREADS 1000

/* A new measurement of the probes' cost has this share in the figure that is used. */
#define COST_SMOOTHING 8

#define MOST_HIT_COST (1 << 24)

typedef struct {
    HlShadowProcess shadow;
    GHashTable *threads; /* HlShadowStack, by thread id */
    guint32 last_thread_id;
    HlShadowStack *last_thread; /* or NULL */
    guint64 exit_time;          /* or 0 */
    char *name;
} Process;

void hl_trace_events_init(HlTraceEvents *events, HlRecording *recording, HlCatalog *catalog)
{
    *events = (HlTraceEvents){recording, catalog, .tally.longest.capacity = HL_KEPT_CALLS};
}

void hl_trace_events_clear(HlTraceEvents *events)
{
    g_clear_pointer(&events->tally.contexts, hl_contexts_free);
    hl_longest_calls_clear(&events->tally.longest);
    hl_id_map_clear(&events->roots);
}

static HlCallContext *root_of(HlTraceEvents *events, guint32 pid, guint32 tid, const char *name)
{
    HlContexts *contexts = events->tally.contexts;
    HlProfile *profile = events->recording->profile;
    guint32 id = hl_id_map_get(&events->roots, hl_id_pair(pid, tid));
    if (id != HL_NO_ID)
        return contexts->all->pdata[id];
    if (events->roots.count < MOST_THREADS) {
        HlCallContext *root =
            hl_contexts_add_root(contexts, hl_profile_add_thread(profile, (HlThread){pid, tid, name, name}));
        hl_id_map_intern(&events->roots, hl_id_pair(pid, tid), root->id);
        return root;
    }
    if (!events->other_root)
        events->other_root = hl_contexts_add_root(
            contexts, hl_profile_add_thread(profile, (HlThread){.name = "[other threads]", .process = name}));
    return events->other_root;
}

static HlShadowStack *find_thread(HlTraceEvents *events, HlAgentProcess *known, guint32 id)
{
    Process *process = known->data;
    if (!process) {
        process = known->data = g_new0(Process, 1);
        hl_shadow_process_init(&process->shadow, &events->tally);
        process->threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
    HlShadowStack *stack = g_hash_table_lookup(process->threads, GUINT_TO_POINTER(id));
    if (!stack) {
        stack = g_new(HlShadowStack, 1);
        hl_shadow_init(stack, &process->shadow, NULL);
        g_hash_table_insert(process->threads, GUINT_TO_POINTER(id), stack);
    }
    process->last_thread_id = id;
    return process->last_thread = stack;
}

/* A thread gets its place in the profile when it is first named, or has a hit. */
static void give_root(HlTraceEvents *events, const HlAgentProcess *known, HlShadowStack *stack, guint32 id)
{
    const Process *process = known->data;
    if (!stack->calls->context)
        stack->calls->context = root_of(events, known->pid, id, process->name ? process->name : "");
}

static void name_thread(HlTraceEvents *events, const HlAgentProcess *known, HlShadowStack *stack, guint32 id,
                        const HlThreadEvent *event)
{
    Process *process = known->data;
    g_autofree char *name = g_utf8_make_valid(event->name, (gssize)strnlen(event->name, sizeof event->name));
    if (!process->name)
        process->name = g_strdup(name);
    if (stack->top == stack->calls)
        stack->stack_top = event->stack_top;
    give_root(events, known, stack, id);
    if (stack->calls->context != events->other_root)
        hl_profile_rename_thread(events->recording->profile, stack->calls->context->thread, name);
}

static void note_failure(HlTraceEvents *events, const HlCatalogModule *module, HlModuleState state)
{
    static const char *const reasons[] = {
        [HL_MODULE_DIFFERS] = "its code in memory is not that of its file",
        [HL_MODULE_HAS_NO_ROOM] = "there was no free memory near its code",
        [HL_MODULE_IS_PROTECTED] = "the system does not let the program change its code",
        [HL_MODULE_IS_UNREADABLE] = "its file or the plan of its probes could not be read",
    };
    if (module)
        hl_catalog_refuse(events->catalog, module, reasons[state]);
    hl_warn(events->recording->context->sink, "module-unprobed", "%s got no probes, as %s",
            module ? module->module->name : "a part of the program", reasons[state]);
}

static void take_module(HlTraceEvents *events, Process *process, const HlModuleEvent *event)
{
    HlCatalogModule *module = hl_catalog_module(events->catalog, event->id);
    if (event->state != HL_MODULE_READY && event->state < HL_MODULE_UNLOADED)
        note_failure(events, module, event->state);
    if (!module)
        return;
    GArray *modules = process->shadow.modules;
    HlRange code = hl_elf_module_file(module->module)->code;
    HlLoadedModule loaded = {{code.start + event->bias, code.end + event->bias}, event->bias, module};
    for (guint i = modules->len; i-- > 0;) {
        HlRange other = hl_at(modules, HlLoadedModule, i)->code;
        if (other.start < loaded.code.end && loaded.code.start < other.end) {
            g_array_remove_index(modules, i);
            hl_contexts_forget_addresses(events->tally.contexts);
        }
    }
    if (event->state != HL_MODULE_UNLOADED)
        g_array_insert_val(modules, hl_array_rank(modules, loaded.code.start), loaded);
}

static gint64 smoothed(gint64 cost, guint64 measured)
{
    gint64 fresh = (gint64)MIN(measured, MOST_HIT_COST);
    return cost == 0 ? fresh : cost + (MIN(fresh, 2 * cost) - cost) / COST_SMOOTHING;
}

static void take_cost(HlTraceEvents *events, HlShadowStack *stack, const HlProbeCostEvent *event)
{
    stack->timed_cost = smoothed(stack->timed_cost, event->timed);
    stack->counted_cost = smoothed(stack->counted_cost, event->counted);
    events->cost_sum += (double)stack->timed_cost;
    events->cost_count++;
}

static void end_thread(Process *process, HlShadowStack *stack, HlAgentHeader header)
{
    hl_shadow_clear(stack, header.time, FALSE);
    g_hash_table_remove(process->threads, GUINT_TO_POINTER(header.thread));
    process->last_thread = NULL;
}

static void take_other_event(HlTraceEvents *events, HlAgentProcess *known, HlShadowStack *stack,
                             HlAgentHeader header, const guint64 *words)
{
    Process *process = known->data;
    union {
        HlThreadEvent thread;
        HlModuleEvent module;
        HlPauseEvent pause;
        HlProbeCostEvent cost;
    } payload;
    /* The arena has room for this after its last event. */
    memcpy(&payload, words, sizeof payload);
    switch (header.kind) {
    case HL_AGENT_THREAD:
        name_thread(events, known, stack, header.thread, &payload.thread);
        break;
    case HL_AGENT_THREAD_END:
        give_root(events, known, stack, header.thread);
        end_thread(process, stack, header);
        break;
    case HL_AGENT_MODULE:
        take_module(events, process, &payload.module);
        break;
    case HL_AGENT_PAUSE:
        hl_shadow_pause(stack, header.time, payload.pause.ticks);
        break;
    case HL_AGENT_PROBE_COST:
        take_cost(events, stack, &payload.cost);
        break;
    case HL_AGENT_EXIT:
        process->exit_time = header.time;
        break;
    default:
        break;
    }
}

static void take_hits(HlTraceEvents *events, const HlAgentProcess *known, HlShadowStack *stack, guint32 id,
                      HlEventRun *run)
{
    give_root(events, known, stack, id);
    hl_shadow_take_hits(stack, run, id, events->catalog);
}

void hl_trace_events_take(gpointer data, HlAgentProcess *known, HlEventRun *run)
{
    HlTraceEvents *events = data;
    for (HlAgentHeader header; hl_event_run_peek(run, &header);) {
        const Process *process = known->data;
        gboolean is_last = process && process->last_thread && process->last_thread_id == header.thread;
        HlShadowStack *stack = is_last ? process->last_thread : find_thread(events, known, header.thread);
        if (header.kind != HL_AGENT_HIT)
            take_other_event(events, known, stack, header, hl_event_run_take(run, header));
        else
            take_hits(events, known, stack, header.thread, run);
    }
}

/* A process that was killed has run until it was found to have ended. One that went on as another program has
 * run until its last event. */
static guint64 end_time_of(const HlTraceEvents *events, const HlAgentProcess *known)
{
    const Process *process = known->data;
    if (!process->exit_time && !known->was_replaced)
        return events->tally.contexts->clock->last_ticks;
    guint64 time = process->exit_time;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, process->threads);
    for (gpointer stack; g_hash_table_iter_next(&iterator, NULL, &stack);)
        time = MAX(time, ((const HlShadowStack *)stack)->time);
    return time;
}

void hl_trace_events_end(gpointer data, HlAgentProcess *known)
{
    HlTraceEvents *events = data;
    g_autofree Process *process = known->data;
    if (!process)
        return;
    guint64 time = end_time_of(events, known);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, process->threads);
    for (gpointer id, stack; g_hash_table_iter_next(&iterator, &id, &stack);) {
        give_root(events, known, stack, GPOINTER_TO_UINT(id));
        hl_shadow_clear(stack, time, !process->exit_time);
    }
    g_hash_table_unref(process->threads);
    hl_shadow_process_clear(&process->shadow);
    g_free(process->name);
}

double hl_trace_events_probe_cost(const HlTraceEvents *events)
{
    if (events->cost_count == 0)
        return 0;
    guint64 parts = (guint64)(2 * events->cost_sum / (double)events->cost_count);
    return (double)hl_agent_clock_duration(events->tally.contexts->clock, parts) / HL_TICK_PARTS;
}
