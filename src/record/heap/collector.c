/* Matches each free with its block, process by process, and keeps the ledger. */
#include "record/heap/collector.h"

#include "base/files.h"
#include "base/units.h"
#include "record/agent/agents.h"
#include "record/agent/preload.h"
#include "record/heap/allocator.h"
#include "record/heap/ledger.h"

#include <sys/uio.h>

/* Totals are written whole, so with many stacks they are written more rarely. */
#define REPORT_INTERVAL (500 * HL_NS_PER_MS)
#define REPORT_INTERVAL_PER_STACK 20000
#define FEW_STACKS 10000

#define FEW_BLOCKS 8192
#define CHUNK_SIZE 16384

/* A forked child starts with none: what it inherits stays its parent's. */
typedef struct {
    HlBlocks blocks;
    HlBlock resizing[HL_AGENT_WALKERS];
    gboolean has_exited;
} ProcessHeap;

struct HlHeapCollector {
    gboolean measures_unused;
    guint flags;
    HlRecording *recording;
    HlAgents *agents;
    gboolean has_survivor; /* a process that sent events has outlived the program */
    HlLedger *ledger;
    GHashTable *inspected; /* paths of programs */
    guint64 next_report;
};

HlHeapCollector *hl_heap_collector_new(gboolean measures_unused)
{
    HlHeapCollector *collector = g_new0(HlHeapCollector, 1);
    collector->measures_unused = measures_unused;
    collector->inspected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return collector;
}

void hl_heap_collector_free(HlHeapCollector *collector)
{
    g_clear_pointer(&collector->agents, hl_agents_free);
    g_clear_pointer(&collector->ledger, hl_ledger_free);
    g_hash_table_unref(collector->inspected);
    g_free(collector);
}

static void set_written(HlBlock *block, guint64 written)
{
    block->unused = block->size <= HL_LARGEST_FILLED ? (guint32)(block->size - MIN(written, block->size)) : 0;
}

static void measure_in_process(guint32 pid, HlBlock *block)
{
    guint8 chunk[CHUNK_SIZE];
    guint64 end = block->size;
    for (guint64 written = 0; end > 0 && written == 0;) {
        gsize size = MIN(end, sizeof chunk);
        struct iovec theirs = {(void *)(block->address + end - size), size};
        if (process_vm_readv((pid_t)pid, &(struct iovec){chunk, size}, 1, &theirs, 1, 0) != (gssize)size)
            return;
        written = hl_written_length(chunk, size);
        end -= size - written;
    }
    set_written(block, end);
}

/* A block that is already there was freed unseen. */
static HlBlock *place_block(HlLedger *ledger, ProcessHeap *heap, guint64 address)
{
    HlBlock *stale = hl_blocks_take(&heap->blocks, address);
    if (stale)
        hl_ledger_release(ledger, stale, HL_BLOCK_DROPPED);
    return hl_blocks_add(&heap->blocks, address);
}

/* Takes a block that is being resized out of the table, as its address may be given out again. */
static HlBlock *park(ProcessHeap *heap, const HlBeginResizeEvent *event)
{
    HlBlock *parked = &heap->resizing[event->walker % HL_AGENT_WALKERS];
    if (parked->address)
        return parked;
    const HlBlock *block = hl_blocks_take(&heap->blocks, event->old_address);
    *parked = block ? *block : (HlBlock){0};
    return parked;
}

static void resize(HlLedger *ledger, ProcessHeap *heap, const HlResizeEvent *event, guint32 stack)
{
    HlBlock *old = park(heap, &event->begin);
    if (event->address) {
        set_written(old, event->old_written);
        hl_ledger_allocate(ledger, place_block(ledger, heap, event->address), stack, event->size, old);
    } else if (old->address) {
        HlBlock *same = place_block(ledger, heap, old->address);
        old->next = same->next;
        *same = *old;
    }
    old->address = 0;
}

static void take_event(HlHeapCollector *collector, HlAgentProcess *process, const HlAgentReport *report)
{
    HlLedger *ledger = collector->ledger;
    ProcessHeap *heap = process->data;
    const HlAgentPayload *payload = &report->payload;
    HlBlock *block;
    hl_ledger_set_time(ledger, report->time);
    switch (report->kind) {
    case HL_AGENT_ALLOCATE:
        block = place_block(ledger, heap, payload->allocate.address);
        hl_ledger_allocate(ledger, block, report->stack, payload->allocate.size, NULL);
        break;
    case HL_AGENT_FREE:
        if ((block = hl_blocks_take(&heap->blocks, payload->free.address))) {
            set_written(block, payload->free.written);
            hl_ledger_release(ledger, block, HL_BLOCK_FREED);
        }
        break;
    case HL_AGENT_BEGIN_RESIZE:
        park(heap, &payload->begin_resize);
        break;
    case HL_AGENT_RESIZE:
        resize(ledger, heap, &payload->resize, report->stack);
        break;
    case HL_AGENT_MAP_MEMORY:
        hl_ledger_map_memory(ledger, report->stack, payload->map_memory.size);
        break;
    case HL_AGENT_EXIT:
        heap->has_exited = TRUE;
        for (gsize i = 0; collector->measures_unused && i < heap->blocks.used; i++)
            if (heap->blocks.slots[i].is_live && hl_ledger_was_live_at_peak(ledger, &heap->blocks.slots[i]))
                measure_in_process(process->pid, &heap->blocks.slots[i]);
        break;
    default:
        break;
    }
}

/* The chain of the block that an event is most likely about. It is only prefetched, so any will do. */
static const guint32 *likely_chain(const ProcessHeap *heap, const HlAgentReport *report)
{
    const HlAgentPayload *payload = &report->payload;
    return hl_blocks_chain(&heap->blocks,
                           report->kind == HL_AGENT_FREE ? payload->free.address : payload->allocate.address);
}

/* Waiting for memory is most of the cost of a large table, so a batch's waits are made to overlap. */
static void take_events(gpointer data, HlAgentProcess *process, const HlAgentReport *reports, guint count)
{
    ProcessHeap *heap = process->data ? process->data : (process->data = g_new0(ProcessHeap, 1));
    for (guint i = 0; heap->blocks.used > FEW_BLOCKS && i < count; i++)
        __builtin_prefetch(likely_chain(heap, &reports[i]));
    for (guint i = 0; heap->blocks.used > FEW_BLOCKS && i < count; i++)
        __builtin_prefetch(&heap->blocks.slots[*likely_chain(heap, &reports[i])]);
    for (guint i = 0; i < count; i++)
        take_event(data, process, &reports[i]);
}

static void end_process(gpointer data, HlAgentProcess *process)
{
    HlHeapCollector *collector = data;
    const HlSubject *subject = collector->recording->subject;
    g_autofree ProcessHeap *heap = process->data;
    gboolean is_subject = process->pid == (guint32)subject->pid && !process->was_replaced;
    if (is_subject)
        hl_ledger_stop_timeline(collector->ledger);
    if (is_subject && !subject->signal && !subject->was_stopped && !(heap && heap->has_exited))
        hl_warn(
            collector->recording->context->sink, "end-unseen",
            "the program's exit was not seen: it may have gone on as one that cannot be watched\nthat is so "
            "after daemon(), after exec of a static program, or with LD_PRELOAD cleared; keep it in the "
            "foreground, or name that program directly");
    if (!heap)
        return;
    gboolean is_cut_short = !process->has_ended && !subject->was_stopped;
    if (is_cut_short)
        collector->has_survivor = TRUE;
    HlBlockFate fate = process->was_replaced || is_cut_short ? HL_BLOCK_DROPPED : HL_BLOCK_LEAKED;
    for (gsize i = 0; i < heap->blocks.used; i++)
        if (heap->blocks.slots[i].is_live)
            hl_ledger_release(collector->ledger, &heap->blocks.slots[i], fate);
    for (guint i = 0; i < HL_AGENT_WALKERS; i++)
        if (heap->resizing[i].address)
            hl_ledger_release(collector->ledger, &heap->resizing[i], fate);
    hl_blocks_clear(&heap->blocks);
}

/* A build may run one compiler thousands of times, and its symbols are read only once. */
static void inspect(gpointer data, guint32 pid)
{
    HlHeapCollector *collector = data;
    g_autofree char *link = g_strdup_printf("/proc/%u/exe", pid);
    char *path = g_file_read_link(link, NULL);
    gboolean is_new = path && g_hash_table_add(collector->inspected, path);
    gboolean is_subject = pid == (guint32)collector->recording->subject->pid;
    HlSink *sink = collector->recording->context->sink;
    if (is_new && hl_warn_of_hidden_allocator(link, hl_path_base(path), is_subject, sink) && is_subject)
        collector->flags |= HL_HEAP_IS_BLIND;
}

static gboolean prepare(gpointer state, HlRecording *recording, const HlProgram *program, GStrv *environment,
                        GError **error)
{
    static const HlAgentListener listener = {"libhotloupe-heap.so", take_events, end_process, inspect};
    HlHeapCollector *collector = state;
    collector->recording = recording;
    collector->ledger = hl_ledger_new(recording->profile);
    if (hl_warn_of_unwatchable_program(program->path, recording->context->sink))
        collector->flags |= HL_HEAP_IS_BLIND;
    HlAgentPlan plan = {.fills_blocks = collector->measures_unused};
    collector->agents = hl_agents_new(&listener, collector, plan, environment, recording, error);
    return collector->agents != NULL;
}

static gboolean attach(gpointer state, HlRecording *recording, GError **error)
{
    const HlHeapCollector *collector = state;
    for (guint i = 0; i < HL_HEAP_METRICS; i++)
        if (i != HL_HEAP_UNUSED || collector->measures_unused)
            hl_profile_add_metric(recording->profile, hl_heap_metrics[i]);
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
}

/* A forked child that has not allocated yet has sent no events, and has to be looked for. */
static void warn_of_survivors(const HlHeapCollector *collector, const HlRecording *recording)
{
    if (recording->subject->was_stopped)
        return;
    g_autoptr(GArray) running = hl_agents_find_running(collector->agents);
    if (collector->has_survivor || running->len > 0)
        hl_warn(recording->context->sink, "still-running",
                "a process that the program started is still running: its figures end here, and its blocks "
                "do not count as leaked\nmake the program stay in the foreground, or wait for its children");
}

static void finish(HlHeapCollector *collector, HlRecording *recording)
{
    hl_agents_finish(collector->agents);
    warn_of_survivors(collector, recording);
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
    /* New code is handed over early, so that its debug info is read while the program runs. */
    gboolean is_early = profile->run.duration < REPORT_INTERVAL && profile->stacks->len < FEW_STACKS;
    if (is_last)
        finish(collector, recording);
    else if (!is_early && profile->run.duration < collector->next_report)
        return FALSE;
    collector->next_report = profile->run.duration +
                             MAX(REPORT_INTERVAL, (guint64)profile->stacks->len * REPORT_INTERVAL_PER_STACK);
    gboolean was_stopped = !is_last || recording->subject->was_stopped || recording->subject->signal;
    hl_ledger_report(collector->ledger, profile, collector->flags | (was_stopped ? HL_HEAP_WAS_STOPPED : 0));
    return TRUE;
}

const HlCollector hl_heap_collector = {"heap", HL_SAMPLES_REPLACE, prepare, attach, drain, flush};
