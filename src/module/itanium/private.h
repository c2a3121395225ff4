/* The state and the productions that the files of this folder share.
 *
 * Each function moves past one production of the grammar, or fails the reader. A failed reader stands at an
 * empty text, and every loop ends there. Where a function takes `out`, NULL means that nothing is spelled. */
#pragma once

#include "module/itanium/outline.h"

typedef struct {
    const char *at;
    guint depth; /* of the productions that are being read */
    gboolean failed;
} HlMangled;

typedef struct {
    const char *code;
    const char *spelling; /* after `operator`; NULL if it cannot name a function */
    const char *operands; /* a letter for each: see skip_operand */
} HlOperator;

static inline void hl_mangled_fail(HlMangled *reader)
{
    reader->at = "";
    reader->failed = TRUE;
}

/* Moves past `prefix` if that comes next. */
static inline gboolean hl_mangled_take(HlMangled *reader, const char *prefix)
{
    size_t length = strlen(prefix);
    gboolean is_next = strncmp(reader->at, prefix, length) == 0;
    reader->at += is_next ? length : 0;
    return is_next;
}

/* Moves past one character if it is among `choices`. */
static inline gboolean hl_mangled_take_any(HlMangled *reader, const char *choices)
{
    gboolean is_next = *reader->at && strchr(choices, *reader->at);
    reader->at += is_next;
    return is_next;
}

static inline void hl_mangled_skip_all(HlMangled *reader, const char *choices)
{
    reader->at += strspn(reader->at, choices);
}

static inline void hl_mangled_expect(HlMangled *reader, const char *prefix)
{
    if (!hl_mangled_take(reader, prefix))
        hl_mangled_fail(reader);
}

/* For a loop over a list: moves past the E that ends it, if that comes next. */
static inline gboolean hl_mangled_list_ends(HlMangled *reader)
{
    return reader->failed || hl_mangled_take(reader, "E");
}

/* Runs a production that may recur, and fails where it is nested too deeply. */
void hl_mangled_nest(HlMangled *reader, void (*production)(HlMangled *reader));

/* NULL if no operator's code comes next. */
const HlOperator *hl_mangled_take_operator(HlMangled *reader);

void hl_mangled_source_name(HlMangled *reader, GString *out);
void hl_mangled_operator_name(HlMangled *reader, GString *out);

void hl_mangled_skip_encoding(HlMangled *reader);
void hl_mangled_skip_name(HlMangled *reader);
void hl_mangled_skip_type(HlMangled *reader);
void hl_mangled_skip_expression(HlMangled *reader);
void hl_mangled_skip_template_argument(HlMangled *reader);

/* These skip nothing, and give FALSE, if something else comes next. */
gboolean hl_mangled_skip_template_arguments(HlMangled *reader);
gboolean hl_mangled_skip_parameter_declaration(HlMangled *reader);
gboolean hl_mangled_skip_requires_clause(HlMangled *reader);

void hl_mangled_skip_template_parameter(HlMangled *reader);
