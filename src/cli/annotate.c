/* hotloupe annotate: source and assembly with their costs. */
#include "base/units.h"
#include "cli/functions.h"
#include "cli/profiles.h"
#include "explain/annotations.h"
#include "listing/lines.h"
#include "profile/calls.h"
#include "profile/table.h"
#include "ui/json/listing.h"
#include "ui/json/report.h"
#include "ui/text/copies.h"
#include "ui/text/parts.h"

typedef struct {
    HlCli *cli;
    const HlListingOptions *options;
    const HlReading *reading;
    HlCosts *costs;
    HlLister *lister;
} Annotator;

static gboolean show_copies(const Annotator *annotator, GArray *costed, GError **error)
{
    HlRange chosen;
    if (!hl_choose_copies(annotator->options, annotator->cli, costed->len, hl_notable_copy_count(costed),
                          &chosen, error))
        return FALSE;
    g_autoptr(GArray) copies = hl_array_new(HlCopy);
    g_autoptr(GPtrArray) shares = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < costed->len; i++) {
        const HlCostedCopy *one = hl_at(costed, HlCostedCopy, i);
        g_array_append_vals(copies, &one->copy, 1);
        g_ptr_array_add(shares, g_strdup(hl_format_share(one->cost.self, annotator->reading->total).text));
        if (!hl_range_has(chosen, i))
            continue;
        g_autoptr(HlListing) listing = hl_listing_new(annotator->lister, one->copy, NULL, error);
        if (!listing)
            return FALSE;
        hl_annotate_listing(annotator->reading, annotator->costs, listing);
        hl_show_listing(annotator->cli, listing, annotator->options, i + 1, costed->len);
    }
    hl_text_other_copies(annotator->cli->page, copies, shares,
                         annotator->options->copy ? costed->len : (guint)chosen.end);
    return TRUE;
}

static void show_source(const Annotator *annotator, guint32 id, GArray *copies)
{
    const HlReading *reading = annotator->reading;
    const HlFunction *function = hl_profile_function(reading->profile, id);
    g_autoptr(GArray) lines = hl_source_of_function(reading, id, copies);
    HlPage *page = annotator->cli->page;
    if (annotator->cli->json) {
        hl_json_source(json_object_object_get(annotator->cli->json, "source"), lines, TRUE);
        return;
    }
    hl_text_source_heading(page, hl_reading_name(reading, id), function);
    g_autoptr(GArray) annotations = hl_annotate_source(reading, annotator->costs, copies);
    hl_text_source(page, lines, annotations, function->file, reading->total,
                   annotator->options->style.folds_cold);
}

static gboolean show_function(const Annotator *annotator, guint32 function, GError **error)
{
    g_autoptr(GArray) copies = hl_costs_copies(annotator->costs, function);
    gboolean has_source = hl_profile_function(annotator->reading->profile, function)->file != NULL;
    gboolean wants_source = annotator->options->style.show == HL_SHOW_SOURCE;
    const char *name = hl_reading_name(annotator->reading, function);
    if (!has_source && (wants_source || copies->len == 0))
        return annotator->options->function.all ||
               hl_fail(
                   error, HL_ERROR_FAILED,
                   "the profile has no %s for %s\n`hotloupe report --callers` shows where it is called from",
                   copies->len ? "source lines, only assembly," : "code", name);
    if (!wants_source && copies->len == 0 && annotator->reading->profile->heap)
        hl_warn(annotator->cli->context.sink, "no-code",
                "only the source of %s is shown: a heap recording keeps a library's code only if it "
                "allocates a lot\n"
                "`hotloupe asm` shows any function of the program",
                name);
    if (wants_source || copies->len == 0 || annotator->cli->json)
        show_source(annotator, function, copies);
    return copies->len == 0 || (wants_source && !annotator->cli->json) ||
           show_copies(annotator, copies, error);
}

static gboolean annotate(HlCli *cli, const HlListingOptions *options, const HlReading *reading,
                         GError **error)
{
    if (!hl_check_has_lines(reading->profile, error))
        return FALSE;
    g_autoptr(HlDisassembler) disassembler =
        hl_disassembler_new(&cli->context, (HlSyntax)options->syntax, error);
    if (!disassembler)
        return FALSE;
    g_autoptr(HlCosts) costs = hl_costs_new(reading);
    g_autoptr(HlLister) lister = hl_lister_new(
        disassembler,
        reading->query.frames == HL_FRAMES_ALL ? HL_ORIGIN_TOOLCHAIN : reading->profile->own_origin, costs);
    Annotator annotator = {cli, options, reading, costs, lister};
    g_autoptr(GArray) functions = options->function.text
                                      ? hl_choose_in_reading(&options->function, reading, error)
                                      : hl_costs_hottest(costs, options->function.all, error);
    if (!functions)
        return FALSE;
    if (cli->json) {
        hl_json_totals(cli->json, reading);
        hl_json_list(cli->json, "listings");
        hl_json_list(cli->json, "source");
    }
    hl_put_heading(cli->page, reading);
    for (guint i = 0; i < functions->len; i++)
        if (!show_function(&annotator, *hl_at(functions, guint32, i), error))
            return FALSE;
    return TRUE;
}

static gboolean run(HlCli *cli, GError **error)
{
    HlListingOptions options = {.style.folds_cold = TRUE};
    g_auto(HlProfileView) view = {.charges_waits_to_user = TRUE};
    const char *files[2] = {NULL};
    const HlOption own[] = {
        {"full", 0, NULL, "show all of a long function, including the parts that hardly ran",
         HL_OPTION_CONSTANT, &options.style.folds_cold, FALSE},
        {"kcore", 0, "FILE", "read the kernel's code from this core file instead of /proc/kcore",
         HL_OPTION_SETTING, "kernel.kcore"},
        {"input", 'i', "FILE", NULL, HL_OPTION_TEXT, &files[0]},
    };
    hl_listing_options_add(&options, cli);
    hl_cli_add_options(cli, own);
    hl_profile_view_add_options(&view, cli);
    if (!hl_cli_parse(cli, 2, error) || !hl_split_operands(cli, &files[0], &options.function, error))
        return FALSE;
    view.charges_heap_to_user = !options.function.text;
    if (!hl_profile_view_open(&view, cli, (char *const *)files, error))
        return FALSE;
    options.style.total = view.reading->total;
    options.style.shows_runs = view.reading->metric->resource == HL_RESOURCE_INSTRUCTIONS;
    return annotate(cli, &options, view.reading, error);
}

const HlCommand hl_annotate_command = {
    .name = "annotate",
    .operands = "[FILE] [FUNCTION]",
    .summary = "show what each line and instruction of a recorded function cost",
    .examples = "hotloupe annotate                       # the hottest function of the newest recording\n"
                "hotloupe annotate parse --show source   # only its source lines\n"
                "hotloupe annotate before.loupe parse",
    .run = run,
};
