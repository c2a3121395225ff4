/* Draws call trees. */
#include "base/units.h"
#include "ui/text/parts.h"
#include "ui/text/tables.h"

/* Deeper calls are drawn at this depth, with their true depth as a number. */
#define MAX_INDENT 32
#define LEAST_NAME_WIDTH 10

/* Only recursion goes deeper, and it may do so for thousands of lines. */
#define MAX_LEVELS 256

typedef struct {
    guint32 next; /* the next child to draw */
    guint32 end;
    gsize prefix; /* the length of its children's prefix */
} Level;

typedef struct {
    HlPage *page;
    const HlReading *reading;
    GArray *tree;
    gboolean is_of_callers;
    double least;
    guint deepest_indent; /* in levels */
} Drawing;

static const HlTreeNode *node_at(const Drawing *drawing, guint32 index)
{
    return hl_at(drawing->tree, HlTreeNode, index);
}

static gboolean is_shown(const Drawing *drawing, guint32 index, guint32 end)
{
    return index < end && node_at(drawing, index)->total >= drawing->least;
}

/* A library frame that only passes on to one other says nothing. */
static gboolean only_passes_on(const Drawing *drawing, guint32 index)
{
    const HlTreeNode *node = node_at(drawing, index);
    return drawing->least > 0 && !hl_profile_is_own(drawing->reading->profile, node->function) &&
           index + 1 < node->end && node->total - node[1].total < drawing->least &&
           is_shown(drawing, index + 1, node->end);
}

static void put_node(const Drawing *drawing, const HlTreeNode *node, const char *prefix, guint folded)
{
    HlPage *page = drawing->page;
    const HlReading *reading = drawing->reading;
    gboolean is_own = hl_profile_is_own(reading->profile, node->function);
    hl_page_mark(page, (HlMark){node->function + 1});
    hl_put_share(page, node->total, reading->total);
    if (!drawing->is_of_callers) {
        hl_put(page, HL_PLAIN, " ");
        hl_put_share(page, node->self, reading->total);
    }
    hl_put(page, HL_PLAIN, "  ");
    hl_put(page, HL_DIM, prefix);
    if (node->depth > (page->is_endless ? 2 * MAX_INDENT : drawing->deepest_indent + 1))
        hl_putf(page, HL_DIM, "[%u] ", node->depth);
    g_autofree char *label = hl_function_label(reading, node->function);
    gboolean has_place = drawing->is_of_callers && is_own && node->line && node->depth > 1;
    g_autofree char *place = has_place ? hl_place_text(node->file, node->line) : NULL;
    guint place_width = place ? MIN(hl_text_width(place), hl_room(page, 0) / 2) : 0;
    hl_put_name(page, is_own ? HL_BOLD : HL_PLAIN, label,
                MAX(hl_room(page, 0) - place_width, LEAST_NAME_WIDTH + 2) - 2);
    g_autoptr(GString) notes = g_string_new(node->is_inlined ? " (inlined)" : "");
    if (folded)
        g_string_append_printf(notes, " … %u more library frame%s", folded, hl_plural(folded));
    guint note_room = hl_room(page, place_width + 2) - place_width - 2;
    if (note_room > 0)
        hl_put_head(page, HL_DIM, notes->str, note_room);
    if (place) {
        hl_put(page, HL_DIM, "  ");
        hl_put_place(page, place, hl_room(page, LEAST_NAME_WIDTH));
    }
    hl_end_line(page);
}

static void put_depth_note(HlPage *page, const HlReading *reading)
{
    hl_putf(page, HL_DIM, "Calls more than %d levels deep are left out; %s--min 0 shows them all.",
            MAX_LEVELS, reading->query.folds_recursion ? "" : "--fold-recursion shows them folded, and ");
    hl_end_line(page);
}

void hl_text_tree(HlPage *page, const HlReading *reading, GArray *tree, gboolean is_of_callers,
                  double least_share)
{
    Drawing drawing = {page, reading, tree, is_of_callers, least_share * hl_at(tree, HlTreeNode, 0)->total};
    drawing.deepest_indent = page->is_endless ? MAX_INDENT : CLAMP((page->width - 30) / 4, 1, MAX_INDENT);
    hl_page_mark(page, (HlMark){.heading = HL_HEADING_COLUMNS});
    hl_put_head(page, HL_DIM,
                is_of_callers ? " total  function, then its callers"
                              : " total   self  function, then what it calls",
                hl_room(page, 1));
    hl_end_line(page);
    g_autoptr(GString) prefix = g_string_new(NULL);
    g_autoptr(GArray) levels = hl_array_new(Level);
    hl_push(levels, Level, 1, tree->len, 0);
    gboolean is_too_deep = FALSE;
    while (levels->len > 0) {
        Level *level = hl_last(levels, Level);
        gboolean has_more = is_shown(&drawing, level->next, level->end);
        if (!has_more || (least_share > 0 && levels->len > MAX_LEVELS)) {
            is_too_deep |= has_more;
            g_array_set_size(levels, levels->len - 1);
            continue;
        }
        guint32 index = level->next;
        level->next = node_at(&drawing, index)->end;
        gboolean is_last = !is_shown(&drawing, level->next, level->end);
        gboolean is_top = levels->len == 1;
        guint32 last = index;
        while (only_passes_on(&drawing, last) && only_passes_on(&drawing, last + 1))
            last++;
        g_string_append(g_string_truncate(prefix, level->prefix), is_top ? "" : is_last ? "└ " : "├ ");
        put_node(&drawing, node_at(&drawing, index), prefix->str, last - index);
        g_string_append(g_string_truncate(prefix, level->prefix),
                        is_top || levels->len > drawing.deepest_indent ? ""
                        : is_last                                      ? "  "
                                                                       : "│ ");
        hl_push(levels, Level, last + 1, node_at(&drawing, last)->end, prefix->len);
    }
    if (is_too_deep)
        put_depth_note(page, reading);
}
