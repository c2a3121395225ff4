/* From programs to races: one for each benchmark that they hold, or one of the whole programs. */
#include "bench/private.h"

typedef struct {
    const HlRunner *runner;
    GPtrArray *names; /* NULL for a whole program */
} Suite;

static void clear_suite(gpointer data)
{
    g_clear_pointer(&((Suite *)data)->names, g_ptr_array_unref);
}

static gboolean add_suites(const HlBench *bench, const HlCandidateProgram *entries, guint count,
                           GArray *suites, GError **error)
{
    gboolean all_list = TRUE;
    for (guint i = 0; i < count; i++) {
        const HlProgram *program = entries[i].program;
        const HlRunner *runner =
            hl_runner_find(program->runner ? program->runner : bench->request->runner, program, error);
        if (!runner)
            return FALSE;
        all_list &= runner->list != NULL;
        hl_push(suites, Suite, runner);
    }
    for (guint i = 0; i < count; i++) {
        Suite *suite = hl_at(suites, Suite, i);
        if (!all_list)
            suite->runner = &hl_command_runner;
        else if (!(suite->names = suite->runner->list(entries[i].program, bench->interrupts, error)))
            return FALSE;
        if (bench->measurement->clock == HL_CLOCK_CPU && !suite->runner->knows_cpu_time)
            return hl_fail(error, HL_ERROR_USAGE, "--clock cpu: %s does not measure CPU time",
                           suite->runner->name);
    }
    return TRUE;
}

static void add_candidate(HlBench *bench, const HlCandidateProgram *entry, const HlRunner *runner,
                          const char *benchmark, gboolean has_others)
{
    const char *command = entry->program->command;
    const char *variant = entry->variant ? entry->variant : benchmark && has_others ? command : NULL;
    HlResult *result = hl_measurement_add(bench->measurement, benchmark ? benchmark : command, variant);
    if (benchmark)
        hl_result_read_size(result);
    hl_push(hl_last(bench->races, HlRace)->candidates, HlCandidate, runner,
            hl_program_with(entry->program, NULL),
            entry->prepare ? hl_program_with(entry->prepare, NULL) : NULL, bench->request->may_fail,
            result->name, result);
}

gboolean hl_bench_add_races(HlBench *bench, const HlCandidateProgram *entries, guint count,
                            const HlBaseline *stored, const char *stored_name, GError **error)
{
    g_autoptr(GArray) suites = hl_array_new(Suite);
    g_array_set_clear_func(suites, clear_suite);
    if (!add_suites(bench, entries, count, suites, error))
        return FALSE;
    GPtrArray *names = hl_last(suites, Suite)->names;
    if (bench->request->filter && !names)
        hl_warn(bench->context->sink, "not-filtered",
                "--filter does not apply to `%s`, which is timed as a whole program",
                entries[count - 1].program->command);
    for (guint i = 0; i < (names ? names->len : 1); i++) {
        const char *benchmark = names ? names->pdata[i] : NULL;
        if (benchmark && bench->request->filter && !g_regex_match(bench->request->filter, benchmark, 0, NULL))
            continue;
        HlRace *race = hl_races_add(bench->races);
        if (stored)
            race->stored = hl_baseline_add_result(
                stored, bench->measurement, benchmark ? benchmark : entries->program->command, stored_name);
        for (guint j = 0; j < count; j++) {
            const Suite *suite = hl_at(suites, Suite, j);
            if (!benchmark || g_ptr_array_find_with_equal_func(suite->names, benchmark, g_str_equal, NULL))
                add_candidate(bench, &entries[j], suite->runner, benchmark, count > 1);
        }
    }
    return TRUE;
}
