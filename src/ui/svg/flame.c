/* A group for each frame, with what the script needs to zoom in its attributes. */
#include "ui/svg/flame.h"

#include "base/units.h"
#include "profile/role.h"
#include "profile/tree.h"
#include "ui/assets.h"
#include "ui/text/parts.h"

#include <math.h>

#define MARGIN 10
#define HEADER 62
#define FOOTER 26
#define ROW 18
#define CHARACTER_WIDTH 7.3
#define NARROWEST 0.1 /* pixels */
#define NOTICEABLE 12 /* pixels */
#define LEAST_DEPTH 40
#define MAX_DEPTH 1000

static const char style[] =
    "text{font:12px monospace;fill:#111}.title{font:bold 14px sans-serif}.ui{font:12px sans-serif}"
    ".link{fill:#0b57d0;cursor:pointer}g.f{cursor:pointer}g.f text{pointer-events:none}"
    ".own{fill:#f5b04a}.library{fill:#a8d2ee}.allocator{fill:#e3a6c8}.kernel{fill:#7fcfb3}"
    ".inlined{fill-opacity:.55;stroke:#555;stroke-width:.6;stroke-dasharray:3 2}"
    ".match rect{fill:#f0e442;stroke:#000;stroke-width:1}.chosen "
    "rect{stroke:#000;stroke-width:2;stroke-dasharray:none}";

/* Through a page, which cuts by columns and disarms what XML cannot hold. */
static void append_text(GString *out, const char *text, guint columns)
{
    g_autoptr(HlPage) page = hl_page_new(FALSE, 0);
    hl_put_head(page, HL_PLAIN, text, columns);
    g_string_replace(page->text, "\xef\xbf\xbe", "\xef\xbf\xbd", 0);
    g_string_replace(page->text, "\xef\xbf\xbf", "\xef\xbf\xbd", 0);
    g_autofree char *escaped = g_markup_escape_text(page->text->str, -1);
    g_string_append(out, escaped);
}

static void put_header(GString *out, const HlReading *reading, guint width, guint height)
{
    static const char *const legend[][2] = {{"own", "your code"},
                                            {"library", "libraries"},
                                            {"allocator", "allocator"},
                                            {"kernel", "kernel"},
                                            {"own inlined", "inlined"}};
    g_autoptr(HlPage) heading = hl_page_new(FALSE, width / 8);
    hl_put_heading(heading, reading);
    g_string_append_printf(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" "
        "height=\"%u\" viewBox=\"0 0 %u %u\">\n"
        "<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<text class=\"title\" "
        "x=\"%d\" y=\"22\">",
        width, height, width, height, style, MARGIN);
    append_text(out, g_strchomp(heading->text->str), width / 8);
    g_string_append(out, "</text>\n");
    for (guint i = 0; i < G_N_ELEMENTS(legend); i++)
        g_string_append_printf(out,
                               "<rect class=\"%s\" x=\"%u\" y=\"34\" width=\"12\" height=\"12\"/><text "
                               "class=\"ui\" x=\"%u\" y=\"44\">%s</text>\n",
                               legend[i][0], MARGIN + 90 * i, MARGIN + 90 * i + 16, legend[i][1]);
    g_string_append_printf(
        out,
        "<text id=\"search\" class=\"ui link\" x=\"%u\" y=\"44\" text-anchor=\"end\"></text>\n"
        "<text id=\"reset\" class=\"ui link\" x=\"%u\" y=\"44\" text-anchor=\"end\"></text>\n",
        width - MARGIN, width - MARGIN - 70);
}

/* What all the frames of a function share. */
typedef struct {
    char *label;
    char *opening; /* of the group's last attribute and its title */
    const char *role;
} Look;

static void clear_look(gpointer look)
{
    g_free(((Look *)look)->label);
    g_free(((Look *)look)->opening);
}

static const Look *look_of(GArray *looks, const HlReading *reading, guint32 function)
{
    Look *look = hl_at(looks, Look, function);
    if (!look->label) {
        look->label = hl_function_label(reading, function);
        GString *text = g_string_new("data-name=\"");
        append_text(text, look->label, G_MAXINT);
        g_string_append(text, "\"><title>");
        append_text(text, hl_reading_name(reading, function), G_MAXINT);
        look->opening = g_string_free(text, FALSE);
        look->role = hl_role_name(hl_profile_role(reading->profile, function));
    }
    return look;
}

static void put_frame(GString *out, const HlReading *reading, const HlTreeNode *node, const Look *look,
                      double start, double scale, guint y)
{
    double width = node->total * scale;
    /* In whole numbers, as printing doubles would take a fifth of all the time. */
    guint x = (guint)lround(100 * (MARGIN + start * scale));
    guint drawn = (guint)lround(100 * (width > 2 ? width - 1 : width));
    HlFigure share = hl_format_share(node->total, reading->total);
    gboolean is_tiny = share.text[0] == '<';
    g_string_append_printf(
        out,
        "<g class=\"f\" data-start=\"%lde-9\" data-share=\"%lde-9\" data-depth=\"%u\" %s%s: %s, %s%s</title>"
        "<rect class=\"%s%s\" x=\"%u.%02u\" y=\"%u\" width=\"%u.%02u\" height=\"%d\" rx=\"2\"/>"
        "<text x=\"%u.%02u\" y=\"%u\">",
        lround(1e9 * start / reading->total), lround(1e9 * node->total / reading->total), node->depth,
        look->opening, node->is_inlined ? " (inlined)" : "",
        hl_format_value(node->total, reading->metric->unit).text, is_tiny ? "&lt;" : "", share.text + is_tiny,
        look->role, node->is_inlined ? " inlined" : "", x / 100, x % 100, y, drawn / 100, drawn % 100,
        ROW - 1, x / 100 + 3, x % 100, y + ROW - 5);
    if (width > 4 * CHARACTER_WIDTH) {
        guint room = (guint)((width - 6) / CHARACTER_WIDTH);
        append_text(out, hl_label_within(look->label, room), room);
    }
    g_string_append(out, "</text></g>\n");
}

/* One rare, deep stack must not push all that matters off the screen. */
static guint depth_worth_drawing(const GArray *tree, double scale)
{
    guint depth = LEAST_DEPTH;
    for (guint i = 1; i < tree->len; i++) {
        const HlTreeNode *node = hl_at(tree, HlTreeNode, i);
        if (node->total * scale >= NOTICEABLE)
            depth = MAX(depth, node->depth);
    }
    return MIN(depth, MAX_DEPTH);
}

GString *hl_svg_flame(const HlReading *reading, gboolean is_inverted, guint width)
{
    g_autoptr(GArray) tree = is_inverted ? hl_tree_bottom_up(reading) : hl_tree_top_down(reading);
    double scale = reading->total > 0 ? (width - 2 * MARGIN) / reading->total : 0;
    g_autoptr(GArray) shown = hl_array_new(guint32);
    guint limit = depth_worth_drawing(tree, scale);
    guint depth = 1;
    for (guint32 i = 1; i < tree->len;) {
        const HlTreeNode *node = hl_at(tree, HlTreeNode, i);
        gboolean is_shown = node->total * scale >= NARROWEST && node->depth <= limit;
        if (is_shown)
            g_array_append_val(shown, i);
        depth = MAX(depth, is_shown ? node->depth : 0);
        i = is_shown ? i + 1 : node->end;
    }
    GString *out = g_string_new(NULL);
    guint height = HEADER + depth * ROW + FOOTER;
    put_header(out, reading, width, height);
    g_autoptr(GArray) looks = g_array_set_size(hl_array_new(Look), reading->profile->functions->len);
    g_array_set_clear_func(looks, clear_look);
    g_autofree double *next = g_new0(double, depth + 2);
    for (guint i = 0; i < shown->len; i++) {
        const HlTreeNode *node = hl_at(tree, HlTreeNode, *hl_at(shown, guint32, i));
        put_frame(out, reading, node, look_of(looks, reading, node->function), next[node->depth], scale,
                  HEADER + (is_inverted ? node->depth - 1 : depth - node->depth) * ROW);
        next[node->depth + 1] = next[node->depth];
        next[node->depth] += node->total;
    }
    guint left_out = tree->len - 1 - shown->len;
    g_string_append_printf(out, "<text id=\"status\" class=\"ui\" x=\"%d\" y=\"%u\">%s", MARGIN, height - 8,
                           shown->len == 0 ? "No samples."
                           : is_inverted   ? "Width is cost; each function has its callers below it."
                                           : "Width is cost; each function has what it calls above it.");
    if (!reading->profile->run.complete)
        g_string_append(out, " This profile is incomplete.");
    if (left_out)
        g_string_append_printf(out, " %s frames are too narrow or too deep to draw.",
                               hl_format_count(left_out).text);
    g_string_append_printf(out, "</text>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", hl_asset_svg_script);
    return out;
}
