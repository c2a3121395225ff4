/* From programs to races: one for each benchmark that they hold, or one of the whole programs. */
#include "bench/loads.h"
#include "bench/private.h"
#include "target/members.h"

typedef struct {
    const HlRunner *runner;
    GPtrArray *names;          /* NULL for a whole program */
    json_object *descriptions; /* by name; may be NULL */
} Suite;

static void clear_suite(gpointer data)
{
    g_clear_pointer(&((Suite *)data)->names, g_ptr_array_unref);
    g_clear_pointer(&((Suite *)data)->descriptions, json_object_put);
}

/* An old build's harness, and even its list of benchmarks, may be in a library. */
static GPtrArray *list(const HlBench *bench, const HlCandidateProgram *entry, const HlRunner *runner,
                       GError **error)
{
    const HlBaseline *baseline = entry->baseline;
    g_autoptr(HlProgram) program = hl_program_with(entry->program, NULL);
    if (baseline && !program->assembly &&
        !hl_program_redirect_loads(program, baseline->new_root, baseline->old_root, error))
        return NULL;
    return runner->list(program, bench->interrupts, error);
}

static gboolean add_suite(const HlBench *bench, const HlCandidateProgram *entry, GArray *suites,
                          GError **error)
{
    const char *named = entry->program->runner ? entry->program->runner : bench->request->runner;
    Suite suite = {hl_runner_find(named, entry->program, error)};
    if (!suite.runner || (suite.runner->list && !(suite.names = list(bench, entry, suite.runner, error))))
        return FALSE;
    if (suite.names && suite.names->len == 0 && suite.runner->is_in_tests_too && !named) {
        clear_suite(&suite);
        suite.runner = &hl_command_runner;
    }
    if (suite.runner->describe)
        suite.descriptions = suite.runner->describe(entry->program, bench->interrupts, error);
    g_array_append_val(suites, suite);
    return !suite.runner->describe || suite.descriptions;
}

/* A harness decides for itself how long it runs, and without `--bench` may run nothing at all. */
static void check_whole_program(HlBench *bench, const HlCandidateProgram *entry)
{
    const char *harness = hl_harness_in_file(entry->program->path);
    if (bench->request->runner || entry->baseline || !(harness || entry->is_benchmark))
        return;
    hl_bench_note_blind_spot(
        bench, "unknown-harness",
        "`%s` holds benchmarks%s%s, but is timed as a whole program\n"
        "if that time is what you want, add --runner command; its harness may need `-- --bench`",
        entry->program->command, harness ? " for " : "", harness ? harness : "");
}

/* Programs race benchmark by benchmark only if all of them have some. */
static gboolean add_suites(HlBench *bench, const HlCandidateProgram *entries, guint count, GArray *suites,
                           GError **error)
{
    gboolean all_list = TRUE;
    for (guint i = 0; i < count; i++) {
        if (!add_suite(bench, &entries[i], suites, error))
            return FALSE;
        all_list &= hl_last(suites, Suite)->names != NULL;
    }
    for (guint i = 0; i < count; i++) {
        Suite *suite = hl_at(suites, Suite, i);
        if (!all_list && suite->names)
            hl_bench_note_blind_spot(bench, "unknown-harness",
                                     "`%s` is timed as a whole program, as only one side has %s benchmarks",
                                     entries[i].program->command, suite->runner->name);
        else if (!all_list)
            check_whole_program(bench, &entries[i]);
        if (!all_list) {
            clear_suite(suite);
            suite->runner = &hl_command_runner;
        }
        if (bench->measurement->clock == HL_CLOCK_CPU && !suite->runner->knows_cpu_time)
            return hl_fail(error, HL_ERROR_USAGE, "--clock cpu: %s does not measure CPU time",
                           suite->runner->name);
    }
    return !all_list || !(bench->request->input || bench->request->output) ||
           hl_fail(error, HL_ERROR_USAGE,
                   "--input and --output are for whole commands, but `%s` has benchmarks",
                   entries->program->command);
}

static gboolean is_chosen(const HlBench *bench, const char *benchmark)
{
    return !bench->request->filter || g_regex_match(bench->request->filter, benchmark, 0, NULL);
}

static gboolean has_name(GPtrArray *names, const char *name)
{
    return g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}

static void add_missing(const HlBench *bench, GPtrArray *old_names, GPtrArray *new_names)
{
    GPtrArray *missing = bench->measurement->missing;
    for (guint i = 0; i < old_names->len; i++) {
        const char *name = old_names->pdata[i];
        if (is_chosen(bench, name) && !has_name(new_names, name) && !has_name(missing, name))
            g_ptr_array_add(missing, g_strdup(name));
    }
}

static const HlResult *add_stored_result(HlBench *bench, const HlBaseline *stored, const char *name,
                                         const char *variant)
{
    HlResult *result = hl_measurement_add(bench->measurement, name, variant);
    if (hl_baseline_fill_result(stored, result, bench->measurement->clock))
        return result;
    g_ptr_array_remove(bench->measurement->results, result);
    return NULL;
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
            result->name, result, bench->request->output);
    hl_last(hl_last(bench->races, HlRace)->candidates, HlCandidate)->program->input = bench->request->input;
}

/* Adds the method that the candidate is to be given as a ratio to. */
static void add_reference(HlBench *bench, const HlCandidate *candidate, const char *benchmark)
{
    HlResult *result = hl_measurement_add_reference(bench->measurement, benchmark, candidate->result);
    hl_push(hl_last(bench->races, HlRace)->references, HlCandidate, candidate->runner,
            hl_program_with(candidate->program, NULL),
            candidate->prepare ? hl_program_with(candidate->prepare, NULL) : NULL, candidate->may_fail,
            result->name, result);
}

static void describe_last_candidate(HlBench *bench, json_object *descriptions, gboolean is_old)
{
    HlCandidate *candidate = hl_last(hl_last(bench->races, HlRace)->candidates, HlCandidate);
    json_object *description = json_object_object_get(descriptions, candidate->benchmark);
    candidate->method = g_strdup(hl_member_text(description, "method"));
    candidate->returns_nothing =
        json_object_get_boolean(json_object_object_get(description, "returns_nothing"));
    const char *label = hl_member_text(description, "label");
    if (*label)
        hl_result_set_label(candidate->result, label);
    const char *baseline = hl_member_text(description, "baseline");
    if (*baseline && !is_old)
        add_reference(bench, candidate, baseline);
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
    g_autoptr(GPtrArray) stored_names = stored ? hl_baseline_stored_names(stored) : NULL;
    for (guint i = 0; names && i < count; i++)
        add_missing(bench, stored ? stored_names : hl_at(suites, Suite, 0)->names,
                    hl_at(suites, Suite, i)->names);
    for (guint i = 0; i < (names ? names->len : 1); i++) {
        const char *benchmark = names ? names->pdata[i] : NULL;
        if (benchmark && !is_chosen(bench, benchmark))
            continue;
        HlRace *race = hl_races_add(bench->races);
        if (stored)
            race->stored = add_stored_result(bench, stored, benchmark ? benchmark : entries->program->command,
                                             stored_name);
        for (guint j = 0; j < count; j++) {
            const Suite *suite = hl_at(suites, Suite, j);
            if (benchmark && !has_name(suite->names, benchmark))
                continue;
            add_candidate(bench, &entries[j], suite->runner, benchmark, count > 1);
            if (suite->descriptions)
                describe_last_candidate(bench, suite->descriptions, entries[j].baseline != NULL);
        }
    }
    return TRUE;
}
