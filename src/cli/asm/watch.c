/* asm --watch: shows the result again whenever an input is saved. */
#include "base/watch.h"
#include "base/files.h"
#include "cli/asm/private.h"

#include <unistd.h>

#define CLEAR_SCREEN "\033[H\033[2J"

void hl_asm_note_inputs(const HlAsm *job, const HlTarget *target)
{
    if (job->inputs)
        g_ptr_array_extend_and_steal(job->inputs, hl_target_inputs(target));
}

gboolean hl_asm_watch(HlAsm *job, gboolean (*show)(const HlAsm *job, GError **error), GError **error)
{
    HlCli *cli = job->cli;
    g_autoptr(GPtrArray) watched = NULL;
    cli->shuns_pager = TRUE;
    for (;;) {
        gint64 start = g_get_real_time();
        g_autoptr(GPtrArray) inputs = job->inputs = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GError) cause = NULL;
        if (isatty(STDOUT_FILENO) && !cli->wants_json)
            hl_write_file("-", CLEAR_SCREEN, strlen(CLEAR_SCREEN), NULL);
        if (cli->wants_json && !cli->json)
            cli->json = hl_json_new_result();
        gboolean is_shown = show(job, &cause);
        if (is_shown || inputs->len > 0) {
            g_clear_pointer(&watched, g_ptr_array_unref);
            watched = g_ptr_array_ref(inputs);
        }
        if (!is_shown && (!watched || g_error_matches(cause, HL_ERROR, HL_ERROR_USAGE))) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
        if (!is_shown) {
            hl_cli_complain(cli, "", HL_HOT, cause->message);
            g_string_truncate(cli->page->text, 0);
            g_clear_pointer(&cli->json, json_object_put);
        } else if (!hl_cli_show(cli, error)) {
            return FALSE;
        }
        hl_say(cli->context.sink, HL_SAY_STATUS, "watching for changes; press Ctrl-C to stop");
        hl_wait_for_change(watched, start);
    }
}
