/* The flame graph in a terminal: callers on top, and a line for each depth. */
#include "base/units.h"
#include "profile/role.h"
#include "profile/tree.h"
#include "ui/text/parts.h"
#include "ui/tui/screen.h"

typedef struct {
    guint32 node;
    guint start;
    guint width;
} Cell;

static const HlTreeNode *node_at(const HlBrowsed *browsed, guint32 index)
{
    return hl_at(browsed->tree, HlTreeNode, index);
}

/* For each depth from the root's down, a GArray of Cell. Frames narrower than a column are left out. */
static GPtrArray *lay_out(const HlScreen *screen, const HlBrowsed *browsed)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    const HlTreeNode *root = node_at(browsed, screen->root);
    guint first_depth = MAX(root->depth, 1);
    g_autoptr(GArray) next = g_array_set_size(hl_array_new(double), 1);
    for (guint32 i = MAX(screen->root, 1); i < root->end;) {
        const HlTreeNode *node = node_at(browsed, i);
        guint depth = node->depth - first_depth;
        double *start = hl_at(g_array_set_size(next, MAX(next->len, depth + 2)), double, depth);
        double width = node->total / root->total * screen->page->width;
        Cell cell = {i, (guint)(*start + 0.5), (guint)(*start + width + 0.5) - (guint)(*start + 0.5)};
        start[1] = *start;
        *start += width;
        i = cell.width ? i + 1 : node->end;
        if (cell.width && depth == rows->len)
            g_ptr_array_add(rows, hl_array_new(Cell));
        if (cell.width)
            g_array_append_val(rows->pdata[depth], cell);
    }
    return rows;
}

void hl_flame_fill(HlScreen *screen, const HlBrowsed *browsed)
{
    static const HlStyle styles[HL_ROLES] = {HL_BOX_OWN, HL_BOX_LIBRARY, HL_BOX_ALLOCATOR, HL_BOX_KERNEL};
    HlPage *page = screen->page;
    g_autoptr(GPtrArray) rows = lay_out(screen, browsed);
    screen->node = screen->node ? screen->node : browsed->tree->len > 1;
    for (guint depth = 0; depth < rows->len; depth++) {
        GArray *cells = rows->pdata[depth];
        for (guint i = 0; i < cells->len; i++) {
            const Cell *cell = hl_at(cells, Cell, i);
            guint32 function = node_at(browsed, cell->node)->function;
            g_autofree char *whole = hl_function_label(browsed->reading, function);
            const char *label = hl_label_within(whole, cell->width - 1);
            g_autofree char *spaces =
                g_strnfill(cell->width - 1 - MIN(cell->width - 1, hl_text_width(label)), ' ');
            HlStyle style = cell->node == screen->node
                                ? HL_BOX_CHOSEN
                                : styles[hl_profile_role(browsed->reading->profile, function)];
            hl_pad_to(page, cell->start);
            hl_put(page, style, "▏");
            if (cell->width > 1)
                hl_put_head(page, style, label, cell->width - 1);
            hl_put(page, style, spaces);
            if (cell->node == screen->node) {
                screen->cursor = depth;
                hl_page_mark(page, (HlMark){function + 1, NULL, node_at(browsed, cell->node)->total});
            }
        }
        hl_end_line(page);
    }
}

void hl_flame_move(HlScreen *screen, const HlBrowsed *browsed, int down, int right)
{
    g_autoptr(GPtrArray) rows = lay_out(screen, browsed);
    guint depth = screen->cursor + (guint)down;
    GArray *cells = depth < rows->len ? rows->pdata[depth] : NULL;
    for (guint i = 0; cells && i < cells->len; i++) {
        guint32 node = hl_at(cells, Cell, i)->node;
        gboolean is_wanted = down > 0   ? node > screen->node && node < node_at(browsed, screen->node)->end
                             : down < 0 ? node < screen->node && screen->node < node_at(browsed, node)->end
                                        : i - (guint)right < cells->len &&
                                              hl_at(cells, Cell, i - (guint)right)->node == screen->node;
        if (is_wanted) {
            screen->node = node;
            return;
        }
    }
}

gboolean hl_flame_search(HlScreen *screen, const HlBrowsed *browsed, const char *text)
{
    for (guint32 step = 1; step <= browsed->tree->len; step++) {
        guint32 index = (screen->node + step) % browsed->tree->len;
        const HlTreeNode *node = node_at(browsed, index);
        if (index > 0 && strcasestr(hl_reading_name(browsed->reading, node->function), text)) {
            screen->node = index;
            screen->root = node->total * screen->page->width < 4 * browsed->reading->total ? index : 0;
            return TRUE;
        }
    }
    return FALSE;
}
