/* Styles, widths and the cleaning of text. */
#include "ui/text/page.h"

#define TAB_WIDTH 4
#define REPLACEMENT 0xfffd
#define CONTROL_PICTURES 0x2400

static const char *const codes[] = {[HL_BOLD] = "1",
                                    [HL_DIM] = "2",
                                    [HL_HOT] = "1;31",
                                    [HL_WARM] = "33",
                                    [HL_GOOD] = "32",
                                    [HL_NAME] = "36",
                                    [HL_LABEL] = "35",
                                    [HL_MNEMONIC] = "34",
                                    [HL_NUMBER] = "32",
                                    [HL_SOURCE] = "1",
                                    [HL_COMMAND] = "1;36",
                                    [HL_BOX_OWN] = "30;43",
                                    [HL_BOX_LIBRARY] = "30;46",
                                    [HL_BOX_ALLOCATOR] = "30;45",
                                    [HL_BOX_KERNEL] = "30;42",
                                    [HL_BOX_CHOSEN] = "1;7"};

HlPage *hl_page_new(gboolean has_colour, guint width)
{
    HlPage *page = g_new(HlPage, 1);
    *page = (HlPage){g_string_new(NULL), has_colour, width};
    return page;
}

void hl_page_free(HlPage *page)
{
    g_string_free(page->text, TRUE);
    g_clear_pointer(&page->marks, g_array_unref);
    g_free(page);
}

/* The next character, as it is safe to show. */
static gunichar take_character(const char **text)
{
    gunichar c = g_utf8_get_char_validated(*text, -1);
    if (c >= (gunichar)-2) {
        ++*text;
        return REPLACEMENT;
    }
    *text = g_utf8_next_char(*text);
    gboolean reorders_text = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    if (c < ' ')
        return c == '\t' ? c : CONTROL_PICTURES + c;
    return (c >= 0x7f && c < 0xa0) || reorders_text ? REPLACEMENT : c;
}

static guint width_of(gunichar c, guint column)
{
    if (c < 0x80)
        return c == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
    return g_unichar_iszerowidth(c) ? 0 : 1 + (guint)g_unichar_iswide(c);
}

guint hl_text_width(const char *text)
{
    guint width = 0;
    while (*text)
        width += width_of(take_character(&text), width);
    return width;
}

/* Each stand-in is as wide as its sign. */
static gunichar in_ascii(gunichar c)
{
    static const char signs[] = "│─━╭╰├└▶▲⋮…‹›→←↑↓×±µ·█▉▊▋▌▍▎▏▇▆▅▄▃▂▁";
    static const char stand_ins[] = "|-=,`|`>!:~<>><^vx~u.####||||##==--_";
    const char *found = c < 0x80 ? NULL : g_utf8_strchr(signs, -1, c);
    return found ? (gunichar)stand_ins[g_utf8_pointer_to_offset(signs, found)] : c;
}

static void put_within(HlPage *page, HlStyle style, const char *text, guint limit)
{
    gboolean is_styled = page->has_colour && style != HL_PLAIN && *text;
    if (is_styled)
        g_string_append_printf(page->text, "\033[%sm", codes[style]);
    guint width = 0;
    while (*text) {
        gunichar c = take_character(&text);
        guint more = width_of(c, width);
        if (width + more > limit)
            break;
        width += more;
        c = page->is_ascii ? in_ascii(c) : c;
        for (guint i = 0; i < (c == '\t' ? more : 1); i++)
            g_string_append_unichar(page->text, c == '\t' ? ' ' : c);
    }
    page->column += width;
    if (is_styled)
        g_string_append(page->text, "\033[0m");
}

void hl_put(HlPage *page, HlStyle style, const char *text)
{
    put_within(page, style, text, G_MAXINT);
}

void hl_putf(HlPage *page, HlStyle style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    hl_put(page, style, text);
}

void hl_put_right(HlPage *page, HlStyle style, const char *text, guint width)
{
    guint used = hl_text_width(text);
    hl_pad_to(page, page->column + width - MIN(width, used));
    hl_put(page, style, text);
}

void hl_put_head(HlPage *page, HlStyle style, const char *text, guint width)
{
    gboolean fits = hl_text_width(text) <= width;
    put_within(page, style, text, fits ? width : MAX(width, 1) - 1);
    hl_put(page, style, fits ? "" : "…");
}

void hl_put_tail(HlPage *page, HlStyle style, const char *text, guint width)
{
    guint used = hl_text_width(text);
    if (used > width) {
        hl_put(page, style, "…");
        while (*text && used + 1 > width) {
            guint dropped = width_of(take_character(&text), 0);
            used -= MIN(used, dropped);
        }
    }
    hl_put(page, style, text);
}

guint hl_room(const HlPage *page, guint least)
{
    return page->is_endless ? G_MAXINT : MAX(page->width, page->column + least) - page->column;
}

void hl_put_lines(HlPage *page, HlStyle style, const char *text, guint indent)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        hl_pad_to(page, line == lines ? 0 : indent);
        hl_put(page, style, *line);
        hl_end_line(page);
    }
}

/* Longer lines are hard to read, however wide the terminal is. */
#define LONGEST_PROSE_LINE 110

void hl_put_paragraph(HlPage *page, HlStyle style, const char *text, guint indent)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    g_autoptr(GString) line = g_string_new(NULL);
    hl_pad_to(page, indent);
    for (char **word = words; *word; word++) {
        if (line->len > 0 && page->column + hl_text_width(line->str) + 1 + hl_text_width(*word) >
                                 MIN(page->width, LONGEST_PROSE_LINE)) {
            hl_put(page, style, line->str);
            hl_end_line(page);
            hl_pad_to(page, indent);
            g_string_truncate(line, 0);
        }
        g_string_append_printf(line, "%s%s", line->len > 0 ? " " : "", *word);
    }
    hl_put(page, style, line->str);
    hl_end_line(page);
}

void hl_page_mark(HlPage *page, HlMark mark)
{
    if (page->marks)
        g_array_index(g_array_set_size(page->marks, page->line + 1), HlMark, page->line) = mark;
}

void hl_pad_to(HlPage *page, guint column)
{
    for (; page->column < column; page->column++)
        g_string_append_c(page->text, ' ');
}

void hl_end_line(HlPage *page)
{
    GString *text = page->text;
    while (text->len > 0 && text->str[text->len - 1] == ' ')
        g_string_truncate(text, text->len - 1);
    g_string_append_c(text, '\n');
    page->column = 0;
    page->line++;
}

char *hl_plain_text(const char *coloured)
{
    GString *text = g_string_new(NULL);
    for (const char *at = coloured; *at; at++) {
        if (*at == '\033')
            at = strchr(at, 'm');
        else
            g_string_append_c(text, *at);
    }
    return g_string_free(text, FALSE);
}
