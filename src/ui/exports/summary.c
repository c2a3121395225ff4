/* Every name is in a code span, so that none becomes markup, a link or a mention. */
#include "ui/exports/summary.h"

#include "base/files.h"
#include "base/units.h"
#include "module/names.h"

#define MOST_ITEMS 10

/* The fence is longer than any run of backticks inside. */
static void add_code(GString *text, const char *code, gboolean is_in_table)
{
    g_autofree char *valid = g_utf8_make_valid(code, -1);
    g_autoptr(GString) inner = g_string_new(valid);
    g_autoptr(GString) fence = g_string_new("`");
    g_strdelimit(inner->str, "\r\n", ' ');
    if (is_in_table)
        g_string_replace(inner, "|", "\\|", 0);
    while (strstr(code, fence->str))
        g_string_append_c(fence, '`');
    const char *space = fence->len > 1 ? " " : "";
    g_string_append_printf(text, "%s%s%s%s%s", fence->str, space, inner->str, space, fence->str);
}

void hl_markdown_code(GString *text, const char *code)
{
    add_code(text, code, TRUE);
}

static void add_item(GString *text, const char *code)
{
    g_string_append(text, "- ");
    add_code(text, code, FALSE);
}

static void add_items(GString *text, GPtrArray *items)
{
    for (guint i = 0; i < items->len; i++) {
        add_item(text, items->pdata[i]);
        g_string_append_c(text, '\n');
    }
}

void hl_markdown_gate(GString *text, const HlMeasurement *measurement)
{
    const HlGate *gate = measurement->gate;
    if (!gate)
        return;
    const char *outcome = hl_measurement_passes(measurement) ? "passes"
                          : gate->regressions->len > 0       ? "fails"
                                                             : "fails, as not everything was compared";
    g_string_append_printf(text, "### The benchmark gate %s\n\n", outcome);
    add_items(text, gate->regressions);
    add_items(text, gate->blind_spots);
    if (gate->regressions->len + gate->blind_spots->len > 0)
        g_string_append_c(text, '\n');
}

static void add_count_changes(GString *text, const HlResult *result)
{
    if (result->count_changes->len == 0)
        return;
    g_string_append(text, "\nInstructions by function, in ");
    add_code(text, result->title, FALSE);
    g_string_append(text, ":\n\n");
    for (guint i = 0; i < MIN(result->count_changes->len, MOST_ITEMS); i++) {
        const HlCountChange *change = hl_at(result->count_changes, HlCountChange, i);
        add_item(text, change->name);
        g_string_append_printf(text, ": %s, was %s\n", hl_format_count(change->counts[HL_NEW]).text,
                               hl_format_count(change->counts[HL_OLD]).text);
    }
}

static void add_code_changes(GString *text, GArray *changes)
{
    g_string_append(text, "\nFunctions whose machine code changed:\n\n");
    for (guint i = 0; i < MIN(changes->len, MOST_ITEMS); i++) {
        const HlCodeChange *change = hl_at(changes, HlCodeChange, i);
        add_item(text, change->name);
        g_string_append(text, change->is_edited ? " (edited)\n" : "\n");
    }
    if (changes->len > MOST_ITEMS)
        g_string_append_printf(text, "- and %u more\n", changes->len - MOST_ITEMS);
}

void hl_markdown_details(GString *text, const HlMeasurement *measurement)
{
    if (measurement->failures || measurement->is_interrupted) {
        g_autofree char *gaps = hl_measurement_gaps(measurement);
        g_string_append_printf(text, "\n**Not fully measured** (missing: %s).\n", gaps);
    }
    if (measurement->missing->len > 0)
        g_string_append(text, "\nOnly in the baseline:\n\n");
    add_items(text, measurement->missing);
    for (guint i = 0; i < measurement->results->len; i++)
        add_count_changes(text, measurement->results->pdata[i]);
    if (measurement->changes && measurement->changes->len > 0)
        add_code_changes(text, measurement->changes);
    if (measurement->moved_by_layout) {
        g_string_append(text, "\nNone of the code that took time in ");
        add_code(text, measurement->moved_by_layout->title, FALSE);
        g_string_append(text, " has changed, so code layout is the likely cause. `--clock instructions` does "
                              "not depend on it.\n");
    }
}
