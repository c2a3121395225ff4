/* Scheduling attributes and limits. */
#include "record/scheduling.h"

#include <glib.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RESET_ON_FORK 1
#define SHORTEST_SLICE 100000 /* nanoseconds */

/* The kernel's struct sched_attr, which the C library may or may not declare. */
typedef struct {
    guint32 size;
    guint32 policy;
    guint64 flags;
    gint32 nice;
    guint32 priority;
    guint64 runtime;
    guint64 deadline;
    guint64 period;
} Attributes;

void hl_ask_for_short_slices(void)
{
    Attributes attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    /* That flag would also take a raised priority from the children. */
    if (attributes.nice >= 0)
        attributes.flags = RESET_ON_FORK;
    attributes.runtime = SHORTEST_SLICE;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void hl_ask_to_preempt(void)
{
    Attributes attributes = {.size = sizeof attributes, .policy = SCHED_FIFO, .priority = 1};
    if (syscall(SYS_sched_setattr, 0, &attributes, 0) != 0)
        hl_ask_for_short_slices();
}

void hl_allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}
