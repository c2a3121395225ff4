/* Walks the live stack of the calling thread, and keeps the result for the next walk to build on. */
#pragma once

#include "rows.h"

/* What a walk has read from a frame before it knows the frames further out. */
typedef struct {
    uint64_t address;
    uint64_t sp;
    uint64_t fp;
    HlPlainRow row; /* zeros if the step from here took hl_rows_step */
} HlNewFrame;

/* A word of the stack that a walk has read. */
typedef struct {
    const uint64_t *slot;
    uint64_t value;
} HlStackRead;

/* A frame of the last stack, with what the walk from here outward depended on. */
typedef struct {
    uint64_t sp;
    uint64_t fp;
    uint32_t read_count; /* it read the first so many of the walker's `reads` */
    bool needs_fp;       /* it used `fp` */
    bool is_reusable;    /* it depended on nothing else */
} HlKnownFrame;

/* Zeros are a walker that has not walked yet. It is large, and only what a stack's depth needs is touched. */
typedef struct {
    uint32_t generation; /* of the modules, plus one */
    HlStep end;          /* of the last walk */
    uint32_t depth;      /* of `frames` */
    HlRows rows;

    /* The last stack, outermost frame first. */
    HlKnownFrame frames[HL_MAX_FRAMES];
    uint64_t addresses[HL_MAX_FRAMES + 1];
    HlStackRead reads[2 * HL_MAX_FRAMES];

    HlNewFrame new_frames[HL_MAX_FRAMES]; /* innermost first */
} HlWalker;

/* A walk's result, which holds until the walker's next. */
typedef struct {
    const uint64_t *addresses; /* inside the frames' instructions, outermost first */
    uint32_t depth;
    uint32_t unchanged; /* at least so many outer frames are as in the result before */
    bool is_truncated;
} HlLiveStack;

/* The position of the function that called this one. Its base register is not known, but a frame that is
 * based on that is the loader's, whose callees save it. */
#define HL_CALLER                                                                             \
    ((HlPosition){(uint64_t)__builtin_return_address(0) - 1, (uint64_t)__builtin_dwarf_cfa(), \
                  *(const uint64_t *)__builtin_frame_address(0)})

/* The stack from `caller` outward. Call-frame rows are trusted at calls, so any memory may be read. */
HlLiveStack hl_walk_from_call(HlWalker *walker, HlPosition caller);

/* The stack of code that a signal interrupted, where rows may be wrong: only what `widen` finds is read. */
HlLiveStack hl_walk_from_signal(HlWalker *walker, const HlWalk *leaf, HlWidenFunc widen);
