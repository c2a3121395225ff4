/* Draws findings, and names sites. */
#include "ui/text/heap.h"

#include "module/name_parts.h"
#include "ui/text/parts.h"

#define INDENT 3

char *hl_site_text(const HlReading *reading, const HlSitePlace *place)
{
    g_autofree char *where = hl_place_text(place->file, place->line);
    g_autofree char *function = hl_function_label(reading, place->function);
    g_autofree char *via = place->via == HL_NO_ID ? NULL : hl_function_label(reading, place->via);
    return g_strconcat(
        where, *where ? "  " : "", function, via ? " via " : NULL,
        via ? hl_name_tail(via, hl_profile_function(reading->profile, place->via)->language) : NULL, NULL);
}

void hl_text_findings(HlPage *page, const HlReading *reading, const HlSites *sites)
{
    g_autoptr(GArray) findings = hl_findings(reading, sites);
    for (guint i = 0; i < findings->len; i++) {
        const HlFinding *finding = hl_at(findings, HlFinding, i);
        const HlSitePlace *place = &finding->place;
        HlModule *module = hl_profile_function_module(reading->profile, place->function);
        const char *line = module ? hl_source_line(hl_module_source(module, place->file), place->line) : NULL;
        g_autofree char *site = hl_site_text(reading, place);
        hl_end_line(page);
        hl_putf(page, HL_HOT, "%u. %s  ", i + 1, finding->kind);
        hl_put_head(page, HL_BOLD, site, page->width - page->column);
        hl_end_line(page);
        hl_put_quoted_line(page, line, INDENT);
        hl_pad_to(page, INDENT);
        hl_put_lines(page, HL_PLAIN, finding->text, INDENT);
    }
}
