/* The code that a JIT has made in one process, as its jitdump or perf map tells of it.
 *
 * One thread reads the log and locates addresses; the modules that this gives may be used by another. */
#pragma once

#include "module/module.h"

typedef struct HlJit HlJit;

/* From `address` on. */
typedef struct {
    guint64 address;
    const char *file; /* may be NULL */
    guint32 line;
} HlJitLine;

typedef enum { HL_JIT_DUMP, HL_JIT_PERF_MAP } HlJitFormat;

/* `runtime` is what listings call it. */
HlJit *hl_jit_new(guint32 pid, const char *runtime, const HlArch *arch, const HlContext *context);
void hl_jit_free(HlJit *jit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlJit, hl_jit_free)

/* For a process in a container; see HlModule. Borrows `root`. */
void hl_jit_set_root(HlJit *jit, const char *root);

/* Reads from this file from now on; it may then be removed. FALSE if it is no regular file, or was last
 * written before `since` (seconds of the calendar), as by an earlier process with the same id. */
gboolean hl_jit_follow(HlJit *jit, const char *path, HlJitFormat format, gint64 since);

/* Before any code is located: says that .NET writes its events into `folder`. They give source lines, and the
 * methods that were inlined. */
void hl_jit_follow_events(HlJit *jit, const char *folder);

/* Takes in the code that was loaded up to `time`, by hl_now(). A perf map has no times: all of it counts. */
void hl_jit_advance(HlJit *jit, guint64 time);

/* The module that has the code now at `address`, which is also the module's own address; or NULL. */
HlModule *hl_jit_locate(HlJit *jit, guint64 address);

/* Says better than the log what the method in `range` is, before it is located. Takes `lines` (HlJitLine),
 * which may be NULL, and borrows `function` and all strings. FALSE if the log has no code there. */
gboolean hl_jit_explain(HlJit *jit, HlRange range, const HlFunction *function, GArray *lines);

/* Names the stub at `address`, through which a method is called. Borrows `name`. */
void hl_jit_name_entry(HlJit *jit, guint64 address, const char *name);

/* These also answer for what a recording kept. They give NULL for what is not a JIT's, or has no tier. */
char *hl_jit_runtime_of(const HlModule *module);
char *hl_jit_tier_of(const HlFunction *function);

/* Whether a JIT's log names one of .NET's stubs, in which code is mixed with data. */
gboolean hl_jit_is_stub(const char *name);
