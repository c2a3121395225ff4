/* Each .NET process of the run writes its events to a file of its own, and all of those are in one folder. */
#include "record/managed/collector.h"

#include "base/units.h"
#include "profile/managed.h"
#include "record/managed/allocations.h"
#include "record/managed/collections.h"
#include "target/dotnet/runtimes.h"

#include <signal.h>

/* GC, and AllocationSampling. */
#define KEYWORDS G_GUINT64_CONSTANT(0x80000000001)

/* Totals are written whole. */
#define REPORT_INTERVAL (500 * HL_NS_PER_MS)

typedef struct {
    guint32 pid;
    HlNettrace *trace;
    HlNettraceState state;
    HlManagedAllocations *allocations;
    HlCollectionLog *collections;
} Process;

struct HlManagedCollector {
    GHashTable *processes; /* by id */
    guint64 next_report;
};

static void free_process(gpointer data)
{
    Process *process = data;
    hl_nettrace_free(process->trace);
    hl_managed_allocations_free(process->allocations);
    hl_collection_log_free(process->collections);
    g_free(process);
}

HlManagedCollector *hl_managed_collector_new(void)
{
    HlManagedCollector *collector = g_new0(HlManagedCollector, 1);
    collector->processes = g_hash_table_new_full(NULL, NULL, NULL, free_process);
    return collector;
}

void hl_managed_collector_free(HlManagedCollector *collector)
{
    g_hash_table_unref(collector->processes);
    g_free(collector);
}

static gboolean prepare(gpointer state, HlRecording *recording, const HlProgram *program, GStrv *environment,
                        GError **error)
{
    if (!recording->events_folder)
        return hl_fail(error, HL_ERROR_FAILED,
                       "the managed heap cannot be recorded without .NET's events\nunset "
                       "DOTNET_EnableEventPipe, and make sure that TMPDIR can be written to");
    *environment = hl_dotnet_log_events(*environment, recording->events_folder, KEYWORDS);
    return TRUE;
}

static gboolean attach(gpointer state, HlRecording *recording, GError **error)
{
    const HlMetric metrics[] = {hl_heap_metrics[HL_HEAP_BYTES], hl_heap_metrics[HL_HEAP_ALLOCATIONS],
                                hl_large_objects_metric};
    for (guint i = 0; i < G_N_ELEMENTS(metrics); i++)
        hl_profile_add_metric(recording->profile, hl_heap_sampled(metrics[i], HL_MANAGED_SAMPLE_PERIOD));
    return TRUE;
}

static void take_event(gpointer data, const HlClrEvent *event)
{
    Process *process = data;
    hl_managed_allocations_take(process->allocations, event);
    hl_collection_log_take(process->collections, event);
}

static void add_process(HlManagedCollector *collector, HlRecording *recording, guint32 pid)
{
    g_autofree char *events = hl_nettrace_path(recording->events_folder, pid);
    g_autofree char *code = g_strdup_printf("%s/jit-%u.dump", recording->events_folder, pid);
    /* The runtime makes the log of its code second. */
    if (!g_file_test(code, G_FILE_TEST_EXISTS))
        return;
    hl_machine_exec(recording->machine, pid, "dotnet");
    hl_machine_follow_jitdump(recording->machine, pid, code);
    Process *process = g_new(Process, 1);
    *process = (Process){pid, hl_nettrace_new(events, take_event, process),
                         .allocations = hl_managed_allocations_new(recording->machine, pid),
                         .collections = hl_collection_log_new()};
    g_hash_table_insert(collector->processes, GUINT_TO_POINTER(pid), process);
}

static void drain(gpointer state, HlRecording *recording)
{
    HlManagedCollector *collector = state;
    g_autoptr(GDir) folder = g_dir_open(recording->events_folder, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        guint32 pid = hl_nettrace_process(name);
        if (pid && !g_hash_table_contains(collector->processes, GUINT_TO_POINTER(pid)))
            add_process(collector, recording, pid);
    }
    g_autoptr(GList) processes = g_hash_table_get_values(collector->processes);
    for (GList *each = processes; each; each = each->next) {
        Process *process = each->data;
        process->state = hl_nettrace_read(process->trace);
    }
}

static void warn_of_gaps(const Process *process, const HlRecording *recording)
{
    HlSink *sink = recording->context->sink;
    guint64 lost = hl_nettrace_lost(process->trace);
    if (lost > 0)
        hl_warn(sink, "lost-events", ".NET dropped %s event%s, so the figures are too low",
                hl_format_count((double)lost).text, hl_plural(lost));
    if (hl_managed_allocations_may_be_biased(process->allocations))
        hl_warn(
            sink, "regular-samples",
            "this runtime samples at regular steps: the total is right, but a loop that allocates the same "
            "objects in turn can hide some of its sites\n.NET 10 samples at random, and has no such bias");
    if (process->state == HL_NETTRACE_DAMAGED)
        hl_warn(sink, "lost-events", "the events of process %u cannot be read to their end", process->pid);
    if (process->state != HL_NETTRACE_GROWING || recording->subject->was_stopped)
        return;
    if (kill((pid_t)process->pid, 0) == 0)
        hl_warn(
            sink, "still-running",
            "process %u is still running, and its figures end here\nmake the program wait for its children",
            process->pid);
    else
        hl_warn(sink, "end-unseen",
                "process %u crashed or was killed, so what it allocated in its last 0.1 s is missing",
                process->pid);
}

static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    HlManagedCollector *collector = state;
    HlProfile *profile = recording->profile;
    if (!is_last && profile->run.duration < collector->next_report)
        return FALSE;
    collector->next_report = profile->run.duration + REPORT_INTERVAL;
    g_clear_pointer(&profile->heap, hl_heap_free);
    profile->heap = hl_heap_new();
    profile->heap->flags = HL_HEAP_IS_MANAGED;
    profile->run.samples = 0;
    g_autoptr(GList) processes = g_hash_table_get_values(collector->processes);
    for (GList *each = processes; each; each = each->next) {
        const Process *process = each->data;
        hl_managed_allocations_report(process->allocations, profile);
        hl_collection_log_report(process->collections, is_last, profile->heap);
        if (is_last)
            warn_of_gaps(process, recording);
    }
    if (is_last && !processes) {
        profile->heap->flags |= HL_HEAP_IS_BLIND;
        hl_warn(recording->context->sink, "not-watched",
                "the runtime wrote no events, so the managed heap was not seen\nit must be .NET 6 or later, "
                "and DOTNET_EnableDiagnostics must not be 0");
    }
    return TRUE;
}

const HlCollector hl_managed_collector = {"heap", HL_SAMPLES_REPLACE,  prepare, attach, drain,
                                          flush,  .follows_jits = TRUE};
