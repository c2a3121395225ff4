/* The table of runners, and what they share. */
#include "bench/runner.h"

#include "base/files.h"

#define LIST_SUFFIX ": benchmark"

/* criterion and divan answer to some of libtest's words, so that comes after them. */
static const HlRunner *const runners[] = {&hl_harness_runner, &hl_criterion_runner, &hl_divan_runner,
                                          &hl_google_runner,  &hl_libtest_runner,   &hl_dotnet_runner,
                                          &hl_command_runner};

/* Harnesses that choose for themselves how long they run, so that their whole time says nothing. */
static const HlRunner without_runner[] = {
    {"Catch2", {"--benchmark-samples"}}, {"nanobench", {"NANOBENCH_ENDLESS"}},
    {"Celero", {"_ZN6celero"}},          {"bencher", {"_ZN7bencher"}},
    {"tango", {"tango_bench"}},          {"gungraun", {"gungraun-runner", "iai-callgrind-runner"}},
};

static gboolean has_mark(GBytes *file, const HlRunner *runner)
{
    for (const char *const *mark = runner->marks; file && g_bytes_get_size(file) && *mark; mark++)
        if (memmem(g_bytes_get_data(file, NULL), g_bytes_get_size(file), *mark, strlen(*mark)))
            return TRUE;
    return FALSE;
}

/* NULL if it cannot be read, or has the marks of all harnesses. That is a program which looks for them, as
 * hotloupe does. */
static GBytes *map_possible_harness(const char *path)
{
    g_autoptr(GBytes) file = hl_map_file(path, G_MAXUINT64, NULL, NULL);
    for (guint i = 0; i < G_N_ELEMENTS(runners); i++)
        if (runners[i]->marks[0] && !has_mark(file, runners[i]))
            return g_steal_pointer(&file);
    return NULL;
}

const char *hl_harness_in_file(const char *path)
{
    g_autoptr(GBytes) file = map_possible_harness(path);
    for (guint i = 0; i < G_N_ELEMENTS(runners); i++)
        if (!runners[i]->is_in_tests_too && has_mark(file, runners[i]))
            return runners[i]->name;
    for (guint i = 0; i < G_N_ELEMENTS(without_runner); i++)
        if (has_mark(file, &without_runner[i]))
            return without_runner[i].name;
    return NULL;
}

const HlRunner *hl_runner_find(const char *name, const HlProgram *program, GError **error)
{
    g_autoptr(GBytes) file = name ? NULL : map_possible_harness(program->path);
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

gboolean hl_candidate_prepare(const HlCandidate *candidate, int interrupts, GError **error)
{
    HlTiming unused;
    return !candidate->prepare || hl_child_run(candidate->prepare, interrupts, FALSE, &unused, error);
}

GStrv hl_runner_read(const HlProgram *program, int interrupts, HlTiming *timing, GError **error)
{
    g_autoptr(GBytes) output = hl_child_capture(program, interrupts, timing, error);
    if (!output)
        return NULL;
    g_autofree char *text = g_strndup(g_bytes_get_data(output, NULL), g_bytes_get_size(output));
    return g_strsplit(text ? text : "", "\n", -1);
}

GStrv hl_runner_ask(const HlProgram *program, char *const *words, int interrupts, GError **error)
{
    g_autoptr(HlProgram) asked = hl_program_with(program, words);
    HlTiming unused;
    return hl_runner_read(asked, interrupts, &unused, error);
}

GPtrArray *hl_runner_names_in(GStrv lines)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (char **line = lines; *line; line++)
        if (g_str_has_suffix(*line, LIST_SUFFIX))
            g_ptr_array_add(names, g_strndup(*line, strlen(*line) - strlen(LIST_SUFFIX)));
    return names;
}

GPtrArray *hl_runner_list_as_libtest(const HlProgram *program, char *const *words, int interrupts,
                                     GError **error)
{
    g_auto(GStrv) lines = hl_runner_ask(program, words, interrupts, error);
    return lines ? hl_runner_names_in(lines) : NULL;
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
