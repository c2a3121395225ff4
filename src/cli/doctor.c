/* hotloupe doctor: what works on this machine, and how to fix the rest. */
#include "base/arrays.h"
#include "cli/options.h"
#include "ui/json/system.h"

#define DETAIL_COLUMN 29

static gboolean run(HlCli *cli, GError **error)
{
    if (!hl_cli_parse(cli, 0, error))
        return FALSE;
    static const HlStyle styles[] = {
        [HL_CHECK_OK] = HL_GOOD, [HL_CHECK_ABSENT] = HL_WARM, [HL_CHECK_FAILED] = HL_HOT};
    g_autoptr(GArray) outcomes = hl_run_checks(&cli->context);
    if (cli->json)
        hl_json_checks(cli->json, outcomes);
    for (guint i = 0; i < outcomes->len; i++) {
        const HlCheckOutcome *outcome = hl_at(outcomes, HlCheckOutcome, i);
        if (outcome->status == HL_CHECK_FAILED)
            cli->status = HL_EXIT_FAILED;
        hl_putf(cli->page, styles[outcome->status], "%-8s", hl_check_status_name(outcome->status));
        hl_put(cli->page, HL_BOLD, outcome->name);
        hl_pad_to(cli->page, DETAIL_COLUMN);
        hl_put_lines(cli->page, HL_PLAIN, outcome->text, DETAIL_COLUMN);
    }
    return TRUE;
}

const HlCommand hl_doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "check each feature on this machine, and say how to fix what fails",
    .examples = "hotloupe doctor",
    .run = run,
};
