/* The events that can be sampled, and the opening of them. */
#pragma once

#include "base/error.h"

#include <linux/perf_event.h>
#include <sys/types.h>

typedef struct {
    const char *name;
    const char *alias;
    guint32 type;
    guint64 config;
    gboolean is_time; /* a sample's period is in nanoseconds of CPU time */
} HlEvent;

typedef struct {
    const HlEvent *event;
    guint frequency;
    guint stack_size; /* bytes that the kernel copies with each sample */
    gboolean with_kernel;
    gboolean may_raise_frequency; /* while many threads or processes are short-lived */
    gboolean with_switches;       /* context switches are reported all the time */
} HlSamplerOptions;

/* With NULL, the CPU clock. */
const HlEvent *hl_event_find(const char *name, GError **error);

/* A descriptor, or -1 with errno set. */
int hl_event_open(struct perf_event_attr *attributes, pid_t thread, int cpu);

/* If not, the error says how to allow them. */
gboolean hl_events_are_allowed(GError **error);

/* Sets the error for an event that failed to open with `cause`. `foreign_pid` is 0 for our own child. */
gboolean hl_event_fail(const HlEvent *event, int cause, pid_t foreign_pid, GError **error);

/* A number from /proc/sys/kernel; `fallback` if it cannot be read. */
gint64 hl_kernel_setting(const char *name, gint64 fallback);
