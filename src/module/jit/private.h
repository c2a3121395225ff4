/* What the parts of the JIT module share. */
#pragma once

#include "module/clr/methods.h"
#include "module/jit/jit.h"

#define HL_JIT_PATH_PREFIX "[jit "

/* No method is near this size. */
#define HL_JIT_MAX_CODE ((guint64)64 << 20)

/* One piece of code. It does not change once it has a module, but for `body` and `lines`, which are then the
 * reader's. */
typedef struct {
    HlRange range;
    guint64 time;
    const char *name; /* as the runtime spells it */
    GBytes *code;     /* NULL if it is not known */
    GArray *lines;    /* HlJitLine, by address; or NULL */
    const HlFunction *function;
    guint64 moved_from; /* or 0 */
    gboolean replaces;  /* other code was at its addresses before */
    HlModule *module;   /* from when it is first located */
    HlBody *body;
} HlJitLoad;

void hl_jit_load_free(HlJitLoad *load);

/* Trees of loads that do not overlap, keyed by the load itself. */
GTree *hl_jit_tree_new(void);
HlJitLoad *hl_jit_tree_find(GTree *tree, HlRange range);

/* What a process's modules share with its HlJit. A counted box. */
typedef struct {
    GMutex lock; /* over `current`, `loads`, and each module's tree */
    GTree *current;
    GHashTable *entries; /* names by address */
    GPtrArray *loads;
    GStringChunk *strings;
    guint32 pid;
    int memory;            /* -1 if it cannot be read */
    HlClrMethods *methods; /* or NULL; only for the thread that makes bodies */
} HlJitCode;

void hl_jit_code_unref(HlJitCode *code);

/* FALSE unless the process lives, and has all of those bytes. */
gboolean hl_jit_read_memory(const HlJitCode *code, guint64 address, void *bytes, gsize size);

/* A module holds loads that do not overlap, so code at reused addresses goes into a further one. */
HlModule *hl_jit_module_new(HlJitCode *code, const char *runtime, const HlArch *arch,
                            const HlContext *context);
gboolean hl_jit_module_add(HlModule *module, HlJitLoad *load);

/* What an address outside the listed method is: it follows slots and stubs to a method. */
gboolean hl_jit_describe(HlJitCode *code, HlModule *module, guint64 address, HlPlace *place);

/* FALSE where the frame pointer is to be followed. */
gboolean hl_jit_unwind_row(const HlJitLoad *load, guint64 address, HlUnwindRow *row);

typedef enum { HL_JIT_OTHER, HL_JIT_CLR, HL_JIT_MONO, HL_JIT_V8 } HlJitDialect;

HlJitDialect hl_jit_dialect(const char *name);

/* The path or URL in a name of V8's; NULL if it has none. */
char *hl_jit_script(const char *name);

/* Fills in `function` from a load's name. Its instance ends with the tier, in brackets. A lambda is named by
 * `function->line`, so set that first. Without `code`, a state machine does not get its method's parameters.
 */
void hl_jit_name(HlFunction *function, const HlJitLoad *load, HlJitCode *code, GStringChunk *strings);

/* The part of that which is for C#. */
void hl_jit_name_managed(HlFunction *function, const char *text, HlJitCode *code, GStringChunk *strings);

/* What .NET's events say of the load; NULL if they say nothing. This may wait a moment for them. */
const HlClrMethod *hl_jit_await_method(HlJitCode *code, const HlJitLoad *load);

/* A log that may still be growing. */
typedef struct {
    int fd;
    HlJitFormat format;
    GByteArray *unread;
    gboolean has_header;
    gboolean has_times;
    gboolean is_damaged;
    GBytes *lines; /* the table for the next load */
    GStringChunk *strings;
    GQueue loads; /* HlJitLoad */
} HlJitLog;

/* Queues the loads that have been written whole since the last time. */
void hl_jit_log_read(HlJitLog *log);
void hl_jit_log_clear(HlJitLog *log);

#define HL_JIT_PYTHON_PREFIX "py::"

/* FALSE, with `function` as it was, unless the name is of CPython or Java. */
gboolean hl_jit_name_plainly(HlFunction *function, const char *text, GStringChunk *strings);
