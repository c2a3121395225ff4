/* The table of events, and what to say when the kernel refuses one. */
#include "record/perf/events.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The first is the default. */
static const HlEvent events[] = {
    {"cpu-clock", "cpu", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, TRUE},
    {"task-clock", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, TRUE},
    {"cycles", "cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", "branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", NULL, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"page-faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
};

int hl_event_open(struct perf_event_attr *attributes, pid_t thread, int cpu)
{
    attributes->size = sizeof *attributes;
    return (int)syscall(SYS_perf_event_open, attributes, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Sets errno if not. */
static gboolean can_sample(const HlEvent *event)
{
    struct perf_event_attr attributes = {.type = event->type,
                                         .config = event->config,
                                         .sample_period = 1000000,
                                         .disabled = 1,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    int fd = hl_event_open(&attributes, 0, -1);
    return fd >= 0 && close(fd) == 0;
}

const HlEvent *hl_event_find(const char *name, GError **error)
{
    if (!name)
        return &events[0];
    /* perf users write `:u` for what is the default here. */
    g_autofree char *bare =
        g_ascii_strdown(name, (gssize)strlen(name) - (g_str_has_suffix(name, ":u") ? 2 : 0));
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < G_N_ELEMENTS(events); i++) {
        if (strcmp(bare, events[i].name) == 0 || g_strcmp0(bare, events[i].alias) == 0)
            return &events[i];
        g_string_append_printf(names, "%s%s", i ? ", " : "", events[i].name);
    }
    hl_fail(error, HL_ERROR_USAGE, "there is no event '%s'\nthe events are: %s", name, names->str);
    return NULL;
}

gint64 hl_kernel_setting(const char *name, gint64 fallback)
{
    g_autofree char *path = g_build_filename("/proc/sys/kernel", name, NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_ascii_strtoll(text, NULL, 10) : fallback;
}

gboolean hl_events_are_allowed(GError **error)
{
    if (can_sample(&events[0]) || (errno != EACCES && errno != EPERM && errno != ENOSYS))
        return TRUE;
    const char *cause = g_strerror(errno);
    int level = (int)hl_kernel_setting("perf_event_paranoid", 3);
    return hl_fail(error, HL_ERROR_REFUSED,
                   "this system refuses perf events (%s)\n%s\n"
                   "in Docker, start the container with --cap-add PERFMON",
                   cause,
                   level > 2 ? "on Debian and Ubuntu, allow them for your own programs: sudo sysctl "
                               "kernel.perf_event_paranoid=2"
                             : "the usual fix, sudo sysctl kernel.perf_event_paranoid=2, is not needed "
                               "here: a container or sandbox may be the cause");
}

gboolean hl_event_fail(const HlEvent *event, int cause, pid_t foreign_pid, GError **error)
{
    if (!hl_events_are_allowed(error))
        return FALSE;
    if (cause == EACCES && foreign_pid)
        return hl_fail(error, HL_ERROR_REFUSED,
                       "you may not sample process %d: it belongs to another user, or is protected\n"
                       "run hotloupe as that user, or with sudo",
                       foreign_pid);
    if (event->type == PERF_TYPE_HARDWARE && (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV))
        return hl_fail(
            error, HL_ERROR_FAILED,
            "this processor, or its virtual machine, does not count %s\nleave out -e to sample CPU time",
            event->name);
    if (cause == EMFILE)
        return hl_fail(error, HL_ERROR_FAILED,
                       "too many open files: sampling needs one for each thread on each core\n"
                       "raise the hard limit (ulimit -Hn)");
    return hl_fail(error, HL_ERROR_FAILED, "cannot sample %s: %s", event->name, g_strerror(cause));
}
