/* Plans what it can before the program starts, answers its agents, and reports. */
#include "record/trace/collector.h"

#include "base/units.h"
#include "module/elf/elf.h"
#include "module/origin.h"
#include "record/agent/preload.h"
#include "record/jits.h"
#include "record/trace/events.h"
#include "record/trace/program.h"

#include <fcntl.h>
#include <unistd.h>

/* Totals are written whole, so with many contexts they are written more rarely. */
#define REPORT_INTERVAL HL_NS_PER_SECOND
#define REPORT_INTERVAL_PER_CONTEXT 50000

struct HlTraceCollector {
    HlTraceEvents events; /* first, as the listener's functions take it */
    const HlTraceOptions *options;
    HlCatalog *catalog;
    HlAgents *agents;
    guint64 next_report;
};

HlTraceCollector *hl_trace_collector_new(const HlTraceOptions *options)
{
    HlTraceCollector *collector = g_new0(HlTraceCollector, 1);
    collector->options = options;
    collector->next_report = REPORT_INTERVAL;
    return collector;
}

void hl_trace_collector_free(HlTraceCollector *collector)
{
    g_clear_pointer(&collector->agents, hl_agents_free);
    hl_trace_events_clear(&collector->events);
    g_clear_pointer(&collector->catalog, hl_catalog_free);
    g_free(collector);
}

static HlCatalogModule *open_path(HlCatalog *catalog, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    HlCatalogModule *module = hl_catalog_open(catalog, fd, NULL);
    close(fd);
    return module;
}

static gboolean has_chosen_nothing(const HlTraceCollector *collector, HlModule *executable, GError **error)
{
    if (collector->catalog->functions->len > 0)
        return FALSE;
    const char *advice = hl_module_debug_advice(executable);
    hl_fail(error, HL_ERROR_FAILED, "%s has no function of yours to trace\n%s", executable->name,
            advice ? advice : "name functions with --function, or trace all functions with --all");
    return TRUE;
}

/* What is planned here does not count as the program's time. */
static gboolean plan_ahead(HlTraceCollector *collector, const HlProgram *program, GError **error)
{
    HlCatalog *catalog = collector->catalog;
    HlCatalogModule *executable = open_path(catalog, program->path);
    const HlElfFile *file = executable ? hl_elf_module_file(executable->module) : NULL;
    if (!hl_check_traceable(file, program->path, error))
        return FALSE;
    if (!executable)
        return TRUE;
    g_auto(GStrv) libraries = hl_list_libraries(file, program);
    for (char **path = libraries; *path; path++)
        open_path(catalog, *path);
    g_autoptr(GPtrArray) modules = g_ptr_array_new();
    for (guint32 id = 1; id <= catalog->modules->len; id++)
        g_ptr_array_add(modules, hl_catalog_module(catalog, id)->module);
    hl_choice_settle(catalog->choice, modules);
    for (guint32 id = 1; id <= catalog->modules->len; id++)
        hl_catalog_select(catalog, hl_catalog_module(catalog, id), id == executable->id);
    if (!hl_may_load_more_code(file) && (!hl_choice_check(catalog->choice, executable->module, error) ||
                                         has_chosen_nothing(collector, executable->module, error)))
        return FALSE;
    for (guint32 id = 1; id <= catalog->modules->len; id++)
        hl_catalog_plan(catalog, hl_catalog_module(catalog, id), 0);
    return TRUE;
}

static HlModuleAnswer plan_probes(gpointer data, int fd, const HlModuleQuestion *question, int *plan_fd)
{
    HlTraceCollector *collector = data;
    HlCatalog *catalog = collector->catalog;
    HlCatalogModule *module = hl_catalog_open(catalog, fd, NULL);
    if (!module ||
        hl_dynamic_section_address(hl_elf_module_file(module->module)) != question->dynamic_section)
        return (HlModuleAnswer){0};
    if (!question->loader_hook)
        hl_catalog_select(catalog, module, FALSE);
    hl_catalog_plan(catalog, module, question->loader_hook);
    *plan_fd = module->plan.fd;
    return (HlModuleAnswer){module->id, module->plan.size};
}

static gboolean prepare(gpointer state, HlRecording *recording, const HlProgram *program, GStrv *environment,
                        GError **error)
{
    static const HlAgentListener listener = {"libhotloupe-trace.so", .end = hl_trace_events_end,
                                             .take_raw = hl_trace_events_take, .plan_probes = plan_probes};
    HlTraceCollector *collector = state;
    collector->catalog = hl_catalog_new(collector->options, recording->context);
    hl_trace_events_init(&collector->events, recording, collector->catalog);
    hl_warn_of_unseen_jit(program, "trace", recording->context->sink);
    if (!plan_ahead(collector, program, error))
        return FALSE;
    collector->agents = hl_agents_new(&listener, collector, (HlAgentPlan){0}, environment, recording, error);
    if (!collector->agents)
        return FALSE;
    collector->events.tally.contexts =
        hl_contexts_new(recording->profile, hl_agents_clock(collector->agents));
    return TRUE;
}

static gboolean attach(gpointer state, HlRecording *recording, GError **error)
{
    for (guint i = 0; i < HL_TRACE_METRICS; i++)
        hl_profile_add_metric(recording->profile, hl_trace_metrics[i]);
    recording->profile->run.has_times = TRUE;
    return TRUE;
}

static void drain(gpointer state, HlRecording *recording)
{
    hl_agents_drain(((HlTraceCollector *)state)->agents);
}

/* The first of all, if every one is the system's. */
static const HlModule *first_own_module(const HlCatalog *catalog)
{
    for (guint32 id = 1; id <= catalog->modules->len; id++)
        if (!hl_is_system_module(hl_catalog_module(catalog, id)->module->path))
            return hl_catalog_module(catalog, id)->module;
    return catalog->modules->len > 0 ? hl_catalog_module(catalog, 1)->module : NULL;
}

/* The writer's thread may be reading the catalog's modules, so suggestions come from one that is opened anew.
 */
static void warn_of_unmatched_pattern(const HlTraceCollector *collector, const HlRecording *recording)
{
    const HlCatalog *catalog = collector->catalog;
    if (hl_choice_check(catalog->choice, NULL, NULL))
        return;
    const HlModule *nearest = first_own_module(catalog);
    g_autoptr(HlModule) module = nearest ? hl_elf_module_open(nearest->path, recording->context, NULL) : NULL;
    g_autoptr(GError) error = NULL;
    hl_choice_check(catalog->choice, module, &error);
    hl_warn(recording->context->sink, "function-unmatched", "%s", error->message);
}

static void warn_of_gaps(const HlTraceCollector *collector, const HlRecording *recording)
{
    HlSink *sink = recording->context->sink;
    guint64 lost = hl_agents_take_lost(collector->agents);
    if (lost)
        hl_warn(sink, "lost-events", "%s event%s could not be recorded, so the counts may be too low",
                hl_format_count((double)lost).text, hl_plural(lost));
    if (collector->events.tally.contexts->is_full)
        hl_warn(sink, "many-contexts",
                "functions were called along more than %s different paths, and later paths are shown under "
                "[truncated]\ncalls and self times are complete, but the total times of callers are too low; "
                "trace fewer functions with --function",
                hl_format_count(HL_MOST_CONTEXTS).text);
    if (hl_agents_count(collector->agents) == 0)
        hl_warn(sink, "not-watched",
                "the program did not load hotloupe's library, so no call was seen\n" HL_CANNOT_PRELOAD);
    else if (hl_choice_is_by_name(collector->catalog->choice))
        warn_of_unmatched_pattern(collector, recording);
    else if (collector->catalog->functions->len == 0)
        hl_warn(sink, "not-watched",
                "the program ran no code of yours that has symbols, so nothing was traced\n"
                "build it with -g, name functions with --function, or trace all functions with --all");
}

static void convert_ticks(GArray *calls, const HlAgentClock *clock)
{
    for (guint i = 0; i < calls->len; i++) {
        HlCall *call = hl_at(calls, HlCall, i);
        guint64 end = hl_agent_clock_convert(clock, call->start + call->extent);
        call->start = hl_agent_clock_convert(clock, call->start);
        call->extent = end - call->start;
    }
}

static void report(HlTraceCollector *collector, HlProfile *profile)
{
    const HlCallTally *tally = &collector->events.tally;
    hl_profile_drop_samples(profile);
    profile->run.samples = hl_contexts_report(tally->contexts);
    g_clear_pointer(&profile->trace, hl_trace_free);
    HlTrace *trace = profile->trace = hl_trace_new();
    trace->probe_cost = hl_trace_events_probe_cost(&collector->events);
    trace->kept_from = tally->longest.floor - MIN(1, tally->longest.floor);
    trace->is_rebuilt = collector->options->is_rebuilt;
    g_array_append_vals(trace->calls, tally->longest.calls, tally->longest.count);
    hl_catalog_report(collector->catalog, trace);
    hl_trace_tidy_calls(trace);
    convert_ticks(trace->calls, tally->contexts->clock);
}

static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    HlTraceCollector *collector = state;
    HlProfile *profile = recording->profile;
    if (!is_last && profile->run.duration < collector->next_report)
        return FALSE;
    if (is_last) {
        hl_agents_finish_with_children(collector->agents, "its figures end here");
        warn_of_gaps(collector, recording);
    }
    guint64 contexts = collector->events.tally.contexts->all->len;
    collector->next_report =
        profile->run.duration + MAX(REPORT_INTERVAL, contexts * REPORT_INTERVAL_PER_CONTEXT);
    report(collector, profile);
    return TRUE;
}

const HlCollector hl_trace_collector = {"trace", HL_SAMPLES_REPLACE, prepare, attach, drain, flush};
