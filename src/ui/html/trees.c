/* Builds a call tree of bounded size, and writes it as columns. */
#include "ui/html/trees.h"

#include "formats/calls.h"
#include "ui/html/column.h"

#define MAX_STACKS 120000
#define MAX_NODES 500000

/* A Reading knows only the stacks that have a value of its own metric. */
static const HlReading *reading_that_has(GPtrArray *readings, guint32 stack)
{
    guint index = 0;
    while (index + 1 < readings->len &&
           ((const HlReading *)readings->pdata[index])->path_of_stack[stack] == HL_NO_ID)
        index++;
    return readings->pdata[index];
}

static guint32 add_innermost_frame(HlCalls *calls, const HlReading *reading, guint32 stack, guint32 elided)
{
    guint32 root = hl_calls_child(calls, HL_NO_ID, &(HlPathNode){.function = elided});
    return hl_calls_child(calls, root, hl_reading_path(reading, reading->path_of_stack[stack]));
}

static void add_nodes(json_object *tree, const HlCalls *calls, GString *column)
{
    /* How many nodes back the parent is; 0 for a root. */
    for (guint32 i = 0; i < calls->nodes->len; i++) {
        guint32 parent = hl_at(calls->nodes, HlCallNode, i)->parent;
        hl_column_add(column, parent == HL_NO_ID ? 0 : i - parent);
    }
    hl_column_finish(column, tree, "ups");

    for (guint32 i = 0; i < calls->nodes->len; i++) {
        const HlPathNode *frame = hl_at(calls->frames, HlPathNode, hl_at(calls->nodes, HlCallNode, i)->frame);
        hl_column_add(column, 2.0 * frame->function + frame->is_inlined);
    }
    hl_column_finish(column, tree, "frames");
}

static guint32 stack_of(const HlPageSums *sums, guint32 number)
{
    return *hl_at(sums->stacks, guint32, number);
}

/* In the order of their numbers, so that neighbours in `leaves` differ little. FALSE if not all fit. */
static gboolean add_all_stacks(HlCalls *calls, const HlPageSums *sums, GPtrArray *readings, guint32 *leaves)
{
    if (sums->stacks->len > MAX_STACKS)
        return FALSE;
    for (guint32 number = 0; number < sums->stacks->len; number++) {
        if (calls->nodes->len >= MAX_NODES)
            return FALSE;
        guint32 stack = stack_of(sums, number);
        leaves[number] = hl_calls_node(calls, reading_that_has(readings, stack), stack);
    }
    return TRUE;
}

/* Gives how many were truncated. */
static guint add_heaviest_stacks(HlCalls *calls, const HlPageSums *sums, GPtrArray *readings, guint32 elided,
                                 guint32 *leaves)
{
    g_autoptr(GArray) order = hl_page_sums_heaviest_stacks(sums);
    guint left_out = 0;
    for (guint i = 0; i < order->len; i++) {
        guint32 number = *hl_at(order, guint32, i);
        guint32 stack = stack_of(sums, number);
        const HlReading *reading = reading_that_has(readings, stack);
        if (i < MAX_STACKS && calls->nodes->len < MAX_NODES) {
            leaves[number] = hl_calls_node(calls, reading, stack);
        } else {
            leaves[number] = add_innermost_frame(calls, reading, stack, elided);
            left_out++;
        }
    }
    return left_out;
}

guint hl_page_tree_add_to(json_object *tree, const HlPageSums *sums, GPtrArray *readings, guint32 elided)
{
    g_auto(HlCalls) calls = hl_calls_new(HL_CALLS_BY_INLINING);
    g_autofree guint32 *leaves = g_new0(guint32, sums->stacks->len);
    guint left_out = 0;
    if (!add_all_stacks(&calls, sums, readings, leaves)) {
        hl_calls_clear(&calls);
        calls = hl_calls_new(HL_CALLS_BY_INLINING);
        left_out = add_heaviest_stacks(&calls, sums, readings, elided, leaves);
    }

    g_autoptr(GString) column = g_string_new(NULL);
    /* As differences, which compress better. */
    double previous = 0;
    for (guint number = 0; number < sums->stacks->len; number++) {
        hl_column_add(column, leaves[number] - previous);
        previous = leaves[number];
    }
    hl_column_finish(column, tree, "leaves");
    add_nodes(tree, &calls, column);
    return left_out;
}
