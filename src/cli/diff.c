/* hotloupe diff: what changed between two recordings. */
#include "ui/json/diff.h"
#include "cli/profiles.h"
#include "profile/warnings.h"
#include "store/folder.h"
#include "store/newest.h"
#include "ui/html/page.h"
#include "ui/text/diff.h"

#define DEFAULT_ROWS 20

static gboolean run(HlCli *cli, GError **error)
{
    guint top = DEFAULT_ROWS;
    g_auto(HlProfileView) old = {.charges_waits_to_user = TRUE, .is_one_of_several = TRUE};
    const HlOption own[] = {
        {"top", 'n', "N", "show N rows, or all rows for 0 (default: 20)", HL_OPTION_COUNT, &top}};
    hl_cli_add_options(cli, own);
    hl_profile_view_add_options(&old, cli);
    hl_cli_add_html_option(cli);
    hl_cli_add_embed_option(cli, &cli->context.withholds_local_source);
    if (!hl_cli_parse(cli, HL_SIDES, error))
        return FALSE;
    cli->context.withholds_local_source &= cli->html_file != NULL;
    if (cli->operand_count == 1)
        return hl_fail(error, HL_ERROR_USAGE, "name both the old and the new recording, or neither");
    g_autoptr(GPtrArray) recordings = hl_store_recordings();
    char *files[HL_SIDES] = {cli->operands[0], cli->operands[cli->operand_count / 2]};
    g_auto(HlProfileView) new = old;
    if ((cli->operand_count == 0 && !hl_store_choose_pair(recordings, files, error)) ||
        !hl_profile_view_open(&old, cli, (char *[]){files[HL_OLD], NULL}, error) ||
        !hl_profile_view_open(&new, cli, (char *[]){files[HL_NEW], NULL}, error))
        return FALSE;
    g_autoptr(HlDiff) diff = hl_diff_new(old.reading, new.reading, NULL, error);
    if (!diff)
        return FALSE;
    hl_diff_find_gone(diff);
    hl_warn_of_unlike_samplers(old.reading, new.reading, cli->context.sink);
    if (cli->json)
        hl_json_diff(cli->json, diff);
    if (cli->html_file) {
        if (!hl_html_check_diff(diff, error))
            return FALSE;
        g_autoptr(HlDisassembler) disassembler =
            hl_disassembler_new(&cli->context, hl_usual_syntax(&cli->context), error);
        if (!disassembler)
            return FALSE;
        hl_html_add_diff(cli->json, diff, files, disassembler);
    }
    hl_text_diff_heading(cli->page, diff);
    hl_text_diff(cli->page, diff, top ? top : G_MAXUINT);
    return TRUE;
}

const HlCommand hl_diff_command = {
    .name = "diff",
    .operands = "[OLD NEW]",
    .summary = "show which functions changed between two recordings",
    .examples =
        "hotloupe diff                          # the newest recording and that command's one before\n"
        "hotloupe diff before.loupe after.loupe\n"
        "hotloupe diff --frames own             # charge library calls to your functions\n"
        "hotloupe diff --metric allocations",
    .run = run,
};
