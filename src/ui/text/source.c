/* Source alone, with a figure for each line; and the list of a module's functions. */
#include "base/units.h"
#include "module/name_parts.h"
#include "ui/text/listing.h"
#include "ui/text/parts.h"

#define SHORT_SOURCE 60
#define CONTEXT_LINES 3
#define TEXT_COLUMN (3 * HL_SHARE_WIDTH + 3) /* where there are costs */
#define MAX_NAME_WIDTH 60

static gboolean is_near_cost(GArray *lines, guint index)
{
    for (guint i = index - MIN(index, CONTEXT_LINES); i < lines->len && i <= index + CONTEXT_LINES; i++) {
        const HlCost *cost = &hl_at(lines, HlListedLine, i)->cost;
        if (cost->self != 0 || cost->callees != 0)
            return TRUE;
    }
    return index == 0;
}

static void put_line(HlPage *page, const HlListedLine *line, gboolean names_file, double total)
{
    if (total > 0) {
        hl_page_mark(page, (HlMark){.heat = line->cost.self + line->cost.callees});
        hl_put_share(page, line->cost.self, total);
        hl_put(page, HL_PLAIN, " ");
        hl_put_share(page, line->cost.self + line->cost.callees, total);
    } else {
        hl_put_right(page, HL_NUMBER, line->instructions ? hl_format_count(line->instructions).text : "",
                     HL_SHARE_WIDTH);
    }
    g_autofree char *number = g_strdup_printf("%u", line->line);
    g_autofree char *place = hl_place_text(line->file, line->line);
    hl_put_right(page, HL_DIM, line->line ? number : "", HL_SHARE_WIDTH);
    hl_put(page, HL_PLAIN, "  ");
    hl_put(page, line->text ? HL_PLAIN : HL_DIM,
           line->text   ? line->text
           : line->line ? place
                        : "(code without a line)");
    if (names_file && line->text)
        hl_putf(page, HL_NAME, "  ‹%s›", place);
    hl_end_line(page);
}

static void put_annotations(HlPage *page, const HlListedLine *line, GArray *annotations)
{
    for (guint i = 0; i < annotations->len; i++) {
        const HlAnnotation *annotation = hl_at(annotations, HlAnnotation, i);
        if (annotation->line != line->line || g_strcmp0(annotation->file, line->file) != 0)
            continue;
        hl_pad_to(page, TEXT_COLUMN + (line->text ? (guint)strspn(line->text, " ") : 0));
        hl_put_annotation(page, annotation);
        hl_end_line(page);
    }
}

void hl_text_source(HlPage *page, GArray *lines, GArray *annotations, const char *file, double total,
                    gboolean folds_cold)
{
    hl_put(page, HL_DIM, total > 0 ? "  self  total  line" : " instr  line");
    hl_end_line(page);
    const HlListedLine *before = NULL;
    for (guint i = 0; i < lines->len; i++) {
        const HlListedLine *line = hl_at(lines, HlListedLine, i);
        if (folds_cold && total > 0 && lines->len > SHORT_SOURCE && !is_near_cost(lines, i))
            continue;
        if (before && before->text && line->line != before->line + 1) {
            hl_put_right(page, HL_DIM, "⋮", (total > 0 ? 3 : 2) * HL_SHARE_WIDTH + (total > 0));
            hl_end_line(page);
        }
        put_line(page, line, g_strcmp0(line->file, file) != 0, total);
        put_annotations(page, line, annotations);
        before = line;
    }
}

static char *match_label(GPtrArray *matches, guint index)
{
    const HlFunction *function = ((const HlMatch *)matches->pdata[index])->function;
    gboolean is_overloaded = FALSE;
    for (guint i = index - (index > 0); i <= index + 1 && i < matches->len; i++)
        is_overloaded |=
            i != index && strcmp(((const HlMatch *)matches->pdata[i])->function->name, function->name) == 0;
    g_autofree char *name = hl_name_shorten(function->name);
    return g_strconcat(name, is_overloaded ? function->signature : NULL, NULL);
}

void hl_text_matches(HlPage *page, GPtrArray *matches)
{
    guint width = 0;
    for (guint i = 0; i < matches->len; i++) {
        g_autofree char *label = match_label(matches, i);
        width = MAX(width, MIN(hl_text_width(label), MAX_NAME_WIDTH));
    }
    hl_put(page, HL_DIM, "  bytes  function");
    hl_end_line(page);
    for (guint i = 0; i < matches->len; i++) {
        const HlMatch *match = matches->pdata[i];
        g_autofree char *label = match_label(matches, i);
        g_autofree char *place = hl_place_text(match->function->file, match->function->line);
        guint inlined = 0;
        for (guint j = 0; j < match->copies->len; j++)
            inlined += hl_at(match->copies, HlCopy, j)->scope != 0;
        hl_put_right(page, HL_PLAIN, hl_format_count((double)*hl_at(match->sizes, guint64, 0)).text, 7);
        hl_put(page, HL_PLAIN, "  ");
        hl_put(page, HL_BOLD, label);
        hl_pad_to(page, 9 + width);
        hl_putf(page, HL_DIM, "  %s", place);
        if (inlined)
            hl_putf(page, HL_NAME, " %sinlined", inlined < match->copies->len ? "also " : "");
        if (inlined > 1)
            hl_putf(page, HL_NAME, " %u times", inlined);
        hl_end_line(page);
    }
}
