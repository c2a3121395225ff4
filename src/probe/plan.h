/* The plan for one file's probes, which the recorder makes and an agent applies. No GLib here.
 *
 * A probe is a *gate*, a jump that replaces a few instructions, and a *stub*, to which the gate leads. The
 * stub reports *hits* to the agent, runs the replaced instructions, and jumps back. A plan is an HlProbePlan,
 * then the patches, the fixups, and the code of all stubs.
 *
 * A stub reports a hit by calling the address in the first word of the stubs. It has stepped over the red
 * zone, and passes the hit in edi and the function's canonical frame address (CFA) in rsi. The handler keeps
 * the flags and every register but rdi.
 *
 * A *diversion* is a hit that hands the whole call to the handler. The stub pushes the site and rax, and
 * jumps to the handler with the address at which the function goes on in rax.
 *
 * The plan is written as if the stubs were at the module's address 0. Where they really lie `distance` above
 * that, the agent subtracts `distance` from the 32 bits at each fixup, and adds it to each long jump's
 * or call's. */
#pragma once

#include <stdint.h>

#define HL_LONG_JUMP_SIZE 5
#define HL_SHORT_JUMP_SIZE 2

typedef struct {
    uint64_t module_start; /* the stubs must lie within 2 GB of all these addresses */
    uint64_t module_end;
    uint32_t patch_count;
    uint32_t fixup_count; /* each is a uint32_t, an offset in the stubs */
    uint32_t stubs_size;
} HlProbePlan;

/* Patches are sorted by address. */
typedef struct {
    uint64_t address;
    uint8_t size;
    uint8_t before[HL_LONG_JUMP_SIZE]; /* the agent applies no plan unless it finds all of these */
    uint8_t after[HL_LONG_JUMP_SIZE];
} HlPatch;

typedef enum {
    HL_HIT_CALL,  /* a function begins */
    HL_HIT_COUNT, /* likewise, but its end is not reported */
    HL_HIT_ENTER, /* an inlined copy begins */
    HL_HIT_LEAVE, /* an inlined copy ends, with all that is inside it */
    HL_HIT_RETURN,
    HL_HIT_TAIL,           /* the function jumps to another, which will return in its place */
    HL_HIT_TAIL_TO_PROBED, /* likewise, and that other one has probes */
    HL_HIT_RETURN_SITE,    /* a call has returned that may have ended in a tail call */
    HL_HIT_CATCH,          /* an exception has reached a landing pad */
    HL_HIT_RESUME,         /* setjmp or swapcontext has returned, perhaps from elsewhere */
    HL_HIT_LOADER,         /* the dynamic loader has changed its list of modules */
    HL_HIT_DIVERT,         /* a function is about to begin, and the handler is to call it */
} HlHitKind;

/* A hit is a kind and a *site*, the recorder's number for a copy of a function. */
#define HL_HIT_KIND_BITS 4

static inline uint32_t hl_hit(HlHitKind kind, uint32_t site)
{
    return site << HL_HIT_KIND_BITS | kind;
}

static inline HlHitKind hl_hit_kind(uint32_t hit)
{
    return (HlHitKind)(hit & ((1U << HL_HIT_KIND_BITS) - 1));
}

static inline uint32_t hl_hit_site(uint32_t hit)
{
    return hit >> HL_HIT_KIND_BITS;
}
