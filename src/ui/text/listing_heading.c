/* Says which copy of which function a listing shows. */
#include "base/files.h"
#include "base/units.h"
#include "listing/notes.h"
#include "module/name_parts.h"
#include "ui/text/listing.h"
#include "ui/text/parts.h"

#define MOST_INLINED_NAMED 4
#define LEAST_PLACE_WIDTH 12

char *hl_copy_text(HlCopy copy)
{
    const HlScope *scope = hl_body_scope(copy.body, copy.scope);
    if (copy.scope == 0)
        return g_strdup("a function of its own");
    g_autofree char *host = hl_name_shorten(hl_body_scope(copy.body, 0)->function->name);
    g_autofree char *caller = hl_name_shorten(hl_body_scope(copy.body, scope->parent)->function->name);
    g_autofree char *place = hl_place_text(scope->call_file, scope->call_line);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "inlined into %s", host);
    if (scope->parent != 0)
        g_string_append_printf(text, ", through %s", caller);
    if (*place)
        g_string_append_printf(text, " at %s", place);
    return g_string_free(text, FALSE);
}

static gboolean is_of_alias(const HlListing *listing)
{
    return g_ptr_array_find(listing->copy.body->aliases, listing->function, NULL);
}

static void put_aliases(HlPage *page, const HlListing *listing)
{
    g_autoptr(GPtrArray) others = hl_listing_same_code(listing);
    if (others->len == 0)
        return;
    g_autofree char *names = hl_names_in_brief(others);
    hl_putf(page, HL_WARM, "the same code is also %s", names);
    const HlFunction *described = hl_copy_function(listing->copy);
    if (is_of_alias(listing) && described->file)
        hl_putf(page, HL_WARM, "; the source lines are those of %s", described->name);
    hl_end_line(page);
}

static void put_inlined_by_jit(HlPage *page, const HlListing *listing)
{
    g_autoptr(GPtrArray) functions = hl_listing_inlined_by_jit(listing);
    if (functions->len == 0)
        return;
    hl_put(page, HL_DIM, "inlined, at the line of the call:");
    for (guint i = 0; i < MIN(functions->len, MOST_INLINED_NAMED); i++) {
        const HlFunction *function = functions->pdata[i];
        hl_putf(page, HL_DIM, "%s %s", i > 0 ? "," : "", hl_name_tail(function->name, function->language));
    }
    if (functions->len > MOST_INLINED_NAMED)
        hl_putf(page, HL_DIM, " and %u more", functions->len - MOST_INLINED_NAMED);
    hl_end_line(page);
}

/* An alias that is known only by its symbol has its twin's place, which is not where it is written. */
static gboolean has_place_of_twin(const HlListing *listing)
{
    const HlFunction *function = listing->function;
    const HlFunction *described = hl_copy_function(listing->copy);
    return is_of_alias(listing) && function->line == described->line &&
           g_strcmp0(function->file, described->file) == 0;
}

void hl_text_listing_heading(HlPage *page, const HlListing *listing, const HlListingStyle *style,
                             guint number, guint count)
{
    const HlFunction *function = listing->function;
    g_autofree char *place = hl_place_text(function->file, function->line);
    gboolean spells_instance = function->closure_depth == 0 &&
                               hl_text_width(function->instance) < (page->is_endless ? 2 : 1) * page->width;
    hl_page_mark(page, (HlMark){.heading = HL_HEADING_NAME});
    hl_put_name(page, HL_COMMAND, spells_instance ? function->instance : function->name, hl_room(page, 1));
    if (hl_room(page, 0) > LEAST_PLACE_WIDTH) {
        hl_put(page, HL_DIM, "  ");
        hl_put_place(page, *place && !has_place_of_twin(listing) ? place : listing->module->name,
                     hl_room(page, 1));
    }
    hl_end_line(page);
    if (count > 1)
        hl_putf(page, HL_PLAIN, "copy %u of %u: ", number, count);
    if (count > 1 || listing->host) {
        g_autofree char *where = hl_copy_text(listing->copy);
        hl_put(page, HL_PLAIN, where);
        hl_end_line(page);
    }
    if (listing->remark)
        hl_put_lines(page, HL_WARM, listing->remark, 0);
    put_aliases(page, listing);
    put_inlined_by_jit(page, listing);
    if (listing->has_costs) {
        hl_put_shares_of_code(page, listing->cost.self, listing->cost.callees, style->total);
        hl_end_line(page);
    }
}

void hl_text_source_heading(HlPage *page, const char *name, const HlFunction *function)
{
    g_autofree char *place = hl_place_text(function->file, function->line);
    hl_end_line(page);
    hl_put(page, HL_COMMAND, name);
    hl_putf(page, HL_DIM, "  %s", place);
    hl_end_line(page);
    hl_end_line(page);
}
