/* A conservative search, as a garbage collector's: each aligned word that holds an address within a block
 * counts as a pointer to it.
 *
 * Another process's memory is slow to read at random. So all blocks are read once, in order of their
 * addresses, into a graph, and then the graph is searched. A block that the roots do not lead to is lost. It
 * is lost indirectly if another lost block leads to it; of a cycle that nothing leads to, one block is lost
 * directly. */
#include "record/heap/leaks.h"

#include "base/ranges.h"
#include "process/live.h"
#include "process/stopping.h"
#include "record/heap/roots.h"

#define NO_BLOCK G_MAXUINT32

/* The search is given up for roots past this size, most of which would be address space that was never used.
 */
#define LARGEST_ROOTS (G_GUINT64_CONSTANT(1) << 40)

#define CHUNK_ALIGNMENT 16

typedef struct {
    HlRange range; /* not empty, even if the block is */
    guint32 slot;
    guint32 first_edge;
} Node;

typedef struct {
    const HlLeakSearch *search;
    HlMemoryReader *reader;
    GArray *nodes; /* Node, by address */
    HlRange extent;
    GArray *edges;  /* guint32: the nodes that each node points to, and after them those that the roots do */
    guint32 recent; /* the node that was found last */
    gboolean ignores_headers;
} Graph;

static const Node *node_at(const Graph *graph, guint32 index)
{
    return hl_at(graph->nodes, Node, index);
}

static HlBlock *block_of(const Graph *graph, guint32 node)
{
    return &graph->search->blocks->slots[node_at(graph, node)->slot];
}

/* Most pointers lead to a block near the last, so the search starts there, with steps that double. */
static guint32 find_node(Graph *graph, guint64 address)
{
    guint32 low = graph->recent;
    guint32 high = low + 1;
    for (guint32 step = 1; node_at(graph, low)->range.start > address; step *= 2)
        low -= MIN(low, step);
    for (guint32 step = 1; high < graph->nodes->len && node_at(graph, high)->range.start <= address;
         step *= 2)
        high += MIN(graph->nodes->len - high, step);
    while (high - low > 1) {
        guint32 middle = low + (high - low) / 2;
        *(node_at(graph, middle)->range.start <= address ? &low : &high) = middle;
    }
    graph->recent = low;
    return address < node_at(graph, low)->range.end ? low : NO_BLOCK;
}

/* The header of one of glibc's chunks starts within the last word of the block before it. */
static gboolean may_be_next_header(HlRange block, guint64 address)
{
    return address > block.start && address % CHUNK_ALIGNMENT == 0 && block.end - address <= sizeof(guint64);
}

static void add_edges(const guint64 *words, gsize count, gpointer data)
{
    Graph *graph = data;
    for (gsize i = 0; i < count; i++) {
        guint32 node = hl_range_has(graph->extent, words[i]) ? find_node(graph, words[i]) : NO_BLOCK;
        if (node != NO_BLOCK &&
            !(graph->ignores_headers && may_be_next_header(node_at(graph, node)->range, words[i])))
            g_array_append_val(graph->edges, node);
    }
}

static void list_nodes(Graph *graph)
{
    HlBlockScan scan = {0};
    for (const HlBlock *block; (block = hl_blocks_next(graph->search->blocks, &scan));)
        hl_push(graph->nodes, Node, {block->address, block->address + MAX(1, block->size)}, scan.slot);
    hl_array_sort(graph->nodes, NULL);
    if (graph->nodes->len > 0)
        graph->extent = (HlRange){node_at(graph, 0)->range.start, hl_last(graph->nodes, Node)->range.end};
}

/* An allocator may keep its blocks in static data, and what they hold is then no root. */
static void read_between_blocks(Graph *graph, HlRange range)
{
    guint rank = hl_array_rank(graph->nodes, range.start);
    for (guint i = rank ? rank - 1 : 0; i < graph->nodes->len && node_at(graph, i)->range.start < range.end;
         i++) {
        HlRange block = node_at(graph, i)->range;
        hl_memory_reader_visit(graph->reader, (HlRange){range.start, block.start}, add_edges, graph);
        range.start = MAX(range.start, block.end);
    }
    hl_memory_reader_visit(graph->reader, range, add_edges, graph);
}

static void read_roots(Graph *graph, const HlRoots *roots)
{
    if (roots->registers->len > 0)
        add_edges(hl_at(roots->registers, guint64, 0), roots->registers->len, graph);
    for (guint i = 0; i < roots->memory->len; i++)
        read_between_blocks(graph, *hl_at(roots->memory, HlRange, i));
    graph->ignores_headers = TRUE;
    for (guint i = 0; i < roots->of_libc->len; i++)
        read_between_blocks(graph, *hl_at(roots->of_libc, HlRange, i));
    for (guint32 i = 0; i < graph->nodes->len; i++)
        if (graph->search->is_of_loader(block_of(graph, i), graph->search->data))
            g_array_append_val(graph->edges, i);
}

/* Gives `reach` to all that `start` leads to and that is neither reachable nor has it yet. */
static void spread(const Graph *graph, guint32 start, HlReach reach, GArray *pending)
{
    g_array_append_val(pending, start);
    while (pending->len > 0) {
        const Node *from = node_at(graph, *hl_last(pending, guint32));
        g_array_set_size(pending, pending->len - 1);
        for (guint32 edge = from->first_edge; edge < from[1].first_edge; edge++) {
            guint32 to = *hl_at(graph->edges, guint32, edge);
            HlBlock *block = block_of(graph, to);
            if (to != start && block->reach == HL_REACH_UNSEARCHED)
                g_array_append_val(pending, to);
            if (to != start && block->reach != HL_REACHABLE)
                block->reach = reach;
        }
    }
}

/* Two more nodes end the array: one whose edges are those of the roots, and one that ends those. */
static void mark_blocks(Graph *graph, guint32 first_root_edge)
{
    guint32 count = graph->nodes->len;
    hl_push(graph->nodes, Node, .first_edge = first_root_edge);
    hl_push(graph->nodes, Node, .first_edge = graph->edges->len);
    g_autoptr(GArray) pending = hl_array_new(guint32);
    spread(graph, count, HL_REACHABLE, pending);
    for (guint32 i = 0; i < count; i++) {
        if (block_of(graph, i)->reach != HL_REACH_UNSEARCHED)
            continue;
        block_of(graph, i)->reach = HL_LOST_DIRECTLY;
        spread(graph, i, HL_LOST_INDIRECTLY, pending);
    }
}

static gboolean search_among(GArray *threads, gpointer data)
{
    const HlLeakSearch *search = data;
    /* The main thread has no memory once it has ended. */
    guint32 tid = threads->len > 0 ? hl_at(threads, HlStoppedThread, 0)->tid : search->pid;
    g_auto(HlAddressSpace) space = {0};
    g_autoptr(HlMemoryReader) reader = hl_memory_reader_new(tid);
    if (!reader || !search->exit.tls_size || !hl_address_space_read(&space, tid, FALSE))
        return FALSE;
    g_auto(HlRoots) roots = {0};
    hl_roots_find(&roots, &space, search->own_memory, threads, &search->exit);
    if (hl_ranges_overlap(roots.memory, (HlRange){0, G_MAXUINT64}) > LARGEST_ROOTS)
        return FALSE;

    g_autoptr(GArray) nodes = hl_array_new(Node);
    g_autoptr(GArray) edges = hl_array_new(guint32);
    Graph graph = {search, reader, nodes, .edges = edges};
    list_nodes(&graph);
    if (nodes->len == 0)
        return TRUE;
    for (guint32 i = 0; i < nodes->len; i++) {
        hl_at(nodes, Node, i)->first_edge = edges->len;
        hl_memory_reader_visit(reader, node_at(&graph, i)->range, add_edges, &graph);
    }
    guint32 first_root_edge = edges->len;
    read_roots(&graph, &roots);
    /* What could not be read because the process was killed meanwhile would look like leaks. */
    if (hl_live_resident_size(tid) == 0)
        return FALSE;
    mark_blocks(&graph, first_root_edge);
    return TRUE;
}

gboolean hl_search_for_leaks(const HlLeakSearch *search)
{
    g_autoptr(GArray) tids = hl_live_threads(search->pid);
    g_autoptr(GArray) none = hl_array_new(HlStoppedThread);
    return tids->len > 1 ? hl_while_stopped(search->pid, search_among, (gpointer)search)
                         : search_among(none, (gpointer)search);
}
