/* Each line has the number that --copy takes. */
#include "ui/text/copies.h"

#define MAX_COPIES_NAMED 8
#define MAX_INSTANCES_NAMED 20

void hl_text_other_copies(HlPage *page, GArray *copies, GPtrArray *figures, guint first)
{
    if (first >= copies->len)
        return;
    hl_end_line(page);
    hl_putf(page, HL_PLAIN,
            "%u more cop%s; show one with --copy N, or all with --all-copies:", copies->len - first,
            copies->len - first == 1 ? "y" : "ies");
    hl_end_line(page);
    for (guint i = first; i < MIN(copies->len, first + MAX_COPIES_NAMED); i++) {
        HlCopy copy = *hl_at(copies, HlCopy, i);
        g_autofree char *where = copy.scope ? hl_copy_text(copy) : g_strdup(hl_copy_function(copy)->instance);
        hl_putf(page, HL_PLAIN, "%4u  %7s  ", i + 1, (const char *)figures->pdata[i]);
        hl_put_head(page, HL_DIM, where, page->width - page->column);
        hl_end_line(page);
    }
    if (copies->len > first + MAX_COPIES_NAMED)
        hl_put_lines(page, HL_DIM, "   ⋮", 0);
}

void hl_text_instances(HlPage *page, GArray *copies)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < copies->len; i++) {
        const char *instance = hl_copy_function(*hl_at(copies, HlCopy, i))->instance;
        if (g_hash_table_add(seen, (gpointer)instance) && g_hash_table_size(seen) <= MAX_INSTANCES_NAMED)
            g_string_append_printf(list, "\n--copy %-3u %s", i + 1, instance);
    }
    if (g_hash_table_size(seen) < 2)
        return;
    hl_end_line(page);
    hl_putf(page, HL_PLAIN, "%u instances:", g_hash_table_size(seen));
    hl_put_lines(page, HL_DIM,
                 g_string_append(list, g_hash_table_size(seen) > MAX_INSTANCES_NAMED ? "\n⋮" : "")->str, 2);
}
