/* A process's counts include those of its ended threads and of the children that it has reaped. So the sum
 * over the processes that are alive is the program's, except while a child waits to be reaped. */
#include "record/wall/io.h"

static guint64 read_field(const char *text, const char *label)
{
    const char *field = strstr(text, label);
    return field ? g_ascii_strtoull(field + strlen(label), NULL, 10) : 0;
}

HlIoCounts hl_io_counts_read(guint32 pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/io", pid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return (HlIoCounts){0};
    return (HlIoCounts){read_field(text, "rchar:"), read_field(text, "wchar:"), read_field(text, "syscr:"),
                        read_field(text, "syscw:")};
}

static void raise_to(guint64 *figure, guint64 total, guint64 before)
{
    *figure = MAX(*figure, total - MIN(total, before));
}

/* Parents are read first, so that a child that is reaped meanwhile is not counted twice. */
guint hl_io_counts_update(HlRecording *recording, const HlIoCounts *before)
{
    g_autoptr(GArray) pids = hl_machine_processes(recording->machine);
    HlIoCounts total = {0};
    for (guint i = 0; i < pids->len; i++) {
        HlIoCounts counts = hl_io_counts_read(*hl_at(pids, guint32, i));
        total.read_bytes += counts.read_bytes;
        total.write_bytes += counts.write_bytes;
        total.read_calls += counts.read_calls;
        total.write_calls += counts.write_calls;
    }
    HlRun *run = &recording->profile->run;
    raise_to(&run->read_bytes, total.read_bytes, before->read_bytes);
    raise_to(&run->write_bytes, total.write_bytes, before->write_bytes);
    raise_to(&run->read_calls, total.read_calls, before->read_calls);
    raise_to(&run->write_calls, total.write_calls, before->write_calls);
    return pids->len;
}
