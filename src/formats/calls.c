/* Interns the calls of each stack. */
#include "formats/calls.h"

HlCalls hl_calls_new(HlCallDetail detail)
{
    return (HlCalls){hl_array_new(HlPathNode), hl_array_new(HlCallNode), .scratch = hl_array_new(HlPathNode),
                     .detail = detail};
}

void hl_calls_clear(HlCalls *calls)
{
    hl_id_map_clear(&calls->files);
    hl_id_map_clear(&calls->homes);
    hl_id_map_clear(&calls->frame_ids);
    hl_id_map_clear(&calls->node_ids);
    hl_id_map_clear(&calls->node_of_stack);
    g_array_unref(calls->scratch);
    g_array_unref(calls->nodes);
    g_array_unref(calls->frames);
}

static guint32 intern_frame(HlCalls *calls, const HlPathNode *call)
{
    HlPathNode frame =
        calls->detail == HL_CALLS_BY_LINE
            ? *call
            : (HlPathNode){.function = call->function,
                           .is_inlined = calls->detail == HL_CALLS_BY_INLINING && call->is_inlined};
    guint32 file = hl_id_map_intern(&calls->files, GPOINTER_TO_SIZE(frame.file), (guint32)calls->files.count);
    guint32 home = hl_id_map_intern(&calls->homes, hl_id_pair(frame.function, 2 * file + frame.is_inlined),
                                    (guint32)calls->homes.count);
    guint32 id = hl_id_map_intern(&calls->frame_ids, hl_id_pair(home, frame.line), calls->frames->len);
    if (id == calls->frames->len)
        g_array_append_val(calls->frames, frame);
    return id;
}

guint32 hl_calls_child(HlCalls *calls, guint32 parent, const HlPathNode *call)
{
    HlCallNode child = {parent, intern_frame(calls, call)};
    guint32 node = hl_id_map_intern(&calls->node_ids, hl_id_pair(parent, child.frame), calls->nodes->len);
    if (node == calls->nodes->len)
        g_array_append_val(calls->nodes, child);
    return node;
}

guint32 hl_calls_node(HlCalls *calls, const HlReading *reading, guint32 stack)
{
    guint32 node = hl_id_map_get(&calls->node_of_stack, stack);
    if (node != HL_NO_ID)
        return node;
    hl_reading_calls(reading, reading->path_of_stack[stack], calls->scratch);
    for (guint i = calls->scratch->len; i-- > 0;)
        node = hl_calls_child(calls, node, hl_at(calls->scratch, HlPathNode, i));
    return hl_id_map_intern(&calls->node_of_stack, stack, node);
}

GArray *hl_calls_sum(HlCalls *calls, const HlReading *reading)
{
    GArray *values = hl_array_new(double);
    for (guint i = 0; i < reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        guint32 node = hl_calls_node(calls, reading, leaf->stack);
        *hl_at(g_array_set_size(values, calls->nodes->len), double, node) += leaf->value;
    }
    return values;
}

void hl_calls_frames(const HlCalls *calls, guint32 node, GArray *frames)
{
    g_array_set_size(frames, 0);
    for (; node != HL_NO_ID; node = hl_at(calls->nodes, HlCallNode, node)->parent)
        g_array_append_val(frames, hl_at(calls->nodes, HlCallNode, node)->frame);
}
