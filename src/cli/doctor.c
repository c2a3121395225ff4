/* hotloupe doctor: what works on this machine, and how to fix the rest. */
#include "cli/options.h"
#include "ui/json/system.h"
#include "ui/text/system.h"

static gboolean run(HlCli *cli, GError **error)
{
    if (!hl_cli_parse(cli, 0, error))
        return FALSE;
    g_autoptr(GArray) outcomes = hl_run_checks(&cli->context);
    if (cli->json)
        hl_json_checks(cli->json, outcomes);
    hl_text_checks(cli->page, outcomes);
    if (hl_any_check_failed(outcomes))
        cli->status = HL_EXIT_FAILED;
    return TRUE;
}

const HlCommand hl_doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "check each feature on this machine, and say how to fix what fails",
    .examples = "hotloupe doctor",
    .run = run,
};
