/* One HTML file that needs nothing else: the script and style of web/, and a result as its data. */
#pragma once

#include "bench/measurement.h"
#include "listing/listing.h"
#include "profile/diff.h"
#include "ui/json/json.h"
#include "ui/text/listing.h"

/* `view` is "html", "diff", "asm" or "bench"; `json` is the text of a result with that view's keys. */
GString *hl_html_page(const char *view, const char *json);

/* These fail if the page would be empty. */
gboolean hl_html_check_profile(const HlReading *reading, GError **error);
gboolean hl_html_check_diff(const HlDiff *diff, GError **error);

/* These add what a page needs beyond `--json`. Without a disassembler it gets no code. */
void hl_html_add_profile(json_object *result, const HlReading *reading, HlDisassembler *disassembler);
void hl_html_add_diff(json_object *result, const HlDiff *diff, char *const *files,
                      HlDisassembler *disassembler);
void hl_html_add_measurement(json_object *result, const HlMeasurement *measurement);

/* How the page of `asm` draws its listings. */
void hl_html_add_listing_style(json_object *result, const HlListingStyle *style);

typedef struct {
    const HlReading *reading;
    GPtrArray *metrics; /* a Reading for each metric that the page offers, or NULL */
    GArray *functions;  /* guint32 */
    guint most_copies;  /* of each */
} HlPageListings;

/* "listings": for each function that fits in the page, its hottest copies, by its id. */
void hl_html_add_listings(json_object *object, const HlPageListings *wanted, HlDisassembler *disassembler);

/* Says on the page what was left out. */
void hl_html_note(json_object *result, const char *format, ...) G_GNUC_PRINTF(2, 3);
