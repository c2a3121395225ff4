/* A source function: the unit of every view. */
#pragma once

#include <glib.h>

/* These values are stored in recordings. */
typedef enum {
    HL_LANGUAGE_OTHER,
    HL_LANGUAGE_C,
    HL_LANGUAGE_CXX,
    HL_LANGUAGE_RUST,
    HL_LANGUAGE_CSHARP
} HlLanguage;

/* Whose code it is. The user's own is the highest origin present, from HL_ORIGIN_PROGRAM up. Stored too. */
typedef enum {
    HL_ORIGIN_TOOLCHAIN,
    HL_ORIGIN_LIBRARY,
    HL_ORIGIN_PROGRAM, /* the sources of an installed program */
    HL_ORIGIN_OWN,
} HlOrigin;

/* The strings belong to the module or profile that holds the function. Only `name` and `instance` are
 * never NULL. */
typedef struct {
    const char *name;      /* qualified, without generic arguments or parameters */
    const char *instance;  /* with them */
    const char *signature; /* what tells overloads apart */
    const char *linkage;   /* as the linker spells it */
    const char *file;
    guint32 line;
    guint8 language;      /* HlLanguage */
    guint8 origin;        /* HlOrigin */
    guint8 closure_depth; /* 1 for a closure written in a function, 2 for one inside that, ... */
} HlFunction;

/* By name, signature and file, so that generic instances and compiler clones are one function. Where those
 * three may not tell two functions apart, also by line. */
guint hl_function_hash(gconstpointer function);
gboolean hl_function_equal(gconstpointer a, gconstpointer b);

/* A copy whose strings are in `strings`. */
HlFunction hl_function_copy(const HlFunction *function, GStringChunk *strings);

/* Whether `closure` is written inside `outer`, which may be a closure itself. */
gboolean hl_function_encloses(const HlFunction *outer, const HlFunction *closure);

/* The length of the name of the function in which a closure is written; for others, of their own name. */
size_t hl_function_owner_length(const HlFunction *function);

/* The name without a closure's line, so that it outlasts edits. */
char *hl_function_lasting_name(const HlFunction *function);

/* Like g_string_chunk_insert_const, but NULL stays NULL. */
const char *hl_intern(GStringChunk *strings, const char *text);
