/* Follows the jumps of a body. */
#include "listing/flow.h"

#include "base/units.h"
#include "flow/flow.h"

/* An arrow longer than a few screens helps nobody. */
#define MAX_LOOP_LENGTH 300
#define MAX_NAMED_TARGETS 24

static gboolean falls_through(HlFlow flow)
{
    return flow == HL_FLOW_NEXT || flow == HL_FLOW_BRANCH || flow == HL_FLOW_CALL;
}

/* For each instruction, the index of the one to which it jumps, or HL_NO_ID. */
static guint32 *find_targets(GArray *decoded)
{
    g_auto(HlIdMap) by_address = {0};
    for (guint32 i = 0; i < decoded->len; i++)
        hl_id_map_intern(&by_address, hl_at(decoded, HlDecoded, i)->address, i);
    guint32 *targets = g_new0(guint32, decoded->len);
    for (guint32 i = 0; i < decoded->len; i++) {
        const HlMeaning *meaning = &hl_at(decoded, HlDecoded, i)->meaning;
        gboolean jumps = meaning->ref == HL_REF_CODE && meaning->flow != HL_FLOW_CALL;
        targets[i] = jumps ? hl_id_map_get(&by_address, meaning->target) : HL_NO_ID;
    }
    return targets;
}

/* Compilers also jump back from code that they moved out of the way. It is a loop only if `last` can be
 * reached from `first`. */
static gboolean is_loop(GArray *decoded, const guint32 *targets, guint32 first, guint32 last)
{
    if (last - first >= MAX_LOOP_LENGTH)
        return FALSE;
    guint8 reached[MAX_LOOP_LENGTH] = {TRUE};
    for (guint32 i = first; i < last; i++) {
        if (!reached[i - first])
            continue;
        reached[i + 1 - first] |= (guint8)falls_through(hl_at(decoded, HlDecoded, i)->meaning.flow);
        if (targets[i] > i && targets[i] <= last)
            reached[targets[i] - first] = TRUE;
    }
    return reached[last - first];
}

static int compare_loops(gconstpointer a, gconstpointer b)
{
    const HlLoop *left = a;
    const HlLoop *right = b;
    return HL_COMPARE(left->last - left->first, right->last - right->first);
}

/* Where the label goes for a jump to `target`: on that instruction, or on the gap that holds it. NULL if it
 * lies before or after the copy. */
static guint32 *label_slot(HlListing *listing, const guint32 *listed, const guint32 *next_listed,
                           guint32 target)
{
    if (target == HL_NO_ID || next_listed[target] == HL_NO_ID)
        return NULL;
    HlInstruction *next = hl_at(listing->instructions, HlInstruction, next_listed[target]);
    if (listed[target] != HL_NO_ID || (next_listed[target] > 0 && next->gap == 0))
        return &next->label;
    return next->gap ? &next->gap_label : NULL;
}

static void number_labels_and_blocks(GArray *instructions)
{
    guint32 count = 0;
    for (guint i = 0; i < instructions->len; i++) {
        HlInstruction *instruction = hl_at(instructions, HlInstruction, i);
        HlFlow before = i ? instruction[-1].meaning.flow : HL_FLOW_JUMP;
        if (instruction->gap_label)
            instruction->gap_label = ++count;
        if (instruction->label)
            instruction->label = ++count;
        instruction->starts_block = instruction->label || instruction->gap_label ||
                                    instruction->starts_part ||
                                    (before != HL_FLOW_NEXT && before != HL_FLOW_CALL);
    }
}

/* From one decoded instruction to another. */
typedef struct {
    guint32 from;
    guint32 to;
} TableJump;

static int compare_jumps(gconstpointer a, gconstpointer b)
{
    const TableJump *left = a;
    const TableJump *right = b;
    return left->from != right->from ? HL_COMPARE(left->from, right->from) : HL_COMPARE(left->to, right->to);
}

static gboolean lists_indirect_jump(const HlListing *listing)
{
    for (guint i = 0; i < listing->instructions->len; i++) {
        const HlInstruction *instruction = hl_at(listing->instructions, HlInstruction, i);
        /* One that reads its target from a fixed place is a tail call. */
        if (instruction->meaning.flow == HL_FLOW_JUMP && instruction->meaning.ref != HL_REF_CODE &&
            !instruction->meaning.is_relative)
            return TRUE;
    }
    return FALSE;
}

/* TableJump, in order: those of the listed instructions. None if the control flow is in doubt. */
static GArray *find_table_jumps(const HlListing *listing, HlDisassembler *disassembler, const guint32 *listed)
{
    GArray *jumps = hl_array_new(TableJump);
    if (!lists_indirect_jump(listing))
        return jumps;
    g_auto(HlCallees) callees = {0};
    hl_callees_init(&callees, listing->module, disassembler);
    g_autoptr(HlControlFlow) flow = hl_control_flow_new(listing->copy.body, &callees, NULL);
    for (guint i = 0; flow && !flow->unknown && i < flow->edges->len; i++) {
        const HlEdge *edge = hl_flow_edge(flow, i);
        guint32 from = hl_flow_block(flow, edge->from)->last;
        if (edge->kind == HL_EDGE_TABLE && listed[from] != HL_NO_ID)
            hl_push(jumps, TableJump, from, hl_flow_block(flow, edge->to)->first);
    }
    g_array_sort(jumps, compare_jumps);
    return jumps;
}

static void name_table_targets(HlListing *listing, GArray *jumps, const guint32 *listed,
                               const guint32 *next_listed)
{
    for (guint i = 0; i < jumps->len;) {
        guint32 from = hl_at(jumps, TableJump, i)->from;
        g_autoptr(GString) text = g_string_new(NULL);
        guint named = 0;
        guint others = 0;
        guint32 previous = 0;
        for (; i < jumps->len && hl_at(jumps, TableJump, i)->from == from; i++) {
            const guint32 *slot = label_slot(listing, listed, next_listed, hl_at(jumps, TableJump, i)->to);
            if (slot && *slot == previous)
                continue;
            previous = slot ? *slot : previous;
            if (slot && named < MAX_NAMED_TARGETS)
                g_string_append_printf(text, "%s.L%u", named++ ? ", " : "", *slot);
            else
                others++;
        }
        if (others)
            g_string_append_printf(text, "%s%u other place%s", named ? " and " : "", others,
                                   hl_plural(others));
        hl_at(listing->instructions, HlInstruction, listed[from])->table_targets =
            hl_intern(listing->strings, text->str);
    }
}

guint32 *hl_listing_trace_flow(HlListing *listing, GArray *decoded, const guint32 *listed,
                               HlDisassembler *disassembler)
{
    g_autofree guint32 *targets = find_targets(decoded);
    g_autofree guint32 *next_listed = g_new0(guint32, decoded->len);
    for (guint32 i = decoded->len, next = HL_NO_ID; i-- > 0;)
        next_listed[i] = next = listed[i] != HL_NO_ID ? listed[i] : next;

    g_auto(HlIdMap) loop_heads = {0};
    for (guint32 i = decoded->len; i-- > 0;) {
        guint32 *slot = listed[i] != HL_NO_ID ? label_slot(listing, listed, next_listed, targets[i]) : NULL;
        if (!slot)
            continue;
        *slot = TRUE;
        guint32 head = next_listed[targets[i]];
        if (targets[i] <= i && hl_id_map_get(&loop_heads, head) == HL_NO_ID &&
            is_loop(decoded, targets, targets[i], i)) {
            hl_id_map_intern(&loop_heads, head, 0);
            hl_push(listing->loops, HlLoop, head, listed[i]);
        }
    }
    g_array_sort(listing->loops, compare_loops);
    g_autoptr(GArray) table_jumps = find_table_jumps(listing, disassembler, listed);
    for (guint i = 0; i < table_jumps->len; i++) {
        guint32 *slot = label_slot(listing, listed, next_listed, hl_at(table_jumps, TableJump, i)->to);
        if (slot)
            *slot = TRUE;
    }
    number_labels_and_blocks(listing->instructions);
    name_table_targets(listing, table_jumps, listed, next_listed);

    guint32 *labels = g_new0(guint32, listing->instructions->len);
    for (guint32 i = 0; i < decoded->len; i++) {
        const guint32 *slot =
            listed[i] != HL_NO_ID ? label_slot(listing, listed, next_listed, targets[i]) : NULL;
        if (slot)
            labels[listed[i]] = *slot;
    }
    return labels;
}
