/* Every event of a recording passes through here. */
#include "record/heap/process.h"

#include "base/ranges.h"

#include <sys/uio.h>
#include <unistd.h>

#define FEW_BLOCKS 8192
#define CHUNK_SIZE 16384

HlProcessHeap *hl_process_heap_new(HlLedger *ledger, guint32 pid)
{
    HlProcessHeap *heap = g_new(HlProcessHeap, 1);
    *heap = (HlProcessHeap){ledger, pid, .seen.own_memory = hl_array_new(HlRange),
                            .modules = hl_array_new(HlModuleEvent)};
    return heap;
}

void hl_process_heap_free(HlProcessHeap *heap)
{
    hl_blocks_clear(&heap->blocks);
    g_array_unref(heap->seen.own_memory);
    g_array_unref(heap->modules);
    g_free(heap);
}

static void set_written(HlBlock *block, guint64 written)
{
    if (written != HL_NOT_FILLED)
        block->unused =
            block->size <= HL_LARGEST_FILLED ? (guint32)(block->size - MIN(written, block->size)) : 0;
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

void hl_process_heap_measure_unused(HlProcessHeap *heap)
{
    HlBlockScan scan = {0};
    for (HlBlock *block; (block = hl_blocks_next(&heap->blocks, &scan));)
        if (hl_ledger_was_live_at_peak(heap->ledger, block))
            measure_in_process(heap->pid, block);
}

/* The memory that a block stands for. */
static inline guint64 footprint(const HlProcessHeap *heap, guint64 size)
{
    return hl_ledger_scale(heap->ledger, size, size + HL_BLOCK_OVERHEAD);
}

static inline HlBlock *take_block(HlProcessHeap *heap, guint64 address)
{
    HlBlock *block = hl_blocks_take(&heap->blocks, address);
    if (block)
        heap->seen.live -= footprint(heap, block->size);
    return block;
}

/* A block that is already there was freed unseen. */
static inline __attribute__((always_inline)) HlBlock *place_block(HlProcessHeap *heap, guint64 address,
                                                                  guint64 size)
{
    gboolean is_new;
    HlBlock *block = hl_blocks_place(&heap->blocks, address, &is_new);
    if (G_UNLIKELY(!is_new)) {
        heap->unseen_frees++;
        heap->seen.live -= footprint(heap, block->size);
        hl_ledger_release(heap->ledger, block, HL_BLOCK_DROPPED);
    }
    block->reach = HL_REACH_UNSEARCHED;
    hl_seen_memory_add(&heap->seen, footprint(heap, size));
    return block;
}

static HlBlock *parking_place(HlProcessHeap *heap, const HlBeginResizeEvent *event)
{
    return &heap->resizing[event->walker % HL_AGENT_WALKERS];
}

/* Takes a block that is being resized out of the table, as its address may be given out again. */
static void park(HlProcessHeap *heap, const HlBeginResizeEvent *event)
{
    HlBlock *parked = parking_place(heap, event);
    const HlBlock *block = parked->address ? NULL : take_block(heap, event->old_address);
    if (block)
        *parked = *block;
}

/* After a resize has failed. */
static void put_back(HlProcessHeap *heap, HlBlock *parked)
{
    HlBlock *same = place_block(heap, parked->address, parked->size);
    parked->next = same->next;
    parked->is_live = TRUE;
    *same = *parked;
}

/* The agent of a process with one thread sends no HL_AGENT_BEGIN_RESIZE. The old block is then still in the
 * table. */
static void resize(HlProcessHeap *heap, const HlResizeEvent *event, guint32 stack)
{
    HlBlock *parked = parking_place(heap, &event->begin);
    if (event->address) {
        HlBlock *old = parked->address ? parked : take_block(heap, event->begin.old_address);
        HlReplacedBlock replaced = {0};
        if (old) {
            set_written(old, event->old_written);
            hl_ledger_release(heap->ledger, old, HL_BLOCK_DROPPED);
            replaced = (HlReplacedBlock){old->address, old->size, old->born};
        }
        HlBlock *block = place_block(heap, event->address, event->size);
        hl_ledger_allocate(heap->ledger, block, stack, event->size, &replaced);
    } else if (parked->address) {
        put_back(heap, parked);
    }
    parked->address = 0;
}

static void note_own_memory(HlProcessHeap *heap, const HlOwnMemoryEvent *event)
{
    guint64 page = (guint64)getpagesize();
    HlRange range = {event->address, event->address + (event->size + page - 1) / page * page};
    if (event->is_mapped)
        hl_ranges_add(heap->seen.own_memory, range);
    else
        hl_ranges_remove(heap->seen.own_memory, range);
}

static inline void take_event(HlProcessHeap *heap, const HlAgentReport *report)
{
    HlLedger *ledger = heap->ledger;
    const HlAgentPayload *payload = &report->payload;
    HlBlock *block;
    hl_ledger_set_time(ledger, report->time);
    switch (report->kind) {
    case HL_AGENT_ALLOCATE:
        block = place_block(heap, payload->allocate.address, payload->allocate.size);
        hl_ledger_allocate(ledger, block, report->stack, payload->allocate.size, NULL);
        break;
    case HL_AGENT_FREE:
        if ((block = take_block(heap, payload->free.address))) {
            set_written(block, payload->free.written);
            hl_ledger_release(ledger, block, HL_BLOCK_FREED);
        }
        break;
    case HL_AGENT_BEGIN_RESIZE:
        park(heap, &payload->begin_resize);
        break;
    case HL_AGENT_RESIZE:
        resize(heap, &payload->resize, report->stack);
        break;
    case HL_AGENT_MAP_MEMORY:
        hl_ledger_map_memory(ledger, report->stack, payload->map_memory.size);
        break;
    case HL_AGENT_OWN_MEMORY:
        note_own_memory(heap, &payload->own_memory);
        break;
    case HL_AGENT_MODULE:
        if (payload->module.state != HL_MODULE_UNLOADED)
            g_array_append_val(heap->modules, payload->module);
        break;
    default:
        break;
    }
}

/* Waiting for memory is most of the cost of a large table, so the waits for the blocks that a batch frees are
 * made to overlap. Unless this is inlined, GCC finds that it has no effect, and drops the call. */
static inline __attribute__((always_inline)) void
prefetch_freed_blocks(const HlProcessHeap *heap, const HlAgentReport *reports, guint count)
{
    const guint32 *chains[HL_REPORTS_AT_ONCE];
    guint frees = 0;
    for (guint i = 0; i < count; i++) {
        if (reports[i].kind != HL_AGENT_FREE)
            continue;
        chains[frees] = hl_blocks_chain(&heap->blocks, reports[i].payload.free.address);
        __builtin_prefetch(chains[frees++]);
    }
    for (guint i = 0; i < frees; i++) {
        /* A block may lie in two cache lines. */
        const HlBlock *block = &heap->blocks.slots[*chains[i]];
        __builtin_prefetch(&block->address);
        __builtin_prefetch(&block->next);
    }
}

guint hl_process_heap_take(HlProcessHeap *heap, const HlAgentReport *reports, guint count)
{
    if (heap->blocks.used > FEW_BLOCKS)
        prefetch_freed_blocks(heap, reports, count);
    guint taken = 0;
    for (; taken < count && reports[taken].kind != HL_AGENT_ROOTS; taken++)
        take_event(heap, &reports[taken]);
    return taken;
}

void hl_process_heap_end(HlProcessHeap *heap, HlBlockFate fate)
{
    HlBlockScan scan = {0};
    for (const HlBlock *block; (block = hl_blocks_next(&heap->blocks, &scan));)
        hl_ledger_release(heap->ledger, block, fate);
    for (guint i = 0; i < HL_AGENT_WALKERS; i++)
        if (heap->resizing[i].address)
            hl_ledger_release(heap->ledger, &heap->resizing[i], fate);
}
