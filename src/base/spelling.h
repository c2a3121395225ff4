/* Names that are not spelled out in full, or not rightly. */
#pragma once

#include <glib.h>

/* With * and ?. Neither need be UTF-8. */
gboolean hl_wildcard_matches(const char *pattern, const char *name);

/* `patterns` ends with NULL. */
gboolean hl_any_wildcard_matches(const char *const *patterns, const char *name);

#define HL_NOT_NEAR G_MAXUINT

/* The number of slips between them, in any letter case; HL_NOT_NEAR if too many for a typing error. */
guint hl_spelling_distance(const char *name, const char *typed);

/* Start with only `typed`, and offer each name. */
typedef struct {
    const char *typed;
    const char *name; /* the nearest so far, or NULL */
    guint distance;
} HlNearest;

/* `spelling` is what to compare: `name`, or a part of it. */
void hl_nearest_offer(HlNearest *nearest, const char *name, const char *spelling);

/* Adds to the error that is set a line that suggests the name, if there is one. */
void hl_nearest_suggest(const HlNearest *nearest, const char *prefix, GError **error);
