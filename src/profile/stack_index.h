/* Finds a node of the stack tree by its parent and its location.
 *
 * Most nodes have few children, which were added soon after them. Searching those in a list reads memory that
 * is still in the cache, where a hash table would miss it for every node. So a node's children are listed
 * until it has too many, and from then on all of them are in one hash table, with the roots. */
#pragma once

#include "base/arrays.h"
#include "base/ids.h"

/* A stack is its innermost node. Parents have lower ids. */
typedef struct {
    guint32 parent; /* or HL_NO_ID */
    guint32 location;
} HlStackNode;

/* All zeros is an empty index. */
typedef struct {
    GArray *links; /* for each node */
    HlIdMap hashed;
} HlStackIndex;

void hl_stack_index_clear(HlStackIndex *index);

/* The id of `node` in `stacks` (HlStackNode), to which it is appended if it is new. Nodes that were appended
 * in another way are not found. */
guint32 hl_stack_index_intern(HlStackIndex *index, GArray *stacks, HlStackNode node);
