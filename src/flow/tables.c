/* Finds jump tables without following registers.
 *
 * A table's address has to be named by some instruction of its function, however far from the jump. So each
 * address that the function names is tried as a table, in both forms: 32-bit distances from the table, and
 * pointers. It is one for as long as its entries are the starts of this function's instructions. Data that
 * only looks like a table adds edges that are never taken, which is safe. */
#include "flow/private.h"

#define RELATIVE_ENTRY_SIZE 4

static void clear_table(gpointer table)
{
    g_array_unref(((HlJumpTable *)table)->targets);
}

/* A recording has no data, but for the first HL_PLACE_BYTES of each constant that its code names. Gives
 * those, or a failed cursor where the module has the data itself. */
static HlCursor kept_start_of(HlModule *module, guint64 table)
{
    HlPlace place;
    gboolean has_data = !module->ops->bytes(module, (HlRange){table, table + RELATIVE_ENTRY_SIZE}).failed;
    if (has_data || !module->ops->describe(module, table, &place) || place.kind != HL_PLACE_CONSTANT)
        return (HlCursor){.failed = TRUE};
    return place.bytes;
}

/* 0 if there is no entry at `at`. */
static guint64 read_entry(HlModule *module, guint64 table, guint64 at, guint size)
{
    if (size != RELATIVE_ENTRY_SIZE)
        return module->ops->pointer_at ? module->ops->pointer_at(module, at) : 0;
    HlCursor entry = module->ops->bytes(module, (HlRange){at, at + size});
    if (entry.failed)
        entry = hl_cursor_at(kept_start_of(module, table), at - table);
    gint64 distance = hl_cursor_int(&entry, size);
    return entry.failed ? 0 : table + (guint64)distance;
}

/* A case that cannot happen has no code, and its label stands at the end or the start of some function. */
static gboolean is_empty_case(HlModule *module, guint64 target)
{
    const HlBody *before = module->ops->body_at(module, target - 1);
    const HlBody *after = module->ops->body_at(module, target);
    if (before != after)
        return TRUE;
    for (guint i = 0; after && i < after->ranges->len; i++)
        if (hl_at(after->ranges, HlRange, i)->start == target)
            return TRUE;
    return FALSE;
}

/* A table of other functions is all empty cases, so only so many are passed over before the first target. */
#define MOST_EMPTY_CASES 256

static void read_table(const HlControlFlow *flow, HlRange table, guint entry_size, GArray *targets)
{
    HlModule *module = flow->body->module;
    g_auto(HlIdMap) seen = {0};
    guint empty_cases = 0;
    for (guint64 at = table.start; at + entry_size <= table.end; at += entry_size) {
        guint64 address = read_entry(module, table.start, at, entry_size);
        guint32 target = hl_id_map_get(&flow->by_address, address);
        if (target != HL_NO_ID && target != 0) {
            if (hl_id_map_intern(&seen, target, targets->len) == targets->len)
                g_array_append_val(targets, target);
            continue;
        }
        if (!address || !is_empty_case(module, address))
            return;
        if (targets->len == 0 && ++empty_cases > MOST_EMPTY_CASES)
            return;
    }
}

static gboolean is_truncated(const HlControlFlow *flow, guint64 table)
{
    HlModule *module = flow->body->module;
    if (kept_start_of(module, table).size < HL_PLACE_BYTES)
        return FALSE;
    guint64 last =
        read_entry(module, table, table + HL_PLACE_BYTES - RELATIVE_ENTRY_SIZE, RELATIVE_ENTRY_SIZE);
    return hl_id_map_get(&flow->by_address, last) != HL_NO_ID;
}

static gboolean names_address(const HlControlFlow *flow, const HlMeaning *meaning)
{
    if (meaning->ref == HL_REF_IMMEDIATE)
        return flow->body->module->has_fixed_addresses;
    return meaning->ref == HL_REF_ADDRESS;
}

static gboolean has_indirect_jump(const HlControlFlow *flow)
{
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        const HlMeaning *meaning = &hl_flow_instruction(flow, i)->meaning;
        if (meaning->flow == HL_FLOW_JUMP && meaning->ref != HL_REF_CODE)
            return TRUE;
    }
    return FALSE;
}

/* The addresses (guint64) that the function names, in order. A table ends at the next one, if not before. */
static GArray *list_named_addresses(const HlControlFlow *flow)
{
    GArray *addresses = hl_array_new(guint64);
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        const HlMeaning *meaning = &hl_flow_instruction(flow, i)->meaning;
        if (names_address(flow, meaning))
            g_array_append_val(addresses, meaning->target);
    }
    hl_push(addresses, guint64, G_MAXUINT64);
    hl_array_sort(addresses, NULL);
    return addresses;
}

GArray *hl_find_jump_tables(const HlControlFlow *flow)
{
    GArray *tables = hl_array_new(HlJumpTable);
    g_array_set_clear_func(tables, clear_table);
    g_autoptr(GArray) named = list_named_addresses(flow);
    gboolean may_have_tables = has_indirect_jump(flow);
    for (guint32 i = 0; i < hl_flow_length(flow); i++) {
        const HlMeaning *meaning = &hl_flow_instruction(flow, i)->meaning;
        if (!names_address(flow, meaning) || meaning->target == G_MAXUINT64)
            continue;
        guint32 label = hl_id_map_get(&flow->by_address, meaning->target);
        g_autoptr(GArray) targets = hl_array_new(guint32);
        if (label != HL_NO_ID && label != 0) {
            g_array_append_val(targets, label);
        } else if (label == HL_NO_ID && may_have_tables) {
            HlRange room = {meaning->target, *hl_at(named, guint64, hl_array_rank(named, meaning->target))};
            read_table(flow, room, RELATIVE_ENTRY_SIZE, targets);
            /* Code may name the middle of a table of pointers, so that is read without a limit. */
            if (targets->len == 0)
                read_table(flow, (HlRange){room.start, G_MAXUINT64}, flow->code->arch->word_size, targets);
        }
        if (targets->len > 0)
            hl_push(tables, HlJumpTable, i, g_steal_pointer(&targets), label != HL_NO_ID,
                    is_truncated(flow, meaning->target));
    }
    return tables;
}
