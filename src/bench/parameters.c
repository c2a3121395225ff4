/* Reads lists and scans, as hyperfine spells them, and fills them into commands. */
#include "bench/parameters.h"

#include "base/arrays.h"
#include "base/error.h"

#include <math.h>

static void clear_parameter(gpointer data)
{
    HlParameter *parameter = data;
    g_free(parameter->name);
    g_ptr_array_unref(parameter->values);
}

GArray *hl_parameters_new(void)
{
    GArray *parameters = hl_array_new(HlParameter);
    g_array_set_clear_func(parameters, clear_parameter);
    return parameters;
}

/* Gives its values, which are none yet. */
static GPtrArray *add_parameter(GArray *parameters, const char *name)
{
    hl_push(parameters, HlParameter, g_strdup(name), g_ptr_array_new_with_free_func(g_free));
    return hl_last(parameters, HlParameter)->values;
}

gboolean hl_parameter_number(const char *value, double *number)
{
    char *end;
    *number = g_ascii_strtod(value, &end);
    return end != value && !*end && isfinite(*number);
}

static gboolean read_number(const char *text, double *number, GError **error)
{
    return hl_parameter_number(text, number) ||
           hl_fail(error, HL_ERROR_USAGE, "--parameter-scan: '%s' is not a number", text);
}

static int decimals_of(const char *number)
{
    const char *point = strchr(number, '.');
    return point ? (int)strlen(point + 1) : 0;
}

/* As in decimal arithmetic, a sum has as many decimals as its longer term. */
static char *spell_value(double value, const char *first, const char *step, guint steps)
{
    if (strpbrk(first, "eEpP") || strpbrk(step, "eEpP"))
        return g_strdup_printf("%.14g", value);
    int decimals = steps ? MAX(decimals_of(first), decimals_of(step)) : decimals_of(first);
    /* Rounding may leave a sum just below zero, which would be spelled "-0.0". */
    return g_strdup_printf("%.*f", decimals, fabs(value) < pow(10, -decimals) / 2 ? 0 : value);
}

gboolean hl_parameters_add_scan(GArray *parameters, const char *name, const char *first, const char *last,
                                const char *step, GError **error)
{
    const double rounding = 1e-9;
    double from;
    double to;
    double by;
    if (!read_number(first, &from, error) || !read_number(last, &to, error) || !read_number(step, &by, error))
        return FALSE;
    if (by <= 0 || to < from || (to - from) / by >= HL_MOST_COMMANDS)
        return hl_fail(error, HL_ERROR_USAGE,
                       "--parameter-scan must go from a lower to a higher number, in at most %d steps",
                       HL_MOST_COMMANDS);
    GPtrArray *values = add_parameter(parameters, name);
    for (guint i = 0; i <= (to - from) / by + rounding; i++)
        g_ptr_array_add(values, spell_value(from + i * by, first, step, i));
    return TRUE;
}

gboolean hl_parameters_add_list(GArray *parameters, const char *name, const char *list, GError **error)
{
    GPtrArray *values = add_parameter(parameters, name);
    g_auto(GStrv) parts = g_regex_split_simple("(?<!\\\\),", list, G_REGEX_RAW, 0);
    for (char **part = parts; *part; part++) {
        GString *value = g_string_new(*part);
        g_string_replace(value, "\\,", ",", 0);
        g_ptr_array_add(values, g_string_free(value, FALSE));
    }
    return values->len > 0 || hl_fail(error, HL_ERROR_USAGE, "the parameter %s has no values", name);
}

GPtrArray *hl_parameters_combination(GArray *parameters, guint number)
{
    GPtrArray *combination = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < parameters->len; i++) {
        const HlParameter *parameter = hl_at(parameters, HlParameter, i);
        g_ptr_array_add(combination, g_strdup(parameter->name));
        g_ptr_array_add(combination, g_strdup(parameter->values->pdata[number % parameter->values->len]));
        number /= parameter->values->len;
    }
    return combination;
}

gboolean hl_has_placeholder(const char *text, const char *name)
{
    g_autofree char *place = g_strdup_printf("{%s}", name);
    return text && strstr(text, place);
}

char *hl_fill_placeholders(const char *text, GPtrArray *combination)
{
    if (!text)
        return NULL;
    GString *filled = g_string_new(text);
    for (guint i = 0; i < combination->len; i += 2) {
        g_autofree char *place = g_strdup_printf("{%s}", (const char *)combination->pdata[i]);
        g_string_replace(filled, place, combination->pdata[i + 1], 0);
    }
    return g_string_free(filled, FALSE);
}
