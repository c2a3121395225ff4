/* hotloupe doctor: what works on this machine, and how to mend the rest. */
#include "cli/doctor/checks.h"
#include "cli/options.h"

#define DETAIL_COLUMN 29

static const HlCheck *const checks[] = {
    &hl_sampling_check, &hl_timers_check, &hl_counters_check, &hl_heap_check,
    &hl_kernel_check,   &hl_zydis_check,  &hl_llvm_check,     &hl_capstone_check,
    &hl_objdump_check,  &hl_libc_check,   &hl_folder_check,   &hl_cargo_check,
    &hl_cc_check,       &hl_cxx_check,    &hl_runtimes_check, &hl_csharp_check,
};

static gboolean run(HlCli *cli, GError **error)
{
    if (!hl_cli_parse(cli, 0, error))
        return FALSE;
    json_object *list = cli->json ? hl_json_list(cli->json, "checks") : NULL;
    for (guint i = 0; i < G_N_ELEMENTS(checks); i++) {
        const HlCheck *check = checks[i];
        g_autoptr(GError) cause = NULL;
        g_autofree char *found = check->run(&cli->context, &cause);
        const char *status = found ? "ok" : check->is_essential ? "failed" : "absent";
        const char *text = found ? found : cause->message;
        if (!found && check->is_essential)
            cli->status = HL_EXIT_FAILED;
        hl_putf(cli->page, found ? HL_GOOD : check->is_essential ? HL_HOT : HL_WARM, "%-8s", status);
        hl_put(cli->page, HL_BOLD, check->name);
        hl_pad_to(cli->page, DETAIL_COLUMN);
        hl_put_lines(cli->page, HL_PLAIN, text, DETAIL_COLUMN);
        if (list) {
            json_object *item = hl_json_item(list);
            hl_json_text(item, "name", check->name);
            hl_json_text(item, "status", status);
            hl_json_text(item, "text", text);
        }
    }
    return TRUE;
}

const HlCommand hl_doctor_command = {
    .name = "doctor",
    .operands = "",
    .summary = "try what works on this machine, and say how to mend the rest",
    .examples = "hotloupe doctor",
    .run = run,
};
