/* Shares, bars, places and headings. */
#include "ui/text/parts.h"

#include "base/files.h"
#include "base/units.h"
#include "module/name_parts.h"
#include "profile/activity.h"
#include "profile/completeness.h"
#include "profile/trace.h"

#define HOT_SHARE 0.10
#define WARM_SHARE 0.01

void hl_put_share(HlPage *page, double part, double whole)
{
    HlStyle style = part >= HOT_SHARE * whole ? HL_HOT : part >= WARM_SHARE * whole ? HL_WARM : HL_DIM;
    hl_put_right(page, style, part != 0 ? hl_format_share(part, whole).text : "", HL_SHARE_WIDTH);
}

void hl_put_bar(HlPage *page, HlStyle style, double part, double whole, guint width)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    guint end = page->column + width;
    guint length = whole > 0 ? (guint)(CLAMP(part / whole, 0, 1) * width * 8 + 0.5) : 0;
    g_autoptr(GString) bar = g_string_new(NULL);
    for (guint i = 0; i < length / 8; i++)
        g_string_append(bar, "█");
    hl_put(page, style, g_string_append(bar, eighths[length % 8])->str);
    hl_pad_to(page, end);
}

char *hl_place_text(const char *file, guint32 line)
{
    if (!file)
        return g_strdup("");
    return line ? g_strdup_printf("%s:%u", hl_path_short(file), line) : g_strdup(hl_path_short(file));
}

void hl_put_place(HlPage *page, const char *place, guint width)
{
    const char *first = strchr(place, '/');
    const char *last = strrchr(place, '/');
    g_autofree char *shortened = first != last && hl_text_width(place) > width
                                     ? g_strdup_printf("%.*s/…%s", (int)(first - place), place, last)
                                     : NULL;
    hl_put_tail(page, HL_DIM, shortened && hl_text_width(shortened) <= width ? shortened : place, width);
}

char *hl_function_label(const HlReading *reading, guint32 function)
{
    return hl_name_shorten(hl_reading_name(reading, function));
}

const char *hl_label_within(const char *label, guint width)
{
    static const char word[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_";
    for (guint left = hl_text_width(label); left > width;) {
        size_t scope = strspn(label, word);
        if (scope == 0 || !g_str_has_prefix(label + scope, "::") || strspn(label + scope + 2, word) == 0)
            break;
        label += scope + 2;
        left -= (guint)scope + 2;
    }
    return label;
}

/* Where the last list of parameters opens, or the end of the name. */
static const char *parameters_of(const char *name)
{
    const char *end = name + strlen(name);
    const char *close = strrchr(name, ')');
    if (!close || strpbrk(close, ":>"))
        return end;
    const char *open = close;
    for (int depth = 1; depth > 0 && open > name;) {
        open--;
        depth += (*open == ')') - (*open == '(');
    }
    gboolean is_call_operator = open - name >= 8 && g_str_has_prefix(open - 8, "operator()");
    return open == name || is_call_operator ? end : open;
}

void hl_put_name(HlPage *page, HlStyle style, const char *name, guint width)
{
    if (hl_text_width(name) <= width) {
        hl_put(page, style, name);
        return;
    }
    const char *parameters = parameters_of(name);
    g_autofree char *bare = g_strndup(name, (gsize)(parameters - name));
    g_autofree char *marked = g_strconcat(bare, *parameters ? "(…)" : "", NULL);
    const char *own = hl_name_own_part(bare);
    if (hl_text_width(marked + (own - bare)) < width)
        hl_put_tail(page, style, marked, width);
    else
        hl_put_head(page, style, own, width);
}

void hl_put_gaps(HlPage *page, const HlProfile *profile)
{
    g_autofree char *gaps = hl_profile_gaps(profile);
    if (gaps)
        hl_putf(page, HL_HOT, ", not fully seen (missing: %s)", gaps);
}

void hl_put_circumstances(HlPage *page, const HlReading *reading)
{
    const HlRun *run = &reading->profile->run;
    if (reading->idle_total > 0)
        hl_put(page, HL_PLAIN, ", not counting idle threads,");
    if (run->duration)
        hl_putf(page, HL_PLAIN, " in a run of %s", hl_format_time((double)run->duration).text);
    if (run->frequency && !hl_profile_has_waits(reading->profile))
        hl_putf(page, HL_DIM, " (%s sample%s)", hl_format_count((double)run->samples).text,
                hl_plural(run->samples));
    if (reading->profile->trace && reading->profile->trace->is_rebuilt)
        hl_put(page, HL_WARM, ", rebuilt without inlining");
    hl_put_gaps(page, reading->profile);
}

void hl_put_heading(HlPage *page, const HlReading *reading)
{
    const HlRun *run = &reading->profile->run;
    const HlMetric *metric = reading->metric;
    if (run->command) {
        hl_put_head(page, HL_BOLD, run->command, page->width / 3);
        hl_put(page, HL_PLAIN, ": ");
    }
    if (reading->total != reading->unfiltered_total)
        hl_putf(page, HL_PLAIN, "%s selected, of ", hl_format_value(reading->total, metric->unit).text);
    hl_put(page, HL_BOLD, hl_format_value(reading->unfiltered_total, metric->unit).text);
    hl_putf(page, HL_PLAIN, " %s", metric->wording);
    hl_put_circumstances(page, reading);
    hl_end_line(page);
}

char *hl_row_place_text(const HlReading *reading, const HlTableRow *row)
{
    const HlModule *module = hl_profile_function_module(reading->profile, row->function);
    if (row->file && (!module || module->is_executable || hl_profile_is_own(reading->profile, row->function)))
        return hl_place_text(row->file, row->line);
    return g_strdup(module ? module->name : "");
}

void hl_put_quoted_line(HlPage *page, const char *line, guint indent)
{
    if (!line)
        return;
    hl_pad_to(page, indent);
    hl_put(page, HL_DIM, "│ ");
    hl_put_head(page, HL_SOURCE, line + strspn(line, " \t"), page->width - page->column);
    hl_end_line(page);
}

void hl_put_shares_of_code(HlPage *page, double self, double callees, double total)
{
    hl_put(page, HL_BOLD, hl_format_share(self, total).text);
    hl_put(page, HL_PLAIN, " in this code");
    if (callees != 0)
        hl_putf(page, HL_PLAIN, ", and %s in what it calls", hl_format_share(callees, total).text);
}
