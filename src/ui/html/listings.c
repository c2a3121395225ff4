/* The listings of a page: the hottest copies of its first functions, as far as room allows. */
#include "explain/annotations.h"
#include "ui/html/page.h"
#include "ui/json/listing.h"

#define MAX_COPIES 3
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

void hl_html_add_listings(json_object *object, const HlReading *reading, GArray *functions,
                          HlDisassembler *disassembler)
{
    g_autoptr(HlCosts) costs = hl_costs_new(reading);
    g_autoptr(HlLister) lister = hl_lister_new(disassembler, reading->profile->own_origin, costs);
    json_object *list = hl_json_list(object, "listings");
    for (guint i = 0, room = MAX_INSTRUCTIONS; disassembler && i < functions->len && room > 0; i++) {
        guint32 function = *hl_at(functions, guint32, i);
        g_autoptr(GArray) copies = hl_costs_copies(costs, function);
        for (guint j = 0; j < MIN(copies->len, MAX_COPIES); j++) {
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
        }
    }
}
