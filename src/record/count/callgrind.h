/* The contents of files in Callgrind's format, of which Cachegrind's is a subset. Valgrind's manual specifies
 * it, in the chapter "Callgrind Format Specification".
 *
 * A file has one or more parts. Each gives the own cost of places in the code, and for each call the whole
 * cost of what it called. It has no stacks. */
#pragma once

#include "base/arrays.h"
#include "base/error.h"
#include "base/ids.h"

typedef struct {
    const char *object; /* the path of its ELF file; NULL if that is not known */
    const char *name;
} HlCallgrindFunction;

typedef struct {
    guint64 address;           /* in the object, as its symbols have them; 0 if the file has no addresses */
    const char *file;          /* may be NULL */
    const char *function_file; /* differs from `file` in inlined code */
    guint32 line;
    guint32 function; /* an index */
} HlCallgrindPlace;

typedef struct {
    HlCallgrindPlace place;
    guint32 part;
    guint32 first_value;
    guint32 value_count; /* at least 1; the remaining events did not occur */
} HlCallgrindCost;

typedef struct {
    HlCallgrindPlace place;
    guint32 callee;
    double cost; /* in the first event */
} HlCallgrindCall;

typedef struct HlCallgrindParser HlCallgrindParser;

typedef struct {
    const char *command; /* of the first part, or NULL */
    GPtrArray *events;   /* their names; "Ir" is instructions */
    GArray *functions;   /* HlCallgrindFunction */
    GArray *costs;       /* HlCallgrindCost */
    GArray *values;      /* double */
    GArray *calls;       /* HlCallgrindCall */
    guint32 parts;
    gboolean is_from_valgrind; /* other tools write estimates in this format */
    GStringChunk *strings;
    HlCallgrindParser *parser;
} HlCallgrind;

HlCallgrind *hl_callgrind_new(void);
void hl_callgrind_free(HlCallgrind *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlCallgrind, hl_callgrind_free)

/* Takes the next line of a file, without its ending, and may change it. FALSE with no error if the line makes
 * no sense, and with one if the file cannot be read at all. */
gboolean hl_callgrind_add_line(HlCallgrind *data, char *line, GError **error);

/* Gives whether the file was whole, as far as its totals show. The lines of another may follow. */
gboolean hl_callgrind_end_file(HlCallgrind *data);

static inline const HlCallgrindFunction *hl_callgrind_function(const HlCallgrind *data, guint32 index)
{
    return hl_at(data->functions, HlCallgrindFunction, index);
}

static inline double hl_callgrind_value(const HlCallgrind *data, const HlCallgrindCost *cost, guint event)
{
    return event < cost->value_count ? *hl_at(data->values, double, cost->first_value + event) : 0;
}
