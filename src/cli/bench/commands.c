/* From commands as they are typed, with their parameters, to programs. */
#include "base/spawn.h"
#include "cli/bench/private.h"

#include <math.h>

#define MOST_COMMANDS 1000

static void clear_parameter(gpointer data)
{
    HlParameter *parameter = data;
    g_free(parameter->name);
    g_ptr_array_unref(parameter->values);
}

static gboolean is_option(const char *word, const char *letter, const char *name)
{
    return strcmp(word, letter) == 0 || strcmp(word, name) == 0;
}

static gboolean read_number(const char *text, double *number, GError **error)
{
    char *end;
    *number = g_ascii_strtod(text, &end);
    return (end != text && !*end && isfinite(*number)) ||
           hl_fail(error, HL_ERROR_USAGE, "--parameter-scan: '%s' is not a number", text);
}

static gboolean add_scan(GPtrArray *values, char *const *ends, const char *step_text, GError **error)
{
    const double rounding = 1e-9;
    double first;
    double last;
    double step;
    if (!read_number(ends[0], &first, error) || !read_number(ends[1], &last, error) ||
        !read_number(step_text, &step, error))
        return FALSE;
    if (step <= 0 || last < first || (last - first) / step >= MOST_COMMANDS)
        return hl_fail(error, HL_ERROR_USAGE, "--parameter-scan must go upwards, in at most %d steps",
                       MOST_COMMANDS);
    for (guint i = 0; i <= (last - first) / step + rounding; i++)
        g_ptr_array_add(values, g_strdup_printf("%.14g", first + i * step));
    return TRUE;
}

static void add_list(GPtrArray *values, const char *text)
{
    g_auto(GStrv) parts = g_regex_split_simple("(?<!\\\\),", text, G_REGEX_RAW, 0);
    for (char **part = parts; *part; part++) {
        GString *value = g_string_new(*part);
        g_string_replace(value, "\\,", ",", 0);
        g_ptr_array_add(values, g_string_free(value, FALSE));
    }
}

gboolean hl_bench_take_parameters(HlBench *bench, GError **error)
{
    char **words = bench->cli->words;
    const char *step = "1";
    g_array_set_clear_func(bench->parameters, clear_parameter);
    for (char **word = words; *word && word[1]; word++)
        step = is_option(*word, "-D", "--parameter-step-size") ? word[1] : step;
    while (*words && strcmp(*words, "--") != 0) {
        guint values = is_option(*words, "-L", "--parameter-list")   ? 2
                       : is_option(*words, "-P", "--parameter-scan") ? 3
                                                                     : 0;
        guint left = g_strv_length(words);
        if (left <= values)
            return hl_fail(error, HL_ERROR_USAGE, "%s needs %s", *words,
                           values == 2 ? "NAME A,B,..." : "NAME MIN MAX");
        if (!values) {
            words++;
            continue;
        }
        hl_push(bench->parameters, HlParameter, g_strdup(words[1]), g_ptr_array_new_with_free_func(g_free));
        GPtrArray *list = hl_last(bench->parameters, HlParameter)->values;
        if (values == 2)
            add_list(list, words[2]);
        else if (!add_scan(list, words + 2, step, error))
            return FALSE;
        if (list->len == 0)
            return hl_fail(error, HL_ERROR_USAGE, "%s %s has no values", words[0], words[1]);
        memmove(words, words + values + 1, (left - values) * sizeof *words);
    }
    return TRUE;
}

/* The first character outside quotes that only a shell would understand, or 0. */
static char shell_syntax(const char *command)
{
    char quote = 0;
    for (const char *at = command; *at; at++) {
        if (*at == '\\' && at[1] && quote != '\'')
            at++;
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? 0 : *at;
        else if (!quote && strchr("|&;<>$`*", *at))
            return *at;
    }
    return 0;
}

GStrv hl_bench_split(const HlBench *bench, const char *command, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) words = NULL;
    if (!bench->shell && shell_syntax(command)) {
        hl_fail(error, HL_ERROR_USAGE,
                "`%s` has a %c, but commands run without a shell\nadd --shell sh, or quote it", command,
                shell_syntax(command));
        return NULL;
    }
    if (!g_shell_parse_argv(bench->shell ? bench->shell : command, NULL, &words, &cause)) {
        hl_fail(error, HL_ERROR_USAGE, "`%s` is no command: %s", command, cause->message);
        return NULL;
    }
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    hl_add_words(all, words);
    hl_add_words(all, bench->shell ? (char *[]){"-c", (char *)command, NULL} : NULL);
    return g_strv_builder_end(all);
}

HlProgram *hl_bench_resolve(const HlBench *bench, const char *command, GError **error)
{
    g_auto(GStrv) words = command ? hl_bench_split(bench, command, error) : NULL;
    if (!words)
        return NULL;
    HlTargetRequest request = {words[0], words + 1, HL_PURPOSE_BENCH};
    if (hl_target_is_built(words[0]))
        request.build = bench->cli->build;
    HlProgram *program = hl_target_resolve(&request, &bench->cli->context, error);
    if (program) {
        g_free(program->command);
        program->command = g_strdup(command);
    }
    return program;
}

/* The parameters' values in combination `number`, as name, value, name, value. The first changes fastest. */
static GPtrArray *combination(const HlBench *bench, guint number)
{
    GPtrArray *pairs = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < bench->parameters->len; i++) {
        const HlParameter *parameter = hl_at(bench->parameters, HlParameter, i);
        g_ptr_array_add(pairs, g_strdup(parameter->name));
        g_ptr_array_add(pairs, g_strdup(parameter->values->pdata[number % parameter->values->len]));
        number /= parameter->values->len;
    }
    return pairs;
}

static gboolean has_place(const char *text, const char *name)
{
    g_autofree char *place = g_strdup_printf("{%s}", name);
    return text && strstr(text, place);
}

static char *fill_in(const char *text, GPtrArray *pairs)
{
    if (!text)
        return NULL;
    GString *filled = g_string_new(text);
    for (guint i = 0; i < pairs->len; i += 2) {
        g_autofree char *place = g_strdup_printf("{%s}", (const char *)pairs->pdata[i]);
        g_string_replace(filled, place, pairs->pdata[i + 1], 0);
    }
    return g_string_free(filled, FALSE);
}

static gboolean is_named(const HlBench *bench, guint index, guint count)
{
    return index < bench->names->len || (bench->parameters->len && bench->names->len == count);
}

/* Rows would otherwise look alike where only --prepare uses a parameter. */
static void add_unused_to_title(HlResult *result, const char *pattern)
{
    GPtrArray *pairs = result->parameters;
    for (guint i = 0; i < pairs->len; i += 2) {
        if (has_place(pattern, pairs->pdata[i]))
            continue;
        g_autofree char *shorter = result->title;
        result->title = g_strdup_printf("%s (%s = %s)", shorter, (const char *)pairs->pdata[i],
                                        (const char *)pairs->pdata[i + 1]);
    }
}

static gboolean check_hooks(const HlBench *bench, GError **error)
{
    for (guint i = 0; i < bench->parameters->len; i++) {
        const char *name = hl_at(bench->parameters, HlParameter, i)->name;
        if (has_place(bench->setup, name) || has_place(bench->cleanup, name))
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
    g_ptr_array_extend_and_steal(result->parameters, combination(bench, number));
    double size;
    if (bench->parameters->len == 1 && read_number(result->parameters->pdata[1], &size, NULL) && size > 0) {
        result->family = g_strdup(command);
        result->size = size;
    }
}

gboolean hl_bench_enter_commands(HlBench *bench, guint count, GError **error)
{
    char *const *commands = bench->cli->operands;
    guint total = count;
    for (guint i = 0; i < bench->parameters->len && total <= MOST_COMMANDS; i++)
        total *= hl_at(bench->parameters, HlParameter, i)->values->len;
    if (total == 0 || total > MOST_COMMANDS)
        return hl_fail(error, HL_ERROR_USAGE, "there must be from 1 to %d commands", MOST_COMMANDS);
    if (bench->prepares->len > 1 && bench->prepares->len != count && bench->prepares->len != total)
        return hl_fail(error, HL_ERROR_USAGE, "give --prepare once, or once for each command");
    if (!check_hooks(bench, error))
        return FALSE;
    g_autoptr(GPtrArray) programs = g_ptr_array_new_with_free_func((GDestroyNotify)hl_program_free);
    g_autofree HlEntrant *entrants = g_new0(HlEntrant, total);
    for (guint i = 0; i < total; i++) {
        g_autoptr(GPtrArray) pairs = combination(bench, i / count);
        g_autofree char *command = fill_in(commands[i % count], pairs);
        g_autofree char *prepare = fill_in(nth_value(bench->prepares, i), pairs);
        HlProgram *program = hl_bench_resolve(bench, command, error);
        if (!program)
            return FALSE;
        g_ptr_array_add(programs, program);
        if (!g_file_test(program->path, G_FILE_TEST_IS_EXECUTABLE))
            return hl_fail(error, HL_ERROR_NOT_FOUND, "cannot run %s: it is not executable", program->path);
        if (is_named(bench, i, count)) {
            g_free(program->command);
            program->command = fill_in(nth_value(bench->names, i), pairs);
        }
        entrants[i] = (HlEntrant){program, NULL, hl_bench_resolve(bench, prepare, error)};
        if (entrants[i].prepare)
            g_ptr_array_add(programs, (gpointer)entrants[i].prepare);
        else if (prepare)
            return FALSE;
    }
    if (!hl_bench_enter(bench, entrants, total, NULL, NULL, error))
        return FALSE;
    GArray *contenders = bench->races->len == 1 ? hl_at(bench->races, HlRace, 0)->contenders : NULL;
    for (guint i = 0; contenders && i < contenders->len; i++) {
        const HlContender *contender = hl_at(contenders, HlContender, i);
        if (contender->runner->list)
            continue;
        describe_parameters(bench, contender->result, commands[i % count], i / count);
        add_unused_to_title(contender->result,
                            is_named(bench, i, count) ? nth_value(bench->names, i) : commands[i % count]);
    }
    return TRUE;
}
