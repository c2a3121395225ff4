/* Formatting and parsing of times, sizes and counts. */
#include "base/units.h"

#include "base/error.h"

#include <math.h>
#include <time.h>

typedef struct {
    const char *name;
    double size;
} Unit;

/* Three significant digits, in the largest of `units` that fits. */
static HlFigure format_scaled(double value, const Unit *units, guint count)
{
    const Unit *unit = units;
    while (unit + 1 < units + count && fabs(value) >= unit[1].size * 0.9995)
        unit++;
    double scaled = value / unit->size;
    gboolean whole = unit == units && scaled == floor(scaled);
    int decimals = whole || fabs(scaled) >= 99.95 ? 0 : fabs(scaled) >= 9.995 ? 1 : 2;
    HlFigure figure;
    g_snprintf(figure.text, sizeof figure.text, "%.*f %s", decimals, scaled, unit->name);
    return figure;
}

HlFigure hl_format_time(double ns)
{
    static const Unit units[] = {{"ns", 1}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    return format_scaled(ns, units, G_N_ELEMENTS(units));
}

HlFigure hl_format_bytes(double bytes)
{
    static const Unit units[] = {{"B", 1}, {"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12}};
    return format_scaled(bytes, units, G_N_ELEMENTS(units));
}

HlFigure hl_format_count(double count)
{
    char digits[24];
    /* %g has six digits, and would give a larger number an exponent. */
    gboolean is_shown_whole = count == floor(count) || fabs(count) >= 1e5;
    g_snprintf(digits, sizeof digits, is_shown_whole && fabs(count) < 1e19 ? "%.0f" : "%g", count);
    size_t sign = digits[0] == '-';
    size_t whole = sign + strspn(digits + sign, "0123456789");
    HlFigure figure = {{0}};
    for (size_t from = 0, to = 0; digits[from]; from++) {
        if (from > sign && from < whole && (whole - from) % 3 == 0)
            figure.text[to++] = ',';
        figure.text[to++] = digits[from];
    }
    return figure;
}

HlFigure hl_format_share(double part, double whole)
{
    HlFigure figure;
    double percent = whole > 0 ? 100 * part / whole : 0;
    if (percent > 0 && percent < 0.05)
        g_strlcpy(figure.text, "<0.1%", sizeof figure.text);
    else
        g_snprintf(figure.text, sizeof figure.text, "%.1f%%", percent);
    return figure;
}

static const struct {
    const char *name;
    HlFigure (*format)(double value);
} value_units[HL_UNITS] = {
    [HL_UNIT_COUNT] = {"count", hl_format_count},
    [HL_UNIT_NS] = {"ns", hl_format_time},
    [HL_UNIT_BYTES] = {"bytes", hl_format_bytes},
};

HlFigure hl_format_value(double value, HlValueUnit unit)
{
    return value_units[unit].format(value);
}

const char *hl_value_unit_name(HlValueUnit unit)
{
    return value_units[unit].name;
}

HlValueUnit hl_value_unit_by_name(const char *name)
{
    for (HlValueUnit unit = 0; unit < HL_UNITS; unit++)
        if (strcmp(value_units[unit].name, name) == 0)
            return unit;
    return HL_UNIT_COUNT;
}

const char *hl_plural(guint64 count)
{
    return count == 1 ? "" : "s";
}

static gboolean parse_scaled(const char *text, const Unit *units, guint count, guint64 *result)
{
    char *end;
    double number = g_ascii_strtod(text, &end);
    g_autofree char *suffix = g_strstrip(g_strdup(end));
    for (guint i = 0; i < count && end != text; i++) {
        double value = number * units[i].size;
        if (g_ascii_strcasecmp(suffix, units[i].name) == 0 && value >= 0 && value < 9e18) {
            *result = (guint64)llround(value);
            return TRUE;
        }
    }
    return FALSE;
}

gboolean hl_parse_time(const char *text, guint64 *ns, GError **error)
{
    static const Unit units[] = {{"", 1e9},  {"ns", 1},   {"us", 1e3},   {"µs", 1e3},  {"ms", 1e6},
                                 {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    return parse_scaled(text, units, G_N_ELEMENTS(units), ns) ||
           hl_fail(error, HL_ERROR_USAGE, "'%s' is not a time\nwrite it like 2.5, 2.5s, 200ms or 3m", text);
}

gboolean hl_parse_bytes(const char *text, guint64 *bytes, GError **error)
{
    static const Unit units[] = {{"", 1},      {"B", 1},      {"k", 1e3},       {"kB", 1e3},
                                 {"M", 1e6},   {"MB", 1e6},   {"G", 1e9},       {"GB", 1e9},
                                 {"TB", 1e12}, {"KiB", 1024}, {"MiB", 1 << 20}, {"GiB", 1 << 30}};
    return parse_scaled(text, units, G_N_ELEMENTS(units), bytes) ||
           hl_fail(error, HL_ERROR_USAGE, "'%s' is not a size\nwrite it like 4096, 10MB or 64KiB", text);
}

guint64 hl_time_of_timeval(struct timeval time)
{
    return (guint64)time.tv_sec * HL_NS_PER_SECOND + (guint64)time.tv_usec * 1000;
}

static guint64 read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (guint64)time.tv_sec * HL_NS_PER_SECOND + (guint64)time.tv_nsec;
}

guint64 hl_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

guint64 hl_own_cpu_time(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

char *hl_hex(HlCursor bytes)
{
    GString *hex = g_string_new(NULL);
    while (hl_cursor_left(&bytes) > 0) {
        guint8 byte = hl_cursor_u8(&bytes);
        g_string_append_c(hex, "0123456789abcdef"[byte >> 4]);
        g_string_append_c(hex, "0123456789abcdef"[byte & 15]);
    }
    return g_string_free(hex, FALSE);
}
