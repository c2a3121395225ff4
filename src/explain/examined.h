/* One body under examination: what is worked out about it once, and then read by all the rules.
 *
 * Instructions and loops go by their indexes in the body's ControlFlow. */
#pragma once

#include "explain/explain.h"
#include "explain/operation.h"
#include "flow/flow.h"

/* A cycle of dependent operations: each iteration's result is an input of the next. */
typedef struct {
    GArray *instructions;  /* guint32, in their order */
    guint latency;         /* an estimate, in cycles */
    gboolean has_load;     /* it passes through an address, as a walk along a list does */
    gboolean has_multiply; /* or any floating-point arithmetic */
    gboolean
        is_reduction; /* a floating-point sum, product, minimum or maximum whose steps nothing else uses */
    gboolean steers;  /* a branch of the loop depends on it */
} HlChain;

/* What the compiler said kept it from vectorising a loop, as far as a rule depends on that. */
typedef enum {
    HL_OBSTACLE_OTHER,
    HL_OBSTACLE_FLOAT_ORDER,
    HL_OBSTACLE_EARLY_EXIT,
    HL_OBSTACLE_TRIP_COUNT,
    HL_OBSTACLE_ALIASING,
    HL_OBSTACLE_CHEAP_COST_MODEL,
} HlObstacle;

typedef struct {
    HlExplainedLoop shown;
    guint32 id;
    guint32 scope;        /* of `shown.place` */
    GArray *instructions; /* guint32, without padding and without those of the loops inside it */
    double self;          /* of those instructions */
    gboolean is_hot;
    /* Only an indirect jump leads back to its header. In a threaded interpreter, each handler may be followed
     * by any other, and so by itself, but no one would call that a loop. */
    gboolean is_dispatch;
    guint exits; /* edges that leave it, other than by an exception */

    /* The rest is only for an innermost loop, and for one whose samples show that it mostly skips its inner
     * loops. */
    GArray *path; /* guint32: the instructions of one iteration, by the hottest way through; may be empty */
    gboolean has_call; /* on the path */
    /* The path is short, has no call, and takes most of the loop's time. Then whatever holds up one of its
     * instructions may hold up all of them. */
    gboolean is_tight;
    HlRegisterSet written;              /* anywhere in the loop, its inner loops too */
    gint64 steps[HL_GENERAL_REGISTERS]; /* what an iteration adds to each induction variable; else 0 */
    GArray *chains;                     /* HlChain, the longest first */
    HlObstacle obstacle;
} HlExaminedLoop;

typedef struct {
    const HlExplainOptions *options;
    HlExplanation *explanation;
    HlCallees *callees;
    HlBody *body;
    HlControlFlow *flow;
    HlOperation *operations; /* for each instruction; NULL on an architecture that has no rules */
    HlCost *costs;           /* for each instruction; zeros without a recording */
    guint32 *scope_of;       /* for each instruction: its innermost scope */
    guint8 *is_chosen_scope; /* for each scope: it is, or lies in, a copy that is being explained */
    HlExaminedLoop *loops;
    GArray *frames; /* scratch space */
} HlExamined;

/* `scopes` (guint32) are the copies that are being explained. */
HlExamined *hl_examined_new(const HlExplainOptions *options, HlExplanation *explanation, HlCallees *callees,
                            HlBody *body, GArray *scopes, GError **error);
void hl_examined_free(HlExamined *examined);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlExamined, hl_examined_free)

/* Loops over an array of instruction indexes. */
#define HL_EACH_INDEX(index, array)     \
    for (guint32 index##_at = 0, index; \
         index##_at < (array)->len && ((index) = *hl_at(array, guint32, index##_at), 1); index##_at++)

static inline gboolean hl_has_recording(const HlExamined *examined)
{
    return examined->options->reading != NULL;
}

static inline gboolean hl_is_chosen(const HlExamined *examined, guint32 instruction)
{
    return examined->is_chosen_scope[examined->scope_of[instruction]];
}

/* The innermost loop around the instruction, or NULL. */
HlExaminedLoop *hl_loop_around(const HlExamined *examined, guint32 instruction);

/* The innermost frame of the instruction that is the user's, or else that is nearest to being theirs. */
HlFrame hl_own_frame(const HlExamined *examined, guint32 instruction);

HlSourcePlace hl_place_of_frame(const HlExamined *examined, HlFrame frame);

/* The place of the instruction's own frame. Where it has no line, the place is that of the loop around it. */
HlSourcePlace hl_place_of(const HlExamined *examined, guint32 instruction);

/* What the instruction calls or jumps to, or NULL. */
const char *hl_callee_name(const HlExamined *examined, guint32 instruction);

/* The instruction's bytes. */
HlCursor hl_bytes_of(const HlExamined *examined, guint32 instruction);

/* Whether it is the stack pointer, or the frame pointer of a function that has one. */
gboolean hl_is_stack_register(const HlExamined *examined, guint reg);

gboolean hl_indexes_have(GArray *indexes, guint32 index);

/* These fill in `loops`, in this order. The last two need `operations`. */
void hl_describe_loops(HlExamined *examined);
void hl_find_shape(const HlExamined *examined, HlExaminedLoop *loop);
void hl_find_chains(const HlExamined *examined, HlExaminedLoop *loop);

/* Whether a notable part of the samples lies on cycles that are no natural loops, as they have several
 * entries. */
gboolean hl_has_hot_tangle(const HlExamined *examined);

/* Marks the loops that are remainders, once all have their shapes. */
void hl_find_remainders(HlExamined *examined);

/* How far the operation's address moves in each iteration; 0 if it stays, or moves irregularly. */
gint64 hl_stride_of(const HlExaminedLoop *loop, const HlOperation *operation);

/* Whether the longest chain takes clearly longer than it takes to issue the iteration's instructions. */
gboolean hl_is_latency_bound(const HlExamined *examined, const HlExaminedLoop *loop);
