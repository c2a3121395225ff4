/* Outlines, and the shortest edit between two of them by Myers' algorithm. */
#include "listing/compare.h"

#include "base/files.h"

/* Memory grows with the square of this. Past it, all is shown as replaced. */
#define MAX_EDITS 4000

static void clear_row(gpointer data)
{
    HlOutlineRow *row = data;
    g_free(row->text);
    g_free(row->key);
}

HlOutline *hl_outline_new(const char *copy)
{
    HlOutline *outline = g_new(HlOutline, 1);
    *outline = (HlOutline){g_strdup(copy), hl_array_new(HlOutlineRow)};
    g_array_set_clear_func(outline->rows, clear_row);
    return outline;
}

void hl_outline_free(HlOutline *outline)
{
    g_free(outline->copy);
    g_array_unref(outline->rows);
    g_free(outline);
}

/* Takes out the digits after each `prefix`, and gives the last such number. */
static guint32 drop_numbers(GString *text, const char *prefix)
{
    guint32 number = 0;
    for (const char *at = text->str; (at = strstr(at, prefix));) {
        at += strlen(prefix);
        number = g_ascii_isdigit(*at) ? (guint32)g_ascii_strtoull(at, NULL, 10) : number;
        g_string_erase(text, at - text->str, (gssize)strspn(at, G_CSET_DIGITS));
    }
    return number;
}

/* Whether it refers to `__FILE__`, as an assertion does. That differs between builds in two folders. */
static gboolean names_own_file(const HlInstruction *instruction)
{
    g_autofree char *ending =
        instruction->file ? g_strconcat(hl_path_base(instruction->file), "\"", NULL) : NULL;
    return ending && g_str_has_suffix(instruction->comment, ending);
}

static void add_instruction(HlOutline *outline, const HlInstruction *instruction)
{
    const char *comment = instruction->comment;
    g_autofree char *address = g_strdup_printf("0x%" G_GINT64_MODIFIER "x", instruction->meaning.target);
    GString *key = g_string_new(instruction->text);
    guint32 label = drop_numbers(key, ".L");
    drop_numbers(key, ".LC");
    drop_numbers(key, "{closure:");
    if (instruction->meaning.ref != HL_REF_NONE && instruction->meaning.ref != HL_REF_IMMEDIATE)
        g_string_replace(key, address, "ADDRESS", 1);
    /* A string of unknown length runs on into its neighbours. */
    if (comment && !g_str_has_suffix(comment, "…") && !names_own_file(instruction))
        g_string_append(key, comment);
    hl_push(outline->rows, HlOutlineRow,
            g_strconcat(instruction->text, comment ? "  ; " : NULL, comment, NULL), g_string_free(key, FALSE),
            label, instruction->line);
}

HlOutline *hl_listing_outline(const HlListing *listing)
{
    g_autofree char *copy = g_strconcat(listing->function->instance, listing->host ? " inlined into " : NULL,
                                        listing->host ? listing->host->name : NULL, NULL);
    HlOutline *outline = hl_outline_new(copy);
    for (guint i = 0; i < listing->instructions->len; i++) {
        const HlInstruction *instruction = hl_at(listing->instructions, HlInstruction, i);
        const guint32 labels[] = {instruction->gap_label, instruction->label};
        for (guint j = 0; j < G_N_ELEMENTS(labels); j++)
            if (labels[j])
                hl_push(outline->rows, HlOutlineRow, g_strdup_printf(".L%u:", labels[j]), g_strdup(".L:"),
                        labels[j], 0, TRUE);
        if (!instruction->meaning.is_padding)
            add_instruction(outline, instruction);
    }
    return outline;
}

static const HlOutlineRow *row_at(const HlOutline *outline, int index)
{
    return hl_at(outline->rows, HlOutlineRow, index);
}

/* `reach[i]` is how far into `before` a path of `edits` edits gets, of which `i` are removals. Whether the
 * best such path ends in an addition, given the `previous` round's. */
static gboolean ends_in_addition(const int *previous, int edits, int removals)
{
    return removals == 0 || (removals < edits && previous[removals - 1] < previous[removals]);
}

/* For each row of `before`, its partner in `after`, or -1. */
static int *align(const HlOutline *before, const HlOutline *after)
{
    int old_count = (int)before->rows->len;
    int new_count = (int)after->rows->len;
    int *partners = g_new(int, old_count + 1);
    memset(partners, -1, sizeof(int) * (gsize)(old_count + 1));
    g_autoptr(GPtrArray) rounds = g_ptr_array_new_with_free_func(g_free);
    int removals = -1;
    for (int edits = 0; edits <= MAX_EDITS && removals < 0; edits++) {
        const int *previous = edits ? rounds->pdata[edits - 1] : (int[]){0};
        int *reach = g_new0(int, edits + 1);
        g_ptr_array_add(rounds, reach);
        for (int i = 0; i <= edits && removals < 0; i++) {
            int x = ends_in_addition(previous, edits, i) ? previous[i] : previous[i - 1] + 1;
            int y = x + edits - 2 * i;
            for (;
                 x < old_count && y < new_count && strcmp(row_at(before, x)->key, row_at(after, y)->key) == 0;
                 y++)
                x++;
            reach[i] = x;
            removals = x == old_count && y == new_count ? i : -1;
        }
    }
    for (int edits = (int)rounds->len - 1; edits >= 0 && removals >= 0; edits--) {
        const int *previous = edits ? rounds->pdata[edits - 1] : (int[]){0};
        gboolean added = ends_in_addition(previous, edits, removals);
        int end = ((const int *)rounds->pdata[edits])[removals];
        for (int x = added ? previous[removals] : previous[removals - 1] + 1; x < end; x++)
            partners[x] = x + edits - 2 * removals;
        removals -= !added;
    }
    return partners;
}

/* Two jumps are the same only if their labels are partners. */
static void part_unlike_jumps(const HlOutline *before, const HlOutline *after, int *partners)
{
    g_auto(HlIdMap) labels = {0};
    for (int x = 0; x < (int)before->rows->len; x++)
        if (row_at(before, x)->is_label)
            hl_id_map_intern(&labels, row_at(before, x)->label,
                             partners[x] < 0 ? 0 : row_at(after, partners[x])->label);
    for (int x = 0; x < (int)before->rows->len; x++) {
        guint32 expected = hl_id_map_get(&labels, row_at(before, x)->label);
        if (partners[x] >= 0 && expected != HL_NO_ID && expected != row_at(after, partners[x])->label)
            partners[x] = -1;
    }
}

static void add_edit(HlChanges *changes, char sign, const HlOutlineRow *row)
{
    hl_push(changes->edits, HlEdit, sign, row);
    changes->removed += sign == '-' && !row->is_label;
    changes->added += sign == '+' && !row->is_label;
    changes->has_changes |= sign != ' ';
}

HlChanges *hl_outline_compare(const HlOutline *before, const HlOutline *after)
{
    g_autofree int *partners = align(before, after);
    part_unlike_jumps(before, after, partners);
    HlChanges *changes = g_new(HlChanges, 1);
    *changes = (HlChanges){hl_array_new(HlEdit)};
    int y = 0;
    for (int x = 0; x < (int)before->rows->len; x++) {
        while (y < partners[x])
            add_edit(changes, '+', row_at(after, y++));
        add_edit(changes, partners[x] < 0 ? '-' : ' ',
                 partners[x] < 0 ? row_at(before, x) : row_at(after, y++));
    }
    while (y < (int)after->rows->len)
        add_edit(changes, '+', row_at(after, y++));
    return changes;
}

void hl_changes_free(HlChanges *changes)
{
    g_array_unref(changes->edits);
    g_free(changes);
}
