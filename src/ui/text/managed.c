/* Draws a managed heap's totals, its garbage collections and its types. */
#include "ui/text/managed.h"

#include "base/units.h"

#define COLUMN_WIDTH 13

static void put_collections(HlPage *page, const HlProfile *profile)
{
    HlCollections all = {0};
    for (guint i = 0; i < HL_GENERATIONS; i++)
        hl_collections_add(&all, profile->heap->collections[i]);
    hl_end_line(page);
    if (all.count == 0) {
        hl_put_lines(page, HL_PLAIN, "There was no garbage collection.", 0);
        return;
    }
    hl_putf(page, HL_PLAIN, "%s garbage collection%s paused the program for ",
            hl_format_count((double)all.count).text, hl_plural(all.count));
    hl_put(page, HL_BOLD, hl_format_time((double)all.pause).text);
    hl_putf(page, HL_PLAIN, " (%s of the run)",
            hl_format_share((double)all.pause, (double)profile->run.duration).text);
    hl_end_line(page);
    for (guint i = 0; i < HL_GENERATIONS; i++) {
        const HlCollections *each = &profile->heap->collections[i];
        if (each->count == 0)
            continue;
        hl_putf(page, HL_PLAIN, "  generation %u: %s, for %s; the longest pause was %s", i,
                hl_format_count((double)each->count).text, hl_format_time((double)each->pause).text,
                hl_format_time((double)each->longest_pause).text);
        hl_end_line(page);
    }
}

void hl_text_managed_totals(HlPage *page, const HlSites *sites)
{
    const HlProfile *profile = sites->reading->profile;
    const double *figures = sites->total.figures;
    hl_put(page, HL_PLAIN, "About ");
    hl_put(page, HL_BOLD, hl_format_bytes(figures[HL_HEAP_BYTES]).text);
    hl_putf(page, HL_PLAIN, " of managed memory in %s objects; the peak and leaks are unknown",
            hl_format_count(figures[HL_HEAP_ALLOCATIONS]).text);
    hl_end_line(page);
    hl_putf(page, HL_PLAIN, "These figures are estimates: the runtime sampled one object in about every %s.",
            hl_format_bytes((double)hl_heap_sample_period(profile)).text);
    hl_end_line(page);
    put_collections(page, profile);
}

void hl_text_types(HlPage *page, const HlSites *sites, guint limit)
{
    g_autoptr(GArray) totals = hl_sum_by_type(sites->reading);
    hl_end_line(page);
    hl_put_right(page, HL_DIM, "bytes", COLUMN_WIDTH - 4);
    hl_put_right(page, HL_DIM, "allocations", COLUMN_WIDTH);
    hl_put(page, HL_DIM, "  type");
    hl_end_line(page);
    for (guint i = 0; i < MIN(limit, totals->len); i++) {
        const HlTypeTotal *total = hl_at(totals, HlTypeTotal, i);
        g_autofree char *name = g_strconcat(total->type.name, total->type.is_boxed ? ", boxed" : "", NULL);
        hl_put_right(page, HL_PLAIN, hl_format_bytes(total->bytes).text, COLUMN_WIDTH - 4);
        hl_put_right(page, HL_PLAIN, hl_format_count(total->allocations).text, COLUMN_WIDTH);
        hl_pad_to(page, page->column + 2);
        hl_put_head(page, HL_NAME, name, MAX(page->width, page->column + COLUMN_WIDTH) - page->column);
        hl_end_line(page);
    }
    if (totals->len > limit) {
        guint rest = totals->len - limit;
        hl_putf(page, HL_DIM, "  and %s more type%s", hl_format_count(rest).text, hl_plural(rest));
        hl_end_line(page);
    }
}
