/* Follows processes and threads through their events, and turns raw stacks into a Profile's stacks.
 *
 * Every recorder, and every reader of raw events, feeds one. Events must come in order of time. */
#pragma once

#include "module/kernel/kernel.h"
#include "process/unwinder.h"

/* An executable mapping. */
typedef struct {
    HlRange range;
    guint64 offset;
    const char *path;
    const char *build_id; /* hex, or NULL */
    guint64 inode;        /* or 0 */
} HlMapping;

/* Gives a new reference, never NULL: hl_module_new_opaque where there is no better. */
typedef HlModule *(*HlOpenModuleFunc)(guint32 pid, const HlMapping *mapping, gpointer data);

typedef struct {
    const HlContext *context;
    gint64 since;              /* seconds of the calendar; older logs are not of these processes */
    gboolean removes_dumps;    /* they are written only because we asked */
    gboolean removes_maps;     /* likewise */
    const char *events_folder; /* into which .NET writes its events; or NULL */
} HlJitSearch;

typedef struct HlMachine HlMachine;

/* Borrows `profile`. `open_module` is called once for each file, when it is first mapped. */
HlMachine *hl_machine_new(HlProfile *profile, HlOpenModuleFunc open_module, gpointer data);
void hl_machine_free(HlMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlMachine, hl_machine_free)

void hl_machine_map(HlMachine *machine, guint32 pid, const HlMapping *mapping);
void hl_machine_fork(HlMachine *machine, guint32 parent_pid, guint32 parent_tid, guint32 pid, guint32 tid);
void hl_machine_exec(HlMachine *machine, guint32 pid, const char *name);
void hl_machine_name(HlMachine *machine, guint32 pid, guint32 tid, const char *name);
void hl_machine_exit(HlMachine *machine, guint32 pid, guint32 tid);

/* From now on, a thread that executes another program stays one thread of the profile, and takes on that
 * program's name. Otherwise it is a new thread from then on. */
void hl_machine_keep_threads_over_exec(HlMachine *machine);

/* For a process whose threads were never told of. */
void hl_machine_forget(HlMachine *machine, guint32 pid);

/* The ids (guint32) of the processes whose end it has not been told of, in ascending order. The caller unrefs
 * them. */
GArray *hl_machine_processes(const HlMachine *machine);

/* Makes a process known, of which nothing else is yet. */
void hl_machine_add_process(HlMachine *machine, guint32 pid);

/* The thread's id in the profile. */
guint32 hl_machine_thread(HlMachine *machine, guint32 pid, guint32 tid);

/* After the profile's threads were dropped. */
void hl_machine_forget_thread_ids(HlMachine *machine);

/* For a recorder that is not told when threads end, and names each anew with every sample. */
void hl_machine_forget_threads(HlMachine *machine);

/* For processes that are running: reads the logs of their JITs. Borrows `search`. */
void hl_machine_follow_jits(HlMachine *machine, const HlJitSearch *search);

/* For a recorder that is not told of mappings: says where the process writes its jitdump. */
void hl_machine_follow_jitdump(HlMachine *machine, guint32 pid, const char *path);

/* Says when the stack that is located next was taken, by hl_now(): JITs reuse addresses. Gives whether
 * the process has one. */
gboolean hl_machine_set_time(HlMachine *machine, guint32 pid, guint64 time);

gboolean hl_machine_is_mapped(HlMachine *machine, guint32 pid, guint64 address);

/* The module whose code is mapped nearest below `address`, or NULL. `file_start` is where that mapping would
 * have the file's first byte. */
HlModule *hl_machine_code_below(HlMachine *machine, guint32 pid, guint64 address, guint64 *file_start);

/* The location of an address of the process. For a caller, pass its return address minus one. */
guint32 hl_machine_locate(HlMachine *machine, guint32 pid, guint64 address);

/* Takes `kernel`. Without one, all kernel addresses are one frame. */
void hl_machine_set_kernel(HlMachine *machine, HlKernel *kernel);
guint32 hl_machine_locate_in_kernel(HlMachine *machine, guint64 address);

HlProfile *hl_machine_profile(const HlMachine *machine);

/* The stack from which to hang one that was truncated. */
guint32 hl_machine_truncated_root(HlMachine *machine);

static inline void hl_run_count_sample(HlRun *run, gboolean is_truncated)
{
    run->samples++;
    if (is_truncated)
        run->truncated++;
}

/* Whoever keeps an unwound stack counts it in the profile's run, also as truncated if it is. */
typedef struct {
    guint32 stack;
    gboolean is_truncated; /* it hangs from the truncated root */
} HlUnwound;

/* Walks a copied stack, and interns it. `more` may be NULL. */
HlUnwound hl_machine_unwind(HlMachine *machine, guint32 pid, const HlWalk *leaf, HlMoreStack *more);
