/* Respells an instruction the way that a compiler would write it. */
#include "disasm/tidy.h"

/* Counts, sizes and offsets read best in decimal; masks and hash constants in hex. */
static void append_number(GString *out, guint64 value)
{
    guint base = value < 1000000 || value % 1000 == 0 || value % 1000 == 999 ? 10 : 16;
    char digits[24];
    char *first = digits + sizeof digits;
    do {
        *--first = "0123456789abcdef"[value % base];
        value /= base;
    } while (value);
    if (base == 16)
        g_string_append(out, "0x");
    g_string_append_len(out, first, digits + sizeof digits - first);
}

static char last(const GString *out)
{
    return out->len ? out->str[out->len - 1] : ' ';
}

static void append_space(GString *out)
{
    if (last(out) != ' ')
        g_string_append_c(out, ' ');
}

/* `#` also marks ARM's numbers, and `<` BPF's comparisons. */
static gboolean starts_comment(const char *text, const char *at)
{
    if (at == text || !g_ascii_isspace(at[-1]))
        return FALSE;
    return *at == ';' || *at == '@' || (*at == '#' && at[1] == ' ') || (*at == '/' && at[1] == '/') ||
           (*at == '<' && !strchr(" =<", at[1]));
}

void hl_tidy_instruction(const char *text, GString *out)
{
    append_space(out);
    gboolean in_brackets = FALSE;
    gboolean in_parentheses = FALSE;
    for (const char *at = text; *at && !starts_comment(text, at);) {
        char c = g_ascii_tolower(*at);
        if (g_ascii_isdigit(c) && !g_ascii_isalnum(last(out)) && last(out) != '.') {
            char *end;
            guint64 value = g_ascii_strtoull(at, &end, c == '0' && at[1] == 'x' ? 16 : 10);
            /* No one writes a 64-bit constant as a negative number. */
            if (last(out) == '-' && value > G_MAXUINT32) {
                g_string_truncate(out, out->len - 1);
                value = -value;
            }
            /* Nor a small negative one as sixteen digits. */
            if (value > G_MAXUINT64 - G_MAXINT32 && value >> 16 == G_MAXUINT64 >> 16 && !in_brackets) {
                g_string_append_c(out, '-');
                value = -value;
            }
            append_number(out, value);
            at = end;
            continue;
        }
        at++;
        in_brackets = c == '[' || (in_brackets && c != ']');
        in_parentheses = c == '(' || (in_parentheses && c != ')');
        if (g_ascii_isspace(c)) {
            if (!in_parentheses || last(out) != ',')
                append_space(out);
        } else if (in_brackets && (c == '+' || c == '-') && !strchr("[#", last(out))) {
            append_space(out);
            g_string_append_c(out, c);
            append_space(out);
        } else {
            g_string_append_c(out, c);
            if (c == ',' && !in_parentheses)
                append_space(out);
        }
    }
    if (out->len && last(out) == ' ')
        g_string_truncate(out, out->len - 1);
}
