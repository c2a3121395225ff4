/* The table of runners, the one for whole commands, and what the others share. */
#include "bench/runner.h"

#include "base/files.h"

static gboolean time_command(HlCandidate *candidate, HlTiming *timing, GError **error)
{
    if (hl_child_run(candidate->program, candidate->interrupts, candidate->may_fail, timing, error))
        return TRUE;
    if (g_error_matches(*error, HL_ERROR, HL_ERROR_FAILED))
        hl_add_fix(error, HL_ERROR_FAILED, "if that is as it should be, add --ignore-failure");
    return FALSE;
}

static HlProgram *command_alone(const HlCandidate *candidate, guint64 duration, guint iterations)
{
    return hl_program_with(candidate->program, NULL);
}

const HlRunner hl_command_runner = {"command", .knows_cpu_time = TRUE, .slice = time_command,
                                    .alone = command_alone};

static const HlRunner *const runners[] = {&hl_harness_runner, &hl_criterion_runner, &hl_google_runner,
                                          &hl_command_runner};

static gboolean has_mark(GBytes *file, const HlRunner *runner)
{
    for (const char *const *mark = runner->marks; file && g_bytes_get_size(file) && *mark; mark++)
        if (memmem(g_bytes_get_data(file, NULL), g_bytes_get_size(file), *mark, strlen(*mark)))
            return TRUE;
    return FALSE;
}

const HlRunner *hl_runner_find(const char *name, const HlProgram *program, GError **error)
{
    g_autoptr(GBytes) file = name ? NULL : hl_map_file(program->path, G_MAXUINT64, NULL, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < G_N_ELEMENTS(runners); i++) {
        if (name ? g_ascii_strcasecmp(name, runners[i]->name) == 0 : has_mark(file, runners[i]))
            return runners[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", runners[i]->name);
    }
    if (name)
        hl_fail(error, HL_ERROR_USAGE, "--runner: '%s' is not one of %s", name, names->str);
    return name ? NULL : &hl_command_runner;
}

GStrv hl_runner_ask(const HlProgram *program, char *const *words, int interrupts, GError **error)
{
    g_autoptr(HlProgram) asked = hl_program_with(program, words);
    g_autoptr(GBytes) output = hl_child_capture(asked, interrupts, FALSE, error);
    if (!output)
        return NULL;
    g_autofree char *text = g_strndup(g_bytes_get_data(output, NULL), g_bytes_get_size(output));
    return g_strsplit(text ? text : "", "\n", -1);
}

const char *hl_runner_folder(HlCandidate *candidate, GError **error)
{
    if (!candidate->state)
        candidate->state = g_dir_make_tmp("hotloupe-XXXXXX", error);
    return candidate->state;
}

void hl_runner_remove_folder(HlCandidate *candidate)
{
    if (candidate->state)
        hl_remove_tree(candidate->state);
    g_clear_pointer(&candidate->state, g_free);
}

void hl_program_set_variable(HlProgram *program, const char *name, const char *value)
{
    program->environment =
        g_environ_setenv(program->environment ? program->environment : g_get_environ(), name, value, TRUE);
}
