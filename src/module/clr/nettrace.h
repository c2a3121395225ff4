/* Reads the events that .NET's runtime writes through EventPipe, from a .nettrace file that is still growing.
 *
 * The format is that of versions 4 and 5 in PerfView's "EventPipe (File) Format". The runtime writes about
 * ten times a second, thread by thread. So one thread's events are in order, and those of two are not. */
#pragma once

#include "bytes/cursor.h"

#include <glib.h>

/* An event of the provider Microsoft-Windows-DotNETRuntime. Its cursors last only for the call. */
typedef struct {
    guint32 id; /* as in the runtime's manifest, ClrEtwAll.man */
    guint32 version;
    guint32 thread;
    guint64 time; /* by hl_now() */
    HlCursor payload;
    HlCursor stack; /* return addresses of managed code, innermost first */
    guint8 pointer_size;
} HlClrEvent;

typedef void (*HlTakeClrEvent)(gpointer data, const HlClrEvent *event);

typedef enum {
    HL_NETTRACE_ABSENT,  /* there is no such file yet */
    HL_NETTRACE_GROWING, /* it stays so if the process is killed */
    HL_NETTRACE_WHOLE,
    HL_NETTRACE_DAMAGED,
} HlNettraceState;

typedef struct HlNettrace HlNettrace;

/* Where the process `pid` writes its events, if it was given `folder`. A `pid` of 0 gives the pattern that
 * the runtime takes. */
char *hl_nettrace_path(const char *folder, guint32 pid);

/* The process that a file of that name is from; 0 if it is no such file. */
guint32 hl_nettrace_process(const char *name);

/* The file need not exist yet. */
HlNettrace *hl_nettrace_new(const char *path, HlTakeClrEvent take, gpointer data);
void hl_nettrace_free(HlNettrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlNettrace, hl_nettrace_free)

/* Hands on the events that have been written since the last time. */
HlNettraceState hl_nettrace_read(HlNettrace *trace);

/* How many events the runtime has dropped so far, as its buffers were full. */
guint64 hl_nettrace_lost(const HlNettrace *trace);

/* Takes a string of UTF-16 that ends with a zero off a payload. Never NULL. */
char *hl_clr_take_text(HlCursor *payload);
