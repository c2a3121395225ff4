/* The live blocks of one process, by address: a hash table with chains. Slots are reused, so its size follows
 * what is live, not what has been. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define HL_UNMEASURED G_MAXUINT32
#define HL_CHAINS_PER_SLOT 4

/* What the search for leaks has found of a block. */
typedef enum { HL_REACH_UNSEARCHED, HL_REACHABLE, HL_LOST_DIRECTLY, HL_LOST_INDIRECTLY } HlReach;

typedef struct {
    guint64 address;
    guint64 size;
    guint64 born;   /* a realloc keeps this */
    guint64 serial; /* of its allocation, among all */
    guint32 account;
    guint32 unused; /* or HL_UNMEASURED */
    guint32 next;   /* the table's */
    bool is_live;
    HlReach reach : 8;
} HlBlock;

/* All zeros is an empty table. Slot 0 holds no block, and ends a chain. */
typedef struct {
    HlBlock *slots;
    guint32 used;     /* no slot from here on has held a block */
    guint32 capacity; /* a power of two */
    guint32 *chains;

    /* The slots below `used` that hold no block. A list through the slots would make each use wait for
     * memory. */
    guint32 *vacant;
    guint32 vacant_count;
} HlBlocks;

void hl_blocks_clear(HlBlocks *blocks);
void hl_blocks_grow(HlBlocks *blocks);

/* A pass over the blocks of a table that does not change meanwhile. It starts as zeros. */
typedef struct {
    guint32 slot; /* of the block that was given last */
    guint32 found;
} HlBlockScan;

/* NULL after the last. */
HlBlock *hl_blocks_next(const HlBlocks *blocks, HlBlockScan *scan);

static inline guint64 hl_blocks_scatter(guint64 number)
{
    return number * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> 32;
}

/* The chains form rows of 128, one for every 32 bytes of a page. Pages that follow one another get rows that
 * do, so the blocks of a dense heap share no chain, and those that a program uses together lie together. Each
 * 64 MiB starts at a scattered row and each page at a scattered column, or aligned blocks would crowd a few
 * chains. */
static inline guint32 *hl_blocks_chain(const HlBlocks *blocks, guint64 address)
{
    guint64 page = address >> 12;
    guint64 row = page + hl_blocks_scatter(address >> 26);
    guint64 column = (address >> 5) + hl_blocks_scatter(page);
    gsize chain_count = (gsize)HL_CHAINS_PER_SLOT * blocks->capacity;
    return &blocks->chains[(row * 128 + column % 128) & (chain_count - 1)];
}

/* The link that leads to the block at `address`; or if there is none, the 0 that ends its chain. */
static inline guint32 *hl_blocks_link(const HlBlocks *blocks, guint64 address)
{
    guint32 *link = hl_blocks_chain(blocks, address);
    while (*link && blocks->slots[*link].address != address)
        link = &blocks->slots[*link].next;
    return link;
}

/* Gives the block at `address`, and whether it `is_new`. A new one has only its address. */
static inline HlBlock *hl_blocks_place(HlBlocks *blocks, guint64 address, gboolean *is_new)
{
    if (G_UNLIKELY(blocks->vacant_count == 0 && blocks->used == blocks->capacity))
        hl_blocks_grow(blocks);
    guint32 *link = hl_blocks_link(blocks, address);
    *is_new = *link == 0;
    if (!*is_new)
        return &blocks->slots[*link];
    guint32 slot = blocks->vacant_count > 0 ? blocks->vacant[--blocks->vacant_count] : blocks->used++;
    HlBlock *block = &blocks->slots[slot];
    block->address = address;
    block->next = 0;
    block->is_live = TRUE;
    *link = slot;
    return block;
}

/* NULL if there is none. It can be read until the next block is placed. */
static inline HlBlock *hl_blocks_take(HlBlocks *blocks, guint64 address)
{
    if (blocks->capacity == 0)
        return NULL;
    guint32 *link = hl_blocks_link(blocks, address);
    guint32 slot = *link;
    if (!slot)
        return NULL;
    HlBlock *block = &blocks->slots[slot];
    block->is_live = FALSE;
    *link = block->next;
    blocks->vacant[blocks->vacant_count++] = slot;
    return block;
}
