/* The live blocks of one process, by address. */
#pragma once

#include <glib.h>

#define HL_UNMEASURED G_MAXUINT32

typedef struct {
    guint64 address; /* 0 in a vacant slot */
    guint64 size;
    guint64 born;   /* a realloc keeps this */
    guint64 serial; /* of its allocation, among all */
    guint32 account;
    guint32 unused; /* or HL_UNMEASURED */
} HlBlock;

/* All zeros is an empty table. */
typedef struct {
    HlBlock *slots;
    guint32 used;     /* no slot from here on has held a block */
    guint32 capacity; /* a power of two */
    guint32 vacant;   /* here and below: a slot plus one, or 0 at the end of a chain */
    guint32 *next;    /* by slot */
    guint32 *chains;
} HlBlocks;

void hl_blocks_clear(HlBlocks *blocks);

/* Gives the block that had that address, or one with address 0. */
HlBlock hl_blocks_put(HlBlocks *blocks, const HlBlock *block);
HlBlock hl_blocks_take(HlBlocks *blocks, guint64 address);
