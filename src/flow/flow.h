/* The control flow of a Body: its basic blocks, the edges between them, their dominators, and its loops.
 *
 * A block is a run of instructions that is entered only at its first and left only at its last. A call ends
 * its block too, as an exception may leave there. One block dominates another if every path from the entry to
 * the other passes through it. A natural loop is a header, and the blocks that it dominates and that lead
 * back to it.
 *
 * Where the code leaves a doubt, there are too many edges, never too few; `unknown` says when even that
 * cannot be promised. Jump tables are read on x86 only. Instructions, blocks, edges and loops go by their
 * indexes. */
#pragma once

#include "flow/callees.h"

typedef enum {
    HL_EDGE_NEXT,   /* to the next instruction, also after a call */
    HL_EDGE_JUMP,   /* a direct jump or a branch that is taken */
    HL_EDGE_TABLE,  /* an indirect jump */
    HL_EDGE_UNWIND, /* from a call to its landing pad */
} HlEdgeKind;

typedef struct {
    guint32 from;
    guint32 to;
    HlEdgeKind kind;
    guint32 next_out; /* of `from`, or HL_NO_ID */
    guint32 next_in;  /* of `to`, or HL_NO_ID */
} HlEdge;

/* How a block's last instruction may leave the body. */
typedef enum {
    HL_LEAVES_NOT,
    HL_LEAVES_BY_RETURN,
    HL_LEAVES_BY_TAIL_CALL,
    HL_LEAVES_FOR_OTHER_PART, /* by a jump, with its frame still in use: to a part that has no symbol */
    HL_LEAVES_FOR_GOOD,       /* by a trap, or a call that never returns */
} HlLeaving;

typedef struct {
    guint32 first;
    guint32 last;
    guint32 first_out; /* edges, or HL_NO_ID */
    guint32 first_in;
    HlLeaving leaves;
    gboolean is_landing_pad;
    gboolean is_address_taken; /* a table or an instruction holds its address */
    gboolean is_reachable;     /* from the entry, which is block 0 */
    gboolean is_exceptional;   /* it is reached only through a landing pad */
    guint32 dominator;         /* the nearest; HL_NO_ID for the entry and for what is unreachable */
    guint32 loop;              /* the innermost that holds it, or HL_NO_ID */
} HlBasicBlock;

/* An inner loop has a lower index than those around it. */
typedef struct {
    guint32 header;
    guint32 parent; /* or HL_NO_ID */
    guint depth;    /* 1 for an outermost loop */
} HlNaturalLoop;

typedef struct {
    HlBody *body;
    HlDisassembly *code;
    HlIdMap by_address;  /* of instructions */
    guint32 *block_of;   /* for each instruction */
    GArray *blocks;      /* HlBasicBlock, in the order of the instructions */
    GArray *edges;       /* HlEdge */
    GArray *loops;       /* HlNaturalLoop */
    const char *unknown; /* why edges may be missing, as a clause about the function; or NULL */
} HlControlFlow;

/* `callees` is of the body's module. */
HlControlFlow *hl_control_flow_new(HlBody *body, HlCallees *callees, GError **error);
void hl_control_flow_free(HlControlFlow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlControlFlow, hl_control_flow_free)

static inline guint32 hl_flow_length(const HlControlFlow *flow)
{
    return flow->code->instructions->len;
}

static inline const HlDecoded *hl_flow_instruction(const HlControlFlow *flow, guint32 index)
{
    return hl_at(flow->code->instructions, HlDecoded, index);
}

/* Whether another instruction of the body starts where this one ends. */
static inline gboolean hl_flow_has_next(const HlControlFlow *flow, guint32 index)
{
    const HlDecoded *instruction = hl_flow_instruction(flow, index);
    return index + 1 < hl_flow_length(flow) &&
           instruction[1].address == instruction->address + instruction->size;
}

static inline HlBasicBlock *hl_flow_block(const HlControlFlow *flow, guint32 index)
{
    return hl_at(flow->blocks, HlBasicBlock, index);
}

static inline HlNaturalLoop *hl_flow_loop(const HlControlFlow *flow, guint32 index)
{
    return hl_at(flow->loops, HlNaturalLoop, index);
}

/* NULL for HL_NO_ID. */
static inline const HlEdge *hl_flow_edge(const HlControlFlow *flow, guint32 index)
{
    return index == HL_NO_ID ? NULL : hl_at(flow->edges, HlEdge, index);
}

#define HL_EACH_EDGE_OUT(edge, flow, block)                                                        \
    for (const HlEdge *(edge) = hl_flow_edge(flow, hl_flow_block(flow, block)->first_out); (edge); \
         (edge) = hl_flow_edge(flow, (edge)->next_out))

#define HL_EACH_EDGE_IN(edge, flow, block)                                                        \
    for (const HlEdge *(edge) = hl_flow_edge(flow, hl_flow_block(flow, block)->first_in); (edge); \
         (edge) = hl_flow_edge(flow, (edge)->next_in))

/* How many loops hold the block. */
static inline guint hl_flow_depth(const HlControlFlow *flow, guint32 block)
{
    guint32 loop = hl_flow_block(flow, block)->loop;
    return loop == HL_NO_ID ? 0 : hl_flow_loop(flow, loop)->depth;
}

gboolean hl_flow_dominates(const HlControlFlow *flow, guint32 dominator, guint32 block);

/* Whether `inner` is `outer` or lies in it. HL_NO_ID stands for the whole body. */
gboolean hl_flow_loop_holds(const HlControlFlow *flow, guint32 outer, guint32 inner);

/* Whether the block has only the filling that aligns what follows. */
gboolean hl_flow_is_padding(const HlControlFlow *flow, guint32 block);
