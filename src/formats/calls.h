/* A Reading's stacks in the shape that most formats want: interned frames, and a tree of them. */
#pragma once

#include "profile/reading.h"

/* What tells two frames of one function apart. */
typedef enum { HL_CALLS_BY_FUNCTION, HL_CALLS_BY_INLINING, HL_CALLS_BY_LINE } HlCallDetail;

typedef struct {
    guint32 parent; /* or HL_NO_ID; always lower */
    guint32 frame;
} HlCallNode;

typedef struct {
    GArray *frames; /* HlPathNode, distinct in function, file, line and is_inlined; `parent` means nothing */
    GArray *nodes;  /* HlCallNode */
    HlIdMap files;
    HlIdMap homes;
    HlIdMap frame_ids;
    HlIdMap node_ids;
    HlIdMap node_of_stack;
    GArray *scratch;
    HlCallDetail detail;
} HlCalls;

HlCalls hl_calls_new(HlCallDetail detail);
void hl_calls_clear(HlCalls *calls);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlCalls, hl_calls_clear)

guint32 hl_calls_child(HlCalls *calls, guint32 parent, const HlPathNode *call);

/* The innermost node of a stack that the reading has. Readings of one profile and one --frames may be mixed.
 */
guint32 hl_calls_node(HlCalls *calls, const HlReading *reading, guint32 stack);

/* The reading's value (double) for each node as a whole stack. */
GArray *hl_calls_sum(HlCalls *calls, const HlReading *reading);

/* Replaces `frames` with the ids of the node's frames, innermost first. */
void hl_calls_frames(const HlCalls *calls, guint32 node, GArray *frames);
