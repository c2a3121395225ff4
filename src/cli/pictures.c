/* hotloupe flame, html and view: a profile as a picture, as a page, and in the terminal. */
#include "base/files.h"
#include "cli/profiles.h"
#include "ui/html/page.h"
#include "ui/json/system.h"
#include "ui/svg/flame.h"
#include "ui/tui/browser.h"

#define DEFAULT_WIDTH 1200
#define NARROWEST 600

static gboolean open_view(HlCli *cli, HlProfileView *view, GError **error)
{
    hl_profile_view_add_options(view, cli);
    hl_cli_add_debug_options(cli);
    return hl_cli_parse(cli, G_MAXUINT, error) && hl_profile_view_open(view, cli, cli->operands, error);
}

static gboolean write_picture(HlCli *cli, const char *path, const GString *contents, gboolean opens,
                              GError **error)
{
    if (!hl_cli_spares_inputs(cli, path, error) || !hl_write_file(path, contents->str, contents->len, error))
        return FALSE;
    if (strcmp(path, "-") == 0)
        return TRUE;
    if (cli->json)
        hl_json_written_file(cli->json, path);
    hl_say(cli->context.sink, HL_SAY_STATUS, "wrote %s", path);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return !opens ||
           g_spawn_async(NULL, (char *[]){"xdg-open", absolute, NULL}, NULL,
                         G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, NULL) ||
           hl_fail(error, HL_ERROR_FAILED,
                   "cannot open it, as xdg-open is not installed\nopen %s in your browser", absolute);
}

static gboolean run_flame(HlCli *cli, GError **error)
{
    g_auto(HlProfileView) view = {0};
    const char *path = "flame.svg";
    gboolean is_inverted = FALSE;
    gboolean opens = FALSE;
    guint width = DEFAULT_WIDTH;
    const HlOption own[] = {
        {"output", 'o', "FILE", "write the picture to FILE (default: flame.svg)", HL_OPTION_TEXT, &path},
        {"inverted", 0, NULL, "start from the functions that do the work, instead of from main",
         HL_OPTION_FLAG, &is_inverted},
        {"width", 0, "PIXELS", "make the picture this wide (default: 1200)", HL_OPTION_COUNT, &width,
         NARROWEST},
        {"open", 0, NULL, "open the result in your browser", HL_OPTION_FLAG, &opens},
    };
    hl_cli_add_options(cli, own);
    if (!open_view(cli, &view, error))
        return FALSE;
    g_autoptr(GString) picture = hl_svg_flame(view.reading, is_inverted, width);
    return write_picture(cli, path, picture, opens, error);
}

static gboolean run_html(HlCli *cli, GError **error)
{
    g_auto(HlProfileView) view = {0};
    const char *path = "hotloupe.html";
    gboolean opens = FALSE;
    gboolean omits_code = FALSE;
    const HlOption own[] = {
        {"output", 'o', "FILE", "write the page to FILE (default: hotloupe.html)", HL_OPTION_TEXT, &path},
        {"open", 0, NULL, "open the result in your browser", HL_OPTION_FLAG, &opens},
        {"no-embed-source", 0, NULL, "keep source text and assembly out of the page", HL_OPTION_FLAG,
         &omits_code},
    };
    hl_cli_add_options(cli, own);
    hl_cli_add_embed_option(cli, &cli->context.withholds_local_source);
    if (!open_view(cli, &view, error))
        return FALSE;
    g_autoptr(HlDisassembler) disassembler =
        hl_disassembler_new(&cli->context, hl_usual_syntax(&cli->context), error);
    if (!disassembler)
        return FALSE;
    if (!hl_html_check_profile(view.reading, error))
        return FALSE;
    g_autoptr(json_object) data = hl_json_new_result();
    hl_html_add_profile(data, view.reading, omits_code ? NULL : disassembler);
    g_autofree char *json = hl_json_finish(data, cli->context.sink);
    g_autoptr(GString) page = hl_html_page("html", json);
    return write_picture(cli, path, page, opens, error);
}

static gboolean run_view(HlCli *cli, GError **error)
{
    g_auto(HlProfileView) view = {.charges_waits_to_user = TRUE};
    if (!open_view(cli, &view, error))
        return FALSE;
    if (cli->json)
        return hl_fail(error, HL_ERROR_USAGE,
                       "view is interactive, and cannot print JSON\n"
                       "use `hotloupe report --json`");
    g_autoptr(HlDisassembler) disassembler =
        hl_disassembler_new(&cli->context, hl_usual_syntax(&cli->context), error);
    return disassembler && hl_browse(view.reading, disassembler, cli->page, error);
}

const HlCommand hl_flame_command = {
    .name = "flame",
    .operands = "[FILE...]",
    .summary = "draw a flame graph, as an SVG file",
    .examples = "hotloupe flame --open\n"
                "hotloupe flame perf.data -o cpu.svg\n"
                "hotloupe flame --metric allocations --inverted",
    .run = run_flame,
};

const HlCommand hl_html_command = {
    .name = "html",
    .operands = "[FILE...]",
    .summary = "write a profile as one interactive web page that works offline",
    .examples = "hotloupe html --open\n"
                "hotloupe html run.loupe -o report.html",
    .run = run_html,
};

const HlCommand hl_view_command = {
    .name = "view",
    .operands = "[FILE...]",
    .summary = "browse a profile in the terminal",
    .examples = "hotloupe view             # press ? for the keys\n"
                "hotloupe view perf.data",
    .run = run_view,
};
