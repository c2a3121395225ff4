/* What a recorder reads from the running system: the files behind mappings, and /proc. */
#pragma once

#include "process/machine.h"

/* An HlOpenModuleFunc for processes that are running now; `context` is an HlContext. */
HlModule *hl_live_open_module(guint32 pid, const HlMapping *mapping, gpointer context);

/* The ids (guint32) of a process's threads; empty if it is gone. */
GArray *hl_live_threads(guint32 pid);

/* Tells the machine of the threads and mappings that a process already has. */
gboolean hl_live_read_process(HlMachine *machine, guint32 pid, GError **error);

/* Tells it of the mappings alone. They are read through the thread `tid`, as the main thread may have ended.
 */
gboolean hl_live_read_mappings(HlMachine *machine, guint32 pid, guint32 tid, GError **error);

/* As it would be typed; NULL if it cannot be read. */
char *hl_live_command(guint32 pid);

/* Tells the machine of one line of /proc/PID/maps, if that is of code. */
void hl_live_read_mapping(HlMachine *machine, guint32 pid, const char *line);

gboolean hl_live_is_running(guint32 pid);

/* Whether one of its threads is on a core, or ready for one. */
gboolean hl_live_has_runnable_thread(guint32 pid);

/* The ids (guint32) of the processes that started after this one and have the memory file `inode` mapped. */
GArray *hl_live_sharers(guint64 inode);

/* In bytes; 0 if the process is gone. */
guint64 hl_live_resident_size(guint32 pid);

/* The lowest address that brk gives out; 0 if the process is gone or may not be read. */
guint64 hl_live_heap_start(guint32 pid);

/* In nanoseconds, to the nearest clock tick. */
typedef struct {
    guint64 user;
    guint64 kernel;
} HlCpuTimes;

/* Of all the threads that the process has had. FALSE if it is gone. */
gboolean hl_live_cpu_times(guint32 pid, HlCpuTimes *times);
