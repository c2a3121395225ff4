/* The table's memory. */
#include "record/heap/blocks.h"

#define FIRST_CAPACITY 256

void hl_blocks_clear(HlBlocks *blocks)
{
    g_free(blocks->chains);
    g_free(blocks->slots);
    *blocks = (HlBlocks){0};
}

void hl_blocks_grow(HlBlocks *blocks)
{
    blocks->capacity = MAX(FIRST_CAPACITY, 2 * blocks->capacity);
    blocks->slots = g_renew(HlBlock, blocks->slots, blocks->capacity);
    gsize size = sizeof(guint32) * HL_CHAINS_PER_SLOT * blocks->capacity;
    blocks->chains = memset(g_realloc(blocks->chains, size), 0, size);
    blocks->slots[0] = (HlBlock){0};
    blocks->used = MAX(1, blocks->used);
    for (guint32 slot = 1; slot < blocks->used; slot++) {
        guint32 *chain = hl_blocks_chain(blocks, blocks->slots[slot].address);
        blocks->slots[slot].next = *chain;
        *chain = slot;
    }
}
