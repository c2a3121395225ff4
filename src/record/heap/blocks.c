/* Open addressing without tombstones, so that the table's size follows what is live, not what has been. */
#include "record/heap/blocks.h"

#define FIRST_CAPACITY 256

void hl_blocks_clear(HlBlocks *blocks)
{
    g_free(blocks->slots);
    *blocks = (HlBlocks){0};
}

static gsize home_of(const HlBlocks *blocks, guint64 address)
{
    guint64 mixed = (address ^ address >> 17) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    return mixed >> (64 - __builtin_ctzll(blocks->capacity));
}

static gsize find(const HlBlocks *blocks, guint64 address)
{
    gsize at = home_of(blocks, address);
    while (blocks->slots[at].address && blocks->slots[at].address != address)
        at = (at + 1) & (blocks->capacity - 1);
    return at;
}

static void grow(HlBlocks *blocks)
{
    HlBlocks old = *blocks;
    blocks->capacity = MAX(FIRST_CAPACITY, 2 * old.capacity);
    blocks->slots = g_new(HlBlock, blocks->capacity);
    /* Fresh pages that are read before they are written would fault twice. */
    for (gsize i = 0; i < blocks->capacity; i++)
        blocks->slots[i].address = 0;
    for (gsize i = 0; i < old.capacity; i++)
        if (old.slots[i].address)
            blocks->slots[find(blocks, old.slots[i].address)] = old.slots[i];
    g_free(old.slots);
}

HlBlock hl_blocks_put(HlBlocks *blocks, const HlBlock *block)
{
    if (3 * blocks->count >= 2 * blocks->capacity)
        grow(blocks);
    HlBlock *slot = &blocks->slots[find(blocks, block->address)];
    HlBlock old = slot->address ? *slot : (HlBlock){0};
    *slot = *block;
    blocks->count += !old.address;
    return old;
}

HlBlock hl_blocks_take(HlBlocks *blocks, guint64 address)
{
    gsize hole = blocks->count ? find(blocks, address) : 0;
    if (!blocks->count || !blocks->slots[hole].address)
        return (HlBlock){0};
    HlBlock taken = blocks->slots[hole];
    gsize mask = blocks->capacity - 1;
    for (gsize at = (hole + 1) & mask; blocks->slots[at].address; at = (at + 1) & mask) {
        if (((at - home_of(blocks, blocks->slots[at].address)) & mask) >= ((at - hole) & mask)) {
            blocks->slots[hole] = blocks->slots[at];
            hole = at;
        }
    }
    blocks->slots[hole].address = 0;
    blocks->count--;
    return taken;
}
