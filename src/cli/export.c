/* hotloupe export: a profile in another tool's format. */
#include "store/export.h"
#include "base/files.h"
#include "cli/profiles.h"
#include "formats/formats.h"
#include "ui/json/system.h"

#include <unistd.h>

#define OWN_FORMAT "loupe"

/* `*export` stays NULL for our own format. Without --to, the file's name tells. */
static gboolean choose_format(const char *name, const char *path, const HlExport **export, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (const HlExport *const *each = hl_exports; *each; each++) {
        if (name ? g_ascii_strcasecmp(name, (*each)->name) == 0 : g_str_has_suffix(path, (*each)->suffix))
            *export = *each;
        g_string_append_printf(names, "%s, ", (*each)->name);
    }
    if (*export ||
        (name ? g_ascii_strcasecmp(name, OWN_FORMAT) == 0 : g_str_has_suffix(path, "." OWN_FORMAT)))
        return TRUE;
    return name ? hl_fail(error, HL_ERROR_USAGE, "there is no format '%s'\nthe formats are: %s" OWN_FORMAT,
                          name, names->str)
                : hl_fail(error, HL_ERROR_USAGE, "choose a format with --to\nthe formats are: %s" OWN_FORMAT,
                          names->str);
}

static gboolean write_recording(HlCli *cli, const HlReading *reading, const char *path,
                                gboolean embeds_source, GError **error)
{
    const HlQuery *query = &reading->query;
    if (query->focus || query->hide || query->thread || query->has_time || query->folds_recursion ||
        query->frames != HL_FRAMES_SOURCE)
        return hl_fail(error, HL_ERROR_USAGE,
                       "a recording keeps all samples and frames: give the filters when you read it");
    return hl_recording_export(reading->profile, path, embeds_source, &cli->context, error);
}

static gboolean run(HlCli *cli, GError **error)
{
    g_auto(HlProfileView) view = {0};
    const char *format = NULL;
    const char *path = "-";
    gboolean omits_source = FALSE;
    const HlOption own[] = {
        {"to", 0, "FORMAT",
         "write this format: folded, pprof, firefox, speedscope, chrome, callgrind, csv or loupe",
         HL_OPTION_TEXT, &format},
        {"output", 'o', "FILE", "write to FILE instead of standard output", HL_OPTION_TEXT, &path},
        {"no-embed-source", 0, NULL, "keep source text out of a .loupe file", HL_OPTION_FLAG, &omits_source},
    };
    hl_cli_add_options(cli, own);
    hl_cli_add_embed_option(cli, &cli->context.withholds_local_source);
    hl_profile_view_add_options(&view, cli);
    hl_cli_add_debug_options(cli);
    const HlExport *export = NULL;
    if (!hl_cli_parse(cli, G_MAXUINT, error) || !choose_format(format, path, &export, error))
        return FALSE;
    if (strcmp(path, "-") == 0 && (!export || cli->json || (export->is_binary && isatty(STDOUT_FILENO))))
        return hl_fail(error, HL_ERROR_USAGE, "name the file to write with -o");
    if ((export && !hl_cli_spares_inputs(cli, path, error)) ||
        !hl_profile_view_open(&view, cli, cli->operands, error))
        return FALSE;
    if (cli->json)
        hl_json_written_file(cli->json, path);
    if (!export)
        return write_recording(cli, view.reading, path, !omits_source, error);
    g_autoptr(GString) contents = g_string_new(NULL);
    return export->write(view.reading, contents, cli->context.sink, error) &&
           hl_write_file(path, contents->str, contents->len, error);
}

const HlCommand hl_export_command = {
    .name = "export",
    .operands = "[FILE...]",
    .summary = "write a profile in another tool's format",
    .examples = "hotloupe export --to pprof -o cpu.pb.gz\n"
                "hotloupe export --to folded | flamegraph.pl > cpu.svg\n"
                "hotloupe export perf.data --embed-source -o run.loupe   # with its code and source",
    .run = run,
};
