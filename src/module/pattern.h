/* What the user typed for FUNCTION, and how well a function answers to it. */
#pragma once

#include "module/function.h"

typedef enum { HL_PATTERN_NAME, HL_PATTERN_LINE, HL_PATTERN_ADDRESS } HlPatternKind;

typedef struct {
    HlPatternKind kind;
    char *text;
    char *name;       /* without hash, generic arguments and parameters */
    char *parameters; /* without spaces, or NULL */
    GStrv arguments;  /* the words of the generic arguments given */
    char *word;       /* a word that the name of every match contains, or NULL */
    char *file;
    guint32 line;
    guint64 address;
} HlPattern;

HlPattern *hl_pattern_new(const char *text);
void hl_pattern_free(HlPattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPattern, hl_pattern_free)

/* The least scores of a full name or a suffix, and of such a match of the user's own function. */
#define HL_SCORE_EXACT 5
#define HL_SCORE_OWN 7

/* 0 if the name does not match; of those that do, the highest are meant. A full name or a suffix beats
 * a substring, then the user's own function beats a library's, then a full name beats a suffix. */
guint hl_pattern_score(const HlPattern *pattern, const HlFunction *function);

/* For `file:line`: whether the pattern's file is the tail of `path`. */
gboolean hl_pattern_has_file(const HlPattern *pattern, const char *path);

/* Sets the error for a pattern that none of `functions` matched, with the nearest names among them. */
void hl_pattern_fail(const HlPattern *pattern, GPtrArray *functions, const char *where, GError **error);
