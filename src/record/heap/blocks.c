/* The table's memory. A large table is read at random, so it is mapped in huge pages where the kernel has
 * them: they save most page faults, and most misses of the processor's cache of pages. */
#include "record/heap/blocks.h"

#include "base/arrays.h"

#include <sys/mman.h>

/* With fewer chains, the blocks of a small heap's pages would often share them. */
#define FIRST_CAPACITY 1024

static gsize size_of_slots(guint32 capacity)
{
    return sizeof(HlBlock) * capacity;
}

static gsize size_of_chains(guint32 capacity)
{
    return sizeof(guint32) * HL_CHAINS_PER_SLOT * capacity;
}

/* Keeps the contents of `old`, which may be NULL. The rest is zeros. */
static void *map_table(void *old, gsize old_size, gsize size)
{
    void *table = old ? mremap(old, old_size, size, MREMAP_MAYMOVE)
                      : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* In the words of g_malloc, by which the handler in cli/main.c knows that memory has run out. */
    if (table == MAP_FAILED)
        g_error("failed to allocate %" G_GSIZE_FORMAT " bytes", size);
    hl_prepare_to_fill(table, size);
    return table;
}

void hl_blocks_clear(HlBlocks *blocks)
{
    if (blocks->capacity > 0) {
        munmap(blocks->chains, size_of_chains(blocks->capacity));
        munmap(blocks->slots, size_of_slots(blocks->capacity));
        g_free(blocks->vacant);
    }
    *blocks = (HlBlocks){0};
}

void hl_blocks_grow(HlBlocks *blocks)
{
    guint32 old_capacity = blocks->capacity;
    blocks->capacity = MAX(FIRST_CAPACITY, 2 * old_capacity);
    blocks->slots = map_table(blocks->slots, size_of_slots(old_capacity), size_of_slots(blocks->capacity));
    /* Mapped anew and not cleared, as a dense heap touches only a part of its chains. */
    if (blocks->chains)
        munmap(blocks->chains, size_of_chains(old_capacity));
    blocks->chains = map_table(NULL, 0, size_of_chains(blocks->capacity));
    blocks->vacant = g_renew(guint32, blocks->vacant, blocks->capacity);
    blocks->used = MAX(1, blocks->used);
    for (guint32 slot = 1; slot < blocks->used; slot++) {
        guint32 *chain = hl_blocks_chain(blocks, blocks->slots[slot].address);
        blocks->slots[slot].next = *chain;
        *chain = slot;
    }
}

/* What a program still holds at its exit is mostly from its start, and so has the first slots. */
HlBlock *hl_blocks_next(const HlBlocks *blocks, HlBlockScan *scan)
{
    /* Slot 0 is used too, unless the table is empty. */
    if (scan->found + blocks->vacant_count + 1 >= blocks->used)
        return NULL;
    do
        scan->slot++;
    while (!blocks->slots[scan->slot].is_live);
    scan->found++;
    return &blocks->slots[scan->slot];
}
