/* Follows the heap of each process from its start to its end, and reports the ledger. */
#include "record/heap/collector.h"

#include "base/units.h"
#include "record/agent/preload.h"
#include "record/heap/leaks.h"
#include "record/heap/program.h"
#include "record/heap/verdicts.h"
#include "record/jits.h"

/* Totals are written whole, so with many stacks they are written more rarely. */
#define REPORT_INTERVAL (500 * HL_NS_PER_MS)
#define REPORT_INTERVAL_PER_STACK 20000
#define FEW_STACKS 10000

#define LOOK_INTERVAL (50 * HL_NS_PER_MS)

struct HlHeapCollector {
    HlHeapOptions options;
    guint flags;
    HlRecording *recording;
    HlAgents *agents;
    HlAllocators *allocators;
    GPtrArray *heaps; /* HlProcessHeap, of the processes that run */
    HlLedger *ledger;
    guint64 last_report;
    guint64 next_look; /* at resident memory */
};

HlHeapCollector *hl_heap_collector_new(HlHeapOptions options)
{
    HlHeapCollector *collector = g_new0(HlHeapCollector, 1);
    collector->options = options;
    collector->heaps = g_ptr_array_new_with_free_func((GDestroyNotify)hl_process_heap_free);
    return collector;
}

void hl_heap_collector_free(HlHeapCollector *collector)
{
    g_clear_pointer(&collector->agents, hl_agents_free);
    g_clear_pointer(&collector->allocators, hl_allocators_free);
    g_clear_pointer(&collector->ledger, hl_ledger_free);
    g_ptr_array_unref(collector->heaps);
    g_free(collector);
}

static gboolean is_of_loader(const HlBlock *block, gconstpointer data)
{
    const HlHeapCollector *collector = data;
    const HlProfile *profile = collector->recording->profile;
    guint32 module = hl_profile_stack_location(profile, hl_ledger_stack_of(collector->ledger, block))->module;
    return module != HL_NO_ID &&
           g_str_has_prefix(((const HlModule *)profile->modules->pdata[module])->name, "ld-linux");
}

/* The process waits meanwhile. */
static void take_exit(HlHeapCollector *collector, HlProcessHeap *heap, const HlRootsEvent *roots)
{
    if (heap->has_exited)
        return;
    heap->has_exited = TRUE;
    hl_residence_look(&heap->residence, heap->pid, &heap->seen);
    if (collector->options.measures_unused)
        hl_process_heap_measure_unused(heap);
    HlLeakSearch search = {heap->pid, &heap->blocks, heap->seen.own_memory, *roots, is_of_loader, collector};
    if (!collector->options.sample_period && !collector->recording->has_windows)
        heap->was_searched = heap->seen.live == 0 || hl_search_for_leaks(&search);
}

static void take_events(gpointer data, HlAgentProcess *process, const HlAgentReport *reports, guint count)
{
    HlHeapCollector *collector = data;
    if (!process->data) {
        process->data = hl_process_heap_new(collector->ledger, process->pid);
        g_ptr_array_add(collector->heaps, process->data);
    }
    for (guint i = 0; (i += hl_process_heap_take(process->data, reports + i, count - i)) < count; i++)
        take_exit(collector, process->data, &reports[i].payload.roots);
}

static HlBlockFate fate_of_blocks(HlHeapCollector *collector, const HlAgentProcess *process,
                                  gboolean is_subject)
{
    const HlProcessHeap *heap = process->data;
    gboolean is_cut_short = !process->has_ended && !collector->recording->subject->was_stopped;
    if (process->was_replaced || is_cut_short)
        return HL_BLOCK_DROPPED;
    if (!is_subject && !heap->has_exited)
        return HL_BLOCK_STOPPED;
    if (!heap->was_searched)
        collector->flags |= HL_HEAP_UNREACHABLE_UNKNOWN;
    return HL_BLOCK_LEAKED;
}

static void end_process(gpointer data, HlAgentProcess *process)
{
    HlHeapCollector *collector = data;
    const HlSubject *subject = collector->recording->subject;
    HlProcessHeap *heap = process->data;
    gboolean is_subject = process->pid == (guint32)subject->pid && !process->was_replaced;
    if (is_subject)
        hl_ledger_stop_timeline(collector->ledger);
    if (is_subject && !subject->signal && !subject->was_stopped && !(heap && heap->has_exited))
        hl_warn(collector->recording->context->sink, "end-unseen",
                "the program's exit was not seen: it may have turned into a process that cannot be watched\n"
                "this happens if it calls daemon(), executes a static program, or clears LD_PRELOAD; keep it "
                "in the foreground, or name the program that it executes");
    if (!heap)
        return;
    collector->flags |= hl_judge_process(heap, is_subject, collector->allocators, collector->recording);
    hl_process_heap_end(heap, fate_of_blocks(collector, process, is_subject));
    g_ptr_array_remove_fast(collector->heaps, heap);
}

static HlModuleAnswer plan_probes(gpointer data, int fd, const HlModuleQuestion *question, int *plan_fd)
{
    return hl_allocators_plan(((HlHeapCollector *)data)->allocators, fd, question, plan_fd);
}

static gboolean prepare(gpointer state, HlRecording *recording, const HlProgram *program, GStrv *environment,
                        GError **error)
{
    static const HlAgentListener listener = {"libhotloupe-heap.so", take_events, end_process,
                                             .plan_probes = plan_probes, .wants_resident_size = TRUE};
    HlHeapCollector *collector = state;
    collector->recording = recording;
    collector->ledger = hl_ledger_new(recording->profile, collector->options.sample_period);
    collector->allocators = hl_allocators_new(recording->context);
    if (hl_warn_of_unwatchable_program(program->path, recording->context->sink))
        collector->flags |= HL_HEAP_IS_BLIND;
    if (!collector->options.is_only_native)
        hl_warn_of_unseen_managed_heap(program, recording->context->sink);
    HlAgentPlan plan = {.fills_blocks = collector->options.measures_unused,
                        .sample_period = collector->options.sample_period};
    collector->agents = hl_agents_new(&listener, collector, plan, environment, recording, error);
    return collector->agents != NULL;
}

/* A sample of the blocks shows neither what follows what, nor what points to what. */
static gboolean measures(const HlHeapOptions *options, HlHeapMetric metric)
{
    switch (metric) {
    case HL_HEAP_UNUSED:
        return options->measures_unused;
    case HL_HEAP_REALLOCS:
    case HL_HEAP_COPIED:
    case HL_HEAP_SHORT_LIVED:
    case HL_HEAP_UNREACHABLE:
    case HL_HEAP_INDIRECT:
        return !options->sample_period;
    default:
        return TRUE;
    }
}

static gboolean attach(gpointer state, HlRecording *recording, GError **error)
{
    const HlHeapOptions *options = &((const HlHeapCollector *)state)->options;
    for (guint i = 0; recording->has_windows && i < HL_HEAP_WINDOW_METRICS; i++)
        hl_profile_add_metric(recording->profile,
                              hl_heap_sampled(hl_heap_window_metrics[i], options->sample_period));
    for (guint i = 0; !recording->has_windows && i < HL_HEAP_METRICS; i++)
        if (measures(options, i))
            hl_profile_add_metric(
                recording->profile,
                hl_heap_sampled(hl_heap_metrics[i], i == HL_HEAP_MAPPED ? 0 : options->sample_period));
    return TRUE;
}

static void drain(gpointer state, HlRecording *recording)
{
    HlHeapCollector *collector = state;
    guint64 time = recording->profile->run.duration;
    guint64 resident = hl_agents_drain(collector->agents);
    if (resident) {
        hl_ledger_set_time(collector->ledger, time);
        hl_ledger_note_resident(collector->ledger, resident);
    }
    if (time < collector->next_look)
        return;
    collector->next_look = time + LOOK_INTERVAL;
    for (guint i = 0; i < collector->heaps->len; i++) {
        HlProcessHeap *heap = collector->heaps->pdata[i];
        hl_residence_look(&heap->residence, heap->pid, &heap->seen);
    }
}

static void finish(HlHeapCollector *collector, HlRecording *recording)
{
    hl_agents_finish_with_children(collector->agents,
                                   "its figures end here, and its blocks do not count as leaked");
    guint64 lost = hl_agents_take_lost(collector->agents);
    if (lost)
        hl_warn(recording->context->sink, "lost-events",
                "%s event%s could not be recorded, so the figures are off by as many\nthis happens when a "
                "signal handler allocates while another allocation is being recorded",
                hl_format_count((double)lost).text, hl_plural(lost));
    if (hl_agents_count(collector->agents) == 0 && !(collector->flags & HL_HEAP_IS_BLIND)) {
        collector->flags |= HL_HEAP_IS_BLIND;
        hl_warn(recording->context->sink, "not-watched",
                "the program did not load hotloupe's library, so only its resident memory was "
                "seen\n" HL_CANNOT_PRELOAD);
    }
}

static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    HlHeapCollector *collector = state;
    HlProfile *profile = recording->profile;
    if (is_last)
        finish(collector, recording);
    if (recording->has_windows) {
        hl_ledger_report_window(collector->ledger, profile);
        return TRUE;
    }
    /* New code is handed over early, so that its debug info is read while the program runs. */
    gboolean is_early = profile->run.duration < REPORT_INTERVAL && profile->stacks->len < FEW_STACKS;
    guint64 interval = MAX(REPORT_INTERVAL, (guint64)profile->stacks->len * REPORT_INTERVAL_PER_STACK);
    if (!is_last && !is_early && profile->run.duration < collector->last_report + interval)
        return FALSE;
    collector->last_report = profile->run.duration;
    gboolean was_stopped = !is_last || recording->subject->was_stopped || recording->subject->signal;
    guint flags = collector->flags | (was_stopped ? HL_HEAP_WAS_STOPPED : 0);
    if (!is_last || flags & HL_HEAP_IS_BLIND)
        flags |= HL_HEAP_UNREACHABLE_UNKNOWN;
    /* No stack is looked up any more, and the recording is read back while the collector still exists. */
    if (is_last)
        hl_stack_index_clear(&profile->stack_index);
    hl_ledger_report(collector->ledger, profile, flags);
    if (is_last)
        g_clear_pointer(&collector->ledger, hl_ledger_free);
    return TRUE;
}

static void start_window(gpointer state)
{
    HlHeapCollector *collector = state;
    hl_agents_forget_stacks(collector->agents);
    hl_ledger_start_window(collector->ledger, collector->recording->profile);
}

const HlCollector hl_heap_collector = {"heap", HL_SAMPLES_REPLACE, prepare, attach, drain,
                                       flush,  start_window};
