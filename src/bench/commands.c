/* From commands as they are typed, with their parameters, to programs. */
#include "bench/parameters.h"
#include "bench/private.h"
#include "bench/shell_words.h"

/* `arguments`, which may be NULL, follow the command's own. */
static HlProgram *resolve(const HlBench *bench, const char *command, char *const *arguments, GError **error)
{
    g_auto(HlCommandLine) line = {0};
    if (!command ||
        !hl_command_line_parse(&line, command, bench->request->shell, bench->context->sink, error))
        return NULL;
    HlTargetRequest request = {line.words[0], line.words + 1, HL_PURPOSE_BENCH};
    if (hl_target_is_built(line.words[0]))
        request.build = bench->request->build_options;
    g_autoptr(HlProgram) bare = hl_target_resolve(&request, bench->context, error);
    if (!bare)
        return NULL;
    HlProgram *program = hl_program_with(bare, arguments);
    hl_program_assign(program, line.variables);
    g_free(program->command);
    program->command = g_strdup(command);
    return program;
}

HlProgram *hl_bench_resolve(const HlBench *bench, const char *command, GError **error)
{
    return resolve(bench, command, NULL, error);
}

static gboolean is_named(const HlBench *bench, guint index, guint count)
{
    return index < bench->request->names->len ||
           (bench->request->parameters->len && bench->request->names->len == count);
}

/* Rows would otherwise look alike where only --prepare uses a parameter. */
static void add_unused_to_title(HlResult *result, const char *pattern)
{
    GPtrArray *pairs = result->parameters;
    for (guint i = 0; i < pairs->len; i += 2) {
        if (hl_has_placeholder(pattern, pairs->pdata[i]))
            continue;
        g_autofree char *shorter = result->title;
        result->title = g_strdup_printf("%s (%s = %s)", shorter, (const char *)pairs->pdata[i],
                                        (const char *)pairs->pdata[i + 1]);
    }
}

static gboolean check_hooks(const HlBench *bench, GError **error)
{
    for (guint i = 0; i < bench->request->parameters->len; i++) {
        const char *name = hl_at(bench->request->parameters, HlParameter, i)->name;
        if (hl_has_placeholder(bench->request->setup, name) ||
            hl_has_placeholder(bench->request->cleanup, name))
            return hl_fail(error, HL_ERROR_USAGE,
                           "--setup and --cleanup run once for all commands, so {%s} has no value there\n"
                           "use --prepare, which runs before each run",
                           name);
    }
    return TRUE;
}

/* One value is for all commands. */
static const char *nth_value(GPtrArray *values, guint index)
{
    return values->len ? values->pdata[index % values->len] : NULL;
}

static void describe_parameters(const HlBench *bench, HlResult *result, const char *command, guint number)
{
    g_ptr_array_extend_and_steal(result->parameters,
                                 hl_parameters_combination(bench->request->parameters, number));
    double size;
    if (bench->request->parameters->len == 1 && hl_parameter_number(result->parameters->pdata[1], &size) &&
        size > 0) {
        result->family = g_strdup(command);
        result->size = size;
    }
}

gboolean hl_bench_add_commands(HlBench *bench, GError **error)
{
    guint count = bench->request->command_count;
    char *const *commands = bench->request->operands;
    guint total = count;
    for (guint i = 0; i < bench->request->parameters->len && total <= HL_MOST_COMMANDS; i++)
        total *= hl_at(bench->request->parameters, HlParameter, i)->values->len;
    if (total == 0 || total > HL_MOST_COMMANDS)
        return hl_fail(error, HL_ERROR_USAGE, "there must be from 1 to %d commands", HL_MOST_COMMANDS);
    if (bench->request->prepares->len > 1 && bench->request->prepares->len != count &&
        bench->request->prepares->len != total)
        return hl_fail(error, HL_ERROR_USAGE, "give --prepare once, or once for each command");
    if (commands[count] && bench->request->shell)
        return hl_fail(error, HL_ERROR_USAGE,
                       "with --shell, the arguments after -- would go to the shell\n"
                       "write them into each command");
    if (!check_hooks(bench, error))
        return FALSE;
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func((GDestroyNotify)hl_program_free);
    g_autofree HlCandidateProgram *entries = g_new0(HlCandidateProgram, total);
    for (guint i = 0; i < total; i++) {
        g_autoptr(GPtrArray) pairs = hl_parameters_combination(bench->request->parameters, i / count);
        g_autofree char *command = hl_fill_placeholders(commands[i % count], pairs);
        g_autofree char *prepare = hl_fill_placeholders(nth_value(bench->request->prepares, i), pairs);
        HlProgram *program = resolve(bench, command, commands + count, error);
        if (!program)
            return FALSE;
        g_ptr_array_add(programs, program);
        if (!g_file_test(program->path, G_FILE_TEST_IS_EXECUTABLE))
            return hl_fail(error, HL_ERROR_NOT_FOUND, "cannot run %s: it is not executable", program->path);
        if (is_named(bench, i, count)) {
            g_free(program->command);
            program->command = hl_fill_placeholders(nth_value(bench->request->names, i), pairs);
        }
        entries[i] = (HlCandidateProgram){program, NULL, hl_bench_resolve(bench, prepare, error)};
        if (entries[i].prepare)
            g_ptr_array_add(programs, (gpointer)entries[i].prepare);
        else if (prepare)
            return FALSE;
    }
    if (!hl_bench_add_races(bench, entries, total, NULL, NULL, error))
        return FALSE;
    GArray *candidates = bench->races->len == 1 ? hl_at(bench->races, HlRace, 0)->candidates : NULL;
    for (guint i = 0; candidates && i < candidates->len; i++) {
        HlCandidate *candidate = hl_at(candidates, HlCandidate, i);
        if (candidate->runner->list)
            continue;
        /* Each command is also compared with the first at the same values. */
        candidate->rival = i % count ? i - i % count : 0;
        describe_parameters(bench, candidate->result, commands[i % count], i / count);
        add_unused_to_title(candidate->result, is_named(bench, i, count) ? nth_value(bench->request->names, i)
                                                                         : commands[i % count]);
    }
    return TRUE;
}
