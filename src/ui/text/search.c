/* Lists of functions, a compiler's own text, and the listings of a target's variants. */
#include "ui/text/search.h"

#include "listing/excerpts.h"
#include "ui/text/compare.h"
#include "ui/text/parts.h"

static void put_declaration(HlPage *page, const HlFunction *function)
{
    g_autofree char *place = hl_place_text(function->file, function->line);
    hl_put(page, HL_NAME, function->instance);
    hl_putf(page, HL_DIM, "%s%s", *place ? "  " : "", place);
    hl_end_line(page);
}

void hl_text_survey(HlPage *page, const HlSurvey *survey)
{
    g_autoptr(GPtrArray) real = g_ptr_array_new();
    g_autoptr(GPtrArray) rebuilt = g_ptr_array_new();
    for (guint i = 0; i < survey->entries->len; i++) {
        const HlSurveyEntry *entry = hl_at(survey->entries, HlSurveyEntry, i);
        if (entry->result->is_generated)
            put_declaration(page, entry->match->function);
        else
            g_ptr_array_add(entry->result->remark ? rebuilt : real, (gpointer)entry->match);
    }
    if (real->len > 0)
        hl_text_matches(page, real);
    if (rebuilt->len == 0)
        return;
    if (real->len > 0)
        hl_end_line(page);
    hl_put_lines(page, HL_WARM, "These were optimised away, and have code only in a rebuild:", 0);
    hl_text_matches(page, rebuilt);
}

void hl_text_excerpts(HlPage *page, const HlSearchResult *result)
{
    for (guint i = 0; i < result->excerpts->len; i++) {
        const HlExcerpt *excerpt = result->excerpts->pdata[i];
        if (page->text->len > 0)
            hl_end_line(page);
        hl_put_lines(page, HL_COMMAND, excerpt->function, 0);
        if (result->remark)
            hl_put_lines(page, HL_WARM, result->remark, 0);
        hl_end_line(page);
        hl_put_lines(page, HL_PLAIN, excerpt->text, 0);
    }
}

void hl_text_variants(HlPage *page, const HlVariantListings *all, const HlListingStyle *style)
{
    if (all->listings->len == 0)
        return;
    if (page->text->len > 0)
        hl_end_line(page);
    if (all->listings->len > 1) {
        hl_text_columns(page, all->listings, all->titles, style);
        return;
    }
    hl_put_lines(page, HL_PLAIN, all->titles->pdata[0], 0);
    hl_text_listing_heading(page, all->listings->pdata[0], style, 1, 1);
    hl_end_line(page);
    hl_text_listing(page, all->listings->pdata[0], style);
}
