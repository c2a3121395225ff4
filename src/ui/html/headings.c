/* Draws the headings of the text output without colours, and names the filters by their options. */
#include "ui/html/headings.h"

#include "base/files.h"
#include "base/units.h"
#include "ui/text/parts.h"

#define HEADING_WIDTH 300

static void set_drawn(json_object *object, const char *key, const HlReading *reading,
                      void (*put)(HlPage *page, const HlReading *reading))
{
    g_autoptr(HlPage) page = hl_page_new(FALSE, HEADING_WIDTH);
    page->is_endless = TRUE;
    put(page, reading);
    hl_json_text(object, key, g_strchomp(page->text->str));
}

static void append_option(GString *options, const char *name, const char *value)
{
    g_autofree char *word = hl_shell_word(value);
    g_string_append_printf(options, "%s%s %s", options->len > 0 ? " " : "", name, word);
}

static void set_filters(json_object *object, const HlQuery *query)
{
    g_autoptr(GString) options = g_string_new(NULL);
    if (query->focus)
        append_option(options, "--focus", g_regex_get_pattern(query->focus));
    if (query->hide)
        append_option(options, "--hide", g_regex_get_pattern(query->hide));
    if (query->thread)
        append_option(options, "--thread", query->thread);
    if (query->has_time) {
        gboolean has_end = query->time.end != G_MAXUINT64;
        g_autofree char *range = g_strdup_printf("%s-%s", hl_format_time((double)query->time.start).text,
                                                 has_end ? hl_format_time((double)query->time.end).text : "");
        append_option(options, "--time", range);
    }
    hl_json_text(object, "filters", options->len > 0 ? options->str : NULL);
}

void hl_html_add_heading(json_object *object, const HlReading *reading)
{
    set_drawn(object, "heading", reading, hl_put_heading);
    set_drawn(object, "circumstances", reading, hl_put_circumstances);
    set_filters(object, &reading->query);
}
