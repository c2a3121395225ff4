/* The listings of a page: the hottest copies of its first functions, as far as room allows. */
#include "explain/annotations.h"
#include "ui/html/column.h"
#include "ui/html/page.h"
#include "ui/json/listing.h"

#define MAX_INSTRUCTIONS 40000
#define LONG_LISTING 1500
#define CONTEXT 5

static gboolean is_near_cost(GArray *instructions, guint index)
{
    for (guint i = index - MIN(index, CONTEXT); i < instructions->len && i <= index + CONTEXT; i++) {
        HlCost cost = hl_at(instructions, HlInstruction, i)->cost;
        if (cost.self != 0 || cost.callees != 0)
            return TRUE;
    }
    return FALSE;
}

/* What is dropped is counted as a gap. */
static void keep_warm_instructions(HlListing *listing)
{
    g_autoptr(GArray) all = listing->instructions;
    listing->instructions = hl_array_new(HlInstruction);
    g_array_set_size(listing->loops, 0);
    for (guint i = 0, dropped = 0; i < all->len; i++) {
        HlInstruction instruction = *hl_at(all, HlInstruction, i);
        instruction.gap += dropped;
        dropped = is_near_cost(all, i) ? 0 : instruction.gap + 1;
        if (!dropped)
            g_array_append_val(listing->instructions, instruction);
    }
}

/* For each other metric, a flat list: the index of an instruction, its own cost, and that of its callees. */
static void add_other_costs(json_object *item, const HlListing *listing, const HlPageListings *wanted,
                            GPtrArray *costs_by_metric)
{
    json_object *list = hl_json_list(item, "other_costs");
    g_autoptr(GString) column = g_string_new(NULL);
    for (guint i = 0; i < costs_by_metric->len; i++) {
        const HlMetric *metric = ((const HlReading *)wanted->metrics->pdata[i])->metric;
        if (metric == wanted->reading->metric)
            continue;
        for (guint j = 0; j < listing->instructions->len; j++) {
            const HlInstruction *instruction = hl_at(listing->instructions, HlInstruction, j);
            HlRange range = {instruction->address, instruction->address + instruction->size};
            HlCost cost = hl_costs_in(costs_by_metric->pdata[i], listing->module, range);
            if (cost.self == 0 && cost.callees == 0)
                continue;
            hl_column_add(column, j);
            hl_column_add(column, cost.self);
            hl_column_add(column, cost.callees);
        }
        json_object *other = hl_json_item(list);
        hl_json_text(other, "metric", metric->name);
        hl_column_finish(column, other, "costs");
    }
}

void hl_html_add_listing_style(json_object *result, const HlListingStyle *style)
{
    static const char *const names[] = {
        [HL_SHOW_MIXED] = "mixed", [HL_SHOW_ASM] = "asm", [HL_SHOW_SOURCE] = "source"};
    json_object *object = json_object_new_object();
    hl_json_text(object, "show", names[style->show]);
    hl_json_flag(object, "addresses", style->with_addresses);
    hl_json_flag(object, "bytes", style->with_bytes);
    hl_json_set(result, "style", object);
}

void hl_html_add_listings(json_object *object, const HlPageListings *wanted, HlDisassembler *disassembler)
{
    const HlReading *reading = wanted->reading;
    GArray *functions = wanted->functions;
    g_autoptr(GPtrArray) costs_by_metric = g_ptr_array_new_with_free_func((GDestroyNotify)hl_costs_free);
    for (guint i = 0; wanted->metrics && wanted->metrics->len > 1 && i < wanted->metrics->len; i++)
        g_ptr_array_add(costs_by_metric, hl_costs_new(wanted->metrics->pdata[i]));
    g_autoptr(HlCosts) costs = hl_costs_new(reading);
    g_autoptr(HlLister) lister = hl_lister_new(disassembler, reading->profile->own_origin, costs);
    json_object *list = hl_json_list(object, "listings");
    for (guint i = 0, room = MAX_INSTRUCTIONS; disassembler && i < functions->len && room > 0; i++) {
        guint32 function = *hl_at(functions, guint32, i);
        g_autoptr(GArray) copies = hl_costs_copies(costs, function);
        for (guint j = 0; j < MIN(copies->len, wanted->most_copies); j++) {
            g_autoptr(HlListing) listing =
                hl_listing_new(lister, hl_at(copies, HlCostedCopy, j)->copy, NULL, NULL);
            if (!listing)
                continue;
            hl_annotate_listing(reading, costs, listing);
            if (listing->instructions->len > LONG_LISTING)
                keep_warm_instructions(listing);
            room -= MIN(room, listing->instructions->len);
            json_object *item = hl_json_listing(list, listing);
            hl_json_number(item, "id", function);
            hl_json_number(item, "copies", copies->len);
            if (wanted->metrics)
                add_other_costs(item, listing, wanted, costs_by_metric);
        }
    }
}
