/* Wildcards, and Levenshtein's distance. */
#include "base/spelling.h"

#include "base/error.h"

#define MAX_COMPARED 64

/* Most names fail here, which costs far less than compiling the pattern. */
static gboolean has_first_literal(const char *pattern, const char *name)
{
    const char *literal = pattern + strspn(pattern, "*?");
    gsize length = strcspn(literal, "*?");
    if (literal == pattern)
        return strncmp(name, literal, length) == 0;
    return memmem(name, strlen(name), literal, length) != NULL;
}

gboolean hl_wildcard_matches(const char *pattern, const char *name)
{
    if (!has_first_literal(pattern, name))
        return FALSE;
    /* GLib aborts on some text that is not UTF-8. */
    g_autofree char *valid_pattern = g_utf8_make_valid(pattern, -1);
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    return g_pattern_match_simple(valid_pattern, valid_name);
}

static guint edit_distance(const char *a, const char *b)
{
    guint row[MAX_COMPARED + 1];
    size_t length = strnlen(b, MAX_COMPARED);
    for (guint j = 0; j <= length; j++)
        row[j] = j;
    for (guint i = 0; a[i] && i < MAX_COMPARED; i++) {
        guint diagonal = row[0]++;
        for (guint j = 1; j <= length; j++) {
            guint replaced = diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

guint hl_spelling_distance(const char *name, const char *typed)
{
    guint distance = edit_distance(name, typed);
    return distance <= MAX(2, strlen(typed) / 3) && distance < strlen(typed) ? distance : HL_NOT_NEAR;
}

void hl_nearest_offer(HlNearest *nearest, const char *name, const char *spelling)
{
    guint distance = hl_spelling_distance(spelling, nearest->typed);
    if (distance < (nearest->name ? nearest->distance : HL_NOT_NEAR))
        *nearest = (HlNearest){nearest->typed, name, distance};
}

void hl_nearest_suggest(const HlNearest *nearest, const char *prefix, GError **error)
{
    if (nearest->name)
        hl_add_fix(error, HL_ERROR_USAGE, "did you mean %s%s?", prefix, nearest->name);
}

gboolean hl_any_wildcard_matches(const char *const *patterns, const char *name)
{
    for (; *patterns; patterns++)
        if (hl_wildcard_matches(*patterns, name))
            return TRUE;
    return FALSE;
}
