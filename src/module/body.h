/* A physical function, with all that was inlined into it.
 *
 * Every kind of module hands out bodies, and inline chains, copies and listings are read from bodies
 * alone. A recording stands alone because it stores them. */
#pragma once

#include "base/arrays.h"
#include "base/ids.h"
#include "module/function.h"

typedef struct HlModule HlModule;

/* One copy of a function inside a body. Scope 0 is the physical function; a scope's descendants
 * follow it directly. */
typedef struct {
    const HlFunction *function;
    const char *call_file;  /* where in the parent it was called */
    guint32 parent;         /* HL_NO_ID for scope 0 */
    guint32 call_line : 31; /* shares a word with the flag, as a large program has millions of scopes */
    /* GCC may split a function into a head and a part that the head calls, and may inline either. Entering
     * the part is no new call of the function. This is known only of an ELF module's bodies. */
    guint32 is_split_part : 1;
} HlScope;

/* Addresses that share an innermost scope and a line. */
typedef struct {
    HlRange range;
    const char *file; /* may be NULL */
    guint32 line;     /* 0 if the compiler gave none */
    guint32 scope;
} HlSpan;

typedef struct {
    HlModule *module;   /* owns the body */
    GArray *ranges;     /* HlRange: the part with the entry first, cold parts after it */
    GArray *scopes;     /* HlScope */
    GArray *spans;      /* HlSpan, sorted, covering `ranges`; use hl_body_spans */
    GPtrArray *aliases; /* HlFunction: other functions with this same code */
    gpointer source;    /* for the module, to make `spans` from */
} HlBody;

typedef struct {
    const HlFunction *function;
    const char *file;
    guint32 line;
    guint32 scope;
} HlFrame;

typedef struct {
    HlBody *body;
    guint32 scope;
} HlCopy;

static inline const HlScope *hl_body_scope(const HlBody *body, guint32 scope)
{
    return hl_at(body->scopes, HlScope, scope);
}

static inline const HlFunction *hl_copy_function(HlCopy copy)
{
    return hl_body_scope(copy.body, copy.scope)->function;
}

static inline guint64 hl_body_entry(const HlBody *body)
{
    return hl_at(body->ranges, HlRange, 0)->start;
}

gboolean hl_body_has(const HlBody *body, guint64 address);

/* Whether the compiler or the linker has made it the code of several functions. Not so if its aliases are
 * meant, as a C library's `malloc` and `__libc_malloc` are. */
gboolean hl_body_is_merged(const HlBody *body);

GArray *hl_body_spans(HlBody *body);

/* Replaces `frames` with the inline chain at `address`, innermost first. */
void hl_body_frames(HlBody *body, guint64 address, GArray *frames);

/* One past the last scope that lies inside the copy. */
guint32 hl_copy_end(HlCopy copy);

/* Whether the code at `address` is the copy's, or was inlined into it. */
gboolean hl_copy_has(HlCopy copy, guint64 address);

/* In bytes, with what was inlined into it. */
guint64 hl_copy_size(HlCopy copy);

/* The size of the copy at each scope of the body. The caller frees it. */
guint64 *hl_body_scope_sizes(HlBody *body);

/* The last line of the copy's own file that has code in it. */
guint32 hl_copy_last_line(HlCopy copy);
