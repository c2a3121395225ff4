/* A recording or an imported profile, through every view and export. */
#include "formats/formats.h"
#include "fuzz.h"
#include "profile/warnings.h"
#include "ui/html/page.h"
#include "ui/svg/flame.h"
#include "ui/text/heap.h"
#include "ui/text/tables.h"

#define ROWS 10
#define COLUMNS 100
#define PIXELS 600

static void show_as_text(const HlReading *reading)
{
    g_autoptr(HlPage) page = hl_page_new(TRUE, COLUMNS);
    hl_text_summary(page, reading, NULL);
    g_autoptr(GArray) tree = hl_tree_top_down(reading);
    hl_text_tree(page, reading, tree, FALSE, 0.01);
    g_autoptr(GArray) groups = hl_table_of_groups(reading, (HlGrouping)0, NULL);
    if (groups)
        hl_text_groups(page, reading, groups, ROWS);
    g_autoptr(HlSites) sites = hl_sites_new(reading);
    if (sites)
        hl_text_heap(page, sites, ROWS);
}

static void show_as_page(const HlReading *reading, const HlContext *context)
{
    g_autoptr(HlDisassembler) disassembler = hl_disassembler_new(context, HL_SYNTAX_INTEL, NULL);
    g_autoptr(json_object) data = hl_json_new_result();
    hl_html_add_profile(data, reading, disassembler);
    g_free(hl_json_finish(data, context->sink));
    g_string_free(hl_svg_flame(reading, FALSE, PIXELS), TRUE);
}

static HlProfile *open_profile(GBytes *input, const HlContext *context)
{
    g_autoptr(GError) error = NULL;
    HlProfile *profile = hl_profile_open_bytes(input, "input", 0, context, &error);
    g_assert(!profile != !error);
    return profile;
}

/* With the text views alone, so that most of the time goes to the parser and its call graph. */
void fuzz_callgrind(GBytes *input, const HlContext *context)
{
    g_autoptr(HlProfile) profile = open_profile(input, context);
    g_autoptr(HlReading) reading = profile ? hl_reading_new(profile, &(HlQuery){0}, NULL) : NULL;
    if (reading)
        show_as_text(reading);
}

void fuzz_profile(GBytes *input, const HlContext *context)
{
    g_autoptr(HlProfile) profile = open_profile(input, context);
    g_autoptr(HlReading) reading = profile ? hl_reading_new(profile, &(HlQuery){0}, NULL) : NULL;
    if (!reading)
        return;
    hl_reading_warn(reading, NULL, context->sink);
    show_as_text(reading);
    show_as_page(reading, context);
    for (const HlExport *const *export = hl_exports; *export; export ++) {
        g_autoptr(GString) contents = g_string_new(NULL);
        (*export)->write(reading, contents, context->sink, NULL);
    }
}
