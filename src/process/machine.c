/* Address spaces over fork and exec. */
#include "process/machine.h"

#include "process/jits.h"

#define RECENT_BITS 12

typedef struct {
    HlRange range;
    guint64 offset;
    guint32 file;
} Region;

/* A file that is mapped. It becomes a module of the profile when a stack first passes through it. */
typedef struct {
    HlModule *module;
    guint32 id;
} File;

typedef struct {
    GArray *regions; /* Region, by address */
    const char *name;
    guint threads;
    guint32 layout; /* stands for `regions` as they are now; 0 if there are none */
    HlProcessJit generated;
} Process;

typedef struct {
    guint32 pid;
    const char *name;
    guint32 id; /* in the profile, once it has a sample */
} Thread;

typedef struct {
    guint64 address;
    guint32 layout;
    guint32 location;
} Recent;

struct HlMachine {
    HlProfile *profile;
    HlOpenModuleFunc open_module;
    gpointer data;
    GHashTable *processes; /* Process by pid */
    GHashTable *threads;   /* Thread by tid */
    GHashTable *file_ids;  /* by path and identity; plus one */
    GArray *files;
    HlKernel *kernel;
    const HlJitSearch *jit_search;
    HlIdMap module_ids; /* of those that are no files, by the module's address */
    HlUnwinder unwinder;
    guint32 layouts;
    gboolean keeps_threads_over_exec;
    Recent recent[1 << RECENT_BITS];
    guint32 unknown, truncated, in_kernel; /* those locations plus one, once they are needed */
};

static void free_process(gpointer data)
{
    g_array_unref(((Process *)data)->regions);
    g_clear_pointer(&((Process *)data)->generated.jit, hl_jit_free);
    g_free(data);
}

static void clear_file(gpointer file)
{
    hl_module_unref(((File *)file)->module);
}

HlMachine *hl_machine_new(HlProfile *profile, HlOpenModuleFunc open_module, gpointer data)
{
    HlMachine *machine = g_new(HlMachine, 1);
    *machine = (HlMachine){.profile = profile,
                           .open_module = open_module,
                           .data = data,
                           .processes = g_hash_table_new_full(NULL, NULL, NULL, free_process),
                           .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .file_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                           .files = hl_array_new(File)};
    hl_unwinder_init(&machine->unwinder, profile);
    g_array_set_clear_func(machine->files, clear_file);
    return machine;
}

void hl_machine_free(HlMachine *machine)
{
    hl_id_map_clear(&machine->module_ids);
    g_clear_pointer(&machine->kernel, hl_kernel_free);
    hl_unwinder_clear(&machine->unwinder);
    g_array_unref(machine->files);
    g_hash_table_unref(machine->file_ids);
    g_hash_table_unref(machine->threads);
    g_hash_table_unref(machine->processes);
    g_free(machine);
}

static Process *process_of(HlMachine *machine, guint32 pid)
{
    Process *process = g_hash_table_lookup(machine->processes, GUINT_TO_POINTER(pid));
    if (!process) {
        process = g_new0(Process, 1);
        process->regions = hl_array_new(Region);
        g_hash_table_insert(machine->processes, GUINT_TO_POINTER(pid), process);
    }
    return process;
}

static Thread *thread_of(HlMachine *machine, guint32 pid, guint32 tid)
{
    Thread *thread = g_hash_table_lookup(machine->threads, GUINT_TO_POINTER(tid));
    if (!thread || thread->pid != pid) {
        Process *process = process_of(machine, pid);
        process->threads++;
        thread = g_new(Thread, 1);
        *thread = (Thread){pid, process->name, HL_NO_ID};
        g_hash_table_insert(machine->threads, GUINT_TO_POINTER(tid), thread);
    }
    return thread;
}

static guint32 file_of(HlMachine *machine, guint32 pid, const HlMapping *mapping)
{
    g_autofree char *key =
        g_strdup_printf("%s %" G_GUINT64_FORMAT " %s", mapping->build_id ? mapping->build_id : "",
                        mapping->inode, mapping->path);
    guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(machine->file_ids, key));
    if (!id) {
        hl_push(machine->files, File, machine->open_module(pid, mapping, machine->data), HL_NO_ID);
        id = machine->files->len;
        g_hash_table_insert(machine->file_ids, g_steal_pointer(&key), GUINT_TO_POINTER(id));
    }
    return id - 1;
}

void hl_machine_map(HlMachine *machine, guint32 pid, const HlMapping *mapping)
{
    HlRange range = mapping->range;
    if (range.start >= range.end)
        return;
    Process *process = process_of(machine, pid);
    if (machine->jit_search)
        hl_process_jit_note(&process->generated, machine->jit_search, pid, process->name, mapping);
    process->layout = ++machine->layouts;
    /* A new mapping replaces whatever it overlaps. */
    GArray *regions = process->regions;
    guint at = hl_array_rank(regions, range.end - 1);
    for (; at > 0 && hl_at(regions, Region, at - 1)->range.end > range.start; at--) {
        Region *old = hl_at(regions, Region, at - 1);
        Region tail = {{range.end, old->range.end}, old->offset + (range.end - old->range.start), old->file};
        gboolean keeps_head = old->range.start < range.start;
        old->range.end = range.start;
        if (tail.range.start < tail.range.end)
            g_array_insert_val(regions, at, tail);
        if (keeps_head)
            break;
        g_array_remove_index(regions, at - 1);
    }
    Region region = {range, mapping->offset, file_of(machine, pid, mapping)};
    g_array_insert_val(regions, at, region);
}

void hl_machine_fork(HlMachine *machine, guint32 parent_pid, guint32 parent_tid, guint32 pid, guint32 tid)
{
    const char *name = thread_of(machine, parent_pid, parent_tid)->name;
    if (pid != parent_pid) {
        g_hash_table_remove(machine->processes, GUINT_TO_POINTER(pid));
        const Process *parent = process_of(machine, parent_pid);
        Process *child = process_of(machine, pid);
        g_array_append_vals(child->regions, parent->regions->data, parent->regions->len);
        child->layout = parent->layout;
        child->name = parent->name;
    }
    g_hash_table_remove(machine->threads, GUINT_TO_POINTER(tid));
    thread_of(machine, pid, tid)->name = name;
}

void hl_machine_keep_threads_over_exec(HlMachine *machine)
{
    machine->keeps_threads_over_exec = TRUE;
}

void hl_machine_exec(HlMachine *machine, guint32 pid, const char *name)
{
    guint32 id = machine->keeps_threads_over_exec ? thread_of(machine, pid, pid)->id : HL_NO_ID;
    g_hash_table_remove(machine->processes, GUINT_TO_POINTER(pid));
    g_hash_table_remove(machine->threads, GUINT_TO_POINTER(pid));
    thread_of(machine, pid, pid)->id = id;
    hl_machine_name(machine, pid, pid, name);
}

void hl_machine_name(HlMachine *machine, guint32 pid, guint32 tid, const char *name)
{
    Thread *thread = thread_of(machine, pid, tid);
    Process *process = process_of(machine, pid);
    const char *before = thread->name;
    thread->name = hl_intern(machine->profile->strings, name);
    if (tid == pid || !process->name)
        process->name = thread->name;
    if (thread->id == HL_NO_ID || thread->name == before)
        return;
    hl_profile_rename_thread(machine->profile, thread->id, name);
    if (machine->keeps_threads_over_exec)
        hl_at(machine->profile->threads, HlThread, thread->id)->process = process->name;
}

void hl_machine_exit(HlMachine *machine, guint32 pid, guint32 tid)
{
    Process *process = g_hash_table_lookup(machine->processes, GUINT_TO_POINTER(pid));
    if (g_hash_table_remove(machine->threads, GUINT_TO_POINTER(tid)) && process && --process->threads == 0)
        g_hash_table_remove(machine->processes, GUINT_TO_POINTER(pid));
}

void hl_machine_add_process(HlMachine *machine, guint32 pid)
{
    process_of(machine, pid);
}

void hl_machine_forget(HlMachine *machine, guint32 pid)
{
    if (machine->jit_search)
        hl_jit_remove_unseen_dump(machine->jit_search, pid);
    g_hash_table_remove(machine->processes, GUINT_TO_POINTER(pid));
}

static int compare_pids(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(*(const guint32 *)a, *(const guint32 *)b);
}

GArray *hl_machine_processes(const HlMachine *machine)
{
    GArray *pids = hl_array_new(guint32);
    GHashTableIter each;
    g_hash_table_iter_init(&each, machine->processes);
    for (gpointer pid; g_hash_table_iter_next(&each, &pid, NULL);)
        hl_push(pids, guint32, GPOINTER_TO_UINT(pid));
    g_array_sort(pids, compare_pids);
    return pids;
}

guint32 hl_machine_thread(HlMachine *machine, guint32 pid, guint32 tid)
{
    Thread *thread = thread_of(machine, pid, tid);
    if (thread->id == HL_NO_ID)
        thread->id = hl_profile_add_thread(
            machine->profile, (HlThread){pid, tid, thread->name, process_of(machine, pid)->name});
    return thread->id;
}

void hl_machine_forget_thread_ids(HlMachine *machine)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, machine->threads);
    for (Thread *thread; g_hash_table_iter_next(&each, NULL, (gpointer *)&thread);)
        thread->id = HL_NO_ID;
}

void hl_machine_forget_threads(HlMachine *machine)
{
    g_hash_table_remove_all(machine->threads);
}

void hl_machine_follow_jits(HlMachine *machine, const HlJitSearch *search)
{
    machine->jit_search = search;
}

void hl_machine_follow_jitdump(HlMachine *machine, guint32 pid, const char *path)
{
    Process *process = process_of(machine, pid);
    hl_process_jit_note(&process->generated, machine->jit_search, pid, process->name,
                        &(HlMapping){.path = path});
}

gboolean hl_machine_set_time(HlMachine *machine, guint32 pid, guint64 time)
{
    Process *process = machine->jit_search ? process_of(machine, pid) : NULL;
    if (process)
        hl_process_jit_advance(&process->generated, machine->jit_search, pid, process->name, time);
    return process && process->generated.jit;
}

gboolean hl_machine_is_mapped(HlMachine *machine, guint32 pid, guint64 address)
{
    return hl_array_find_range(process_of(machine, pid)->regions, address) != NULL;
}

HlModule *hl_machine_code_below(HlMachine *machine, guint32 pid, guint64 address, guint64 *file_start)
{
    const Region *region = hl_array_floor(process_of(machine, pid)->regions, address);
    if (!region)
        return NULL;
    *file_start = region->range.start - region->offset;
    return hl_at(machine->files, File, region->file)->module;
}

static guint32 named(HlMachine *machine, guint32 *known, const char *name)
{
    if (!*known)
        *known = hl_profile_intern_name(machine->profile, name) + 1;
    return *known - 1;
}

static guint32 locate_in(HlMachine *machine, HlModule *module, guint64 address)
{
    HlProfile *profile = machine->profile;
    guint32 id = hl_id_map_intern(&machine->module_ids, GPOINTER_TO_SIZE(module), profile->modules->len);
    if (id == profile->modules->len)
        hl_profile_add_module(profile, module);
    return hl_profile_intern_location(profile, id, address);
}

/* HL_NO_ID outside all executable mappings. */
static guint32 locate(HlMachine *machine, const Process *process, guint64 address)
{
    /* A JIT's log comes first: it also names code in files, such as .NET's precompiled libraries. */
    HlModule *generated = process->generated.jit ? hl_jit_locate(process->generated.jit, address) : NULL;
    if (generated)
        return locate_in(machine, generated, address);
    Recent *recent = &machine->recent[address * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
    if (recent->address == address && recent->layout == process->layout && process->layout)
        return recent->location;
    const Region *region = hl_array_find_range(process->regions, address);
    if (!region)
        return HL_NO_ID;
    File *file = hl_at(machine->files, File, region->file);
    if (file->id == HL_NO_ID)
        file->id = hl_profile_add_module(machine->profile, file->module);
    guint64 inside = address - region->range.start + region->offset;
    if (file->module->ops->address_of_offset)
        file->module->ops->address_of_offset(file->module, inside, &inside);
    *recent =
        (Recent){address, process->layout, hl_profile_intern_location(machine->profile, file->id, inside)};
    return recent->location;
}

guint32 hl_machine_locate(HlMachine *machine, guint32 pid, guint64 address)
{
    guint32 location = locate(machine, process_of(machine, pid), address);
    return location != HL_NO_ID ? location : named(machine, &machine->unknown, "[unknown]");
}

void hl_machine_set_kernel(HlMachine *machine, HlKernel *kernel)
{
    machine->kernel = kernel;
}

guint32 hl_machine_locate_in_kernel(HlMachine *machine, guint64 address)
{
    if (!machine->kernel)
        return named(machine, &machine->in_kernel, HL_KERNEL_PATH);
    HlModule *module = hl_kernel_locate(machine->kernel, address, &address);
    return locate_in(machine, module, address);
}

HlProfile *hl_machine_profile(const HlMachine *machine)
{
    return machine->profile;
}

guint32 hl_machine_truncated_root(HlMachine *machine)
{
    return hl_profile_intern_stack(machine->profile, HL_NO_ID,
                                   named(machine, &machine->truncated, "[truncated]"));
}

typedef struct {
    HlMachine *machine;
    const Process *process;
} Space;

static guint32 locate_in_space(gpointer data, guint64 address, gboolean is_leaf)
{
    const Space *space = data;
    guint32 location = locate(space->machine, space->process, address);
    return location == HL_NO_ID && is_leaf ? named(space->machine, &space->machine->unknown, "[unknown]")
                                           : location;
}

/* The nodes of a deep stack were mostly added one after another. Trying the node after the parent first
 * spares a look-up in a large table for each frame. */
static guint32 intern_callee(HlProfile *profile, guint32 parent, guint32 location)
{
    guint32 next = parent == HL_NO_ID ? 0 : parent + 1;
    const HlStackNode *node = next < profile->stacks->len ? hl_at(profile->stacks, HlStackNode, next) : NULL;
    if (node && node->parent == parent && node->location == location)
        return next;
    return hl_profile_intern_stack(profile, parent, location);
}

HlUnwound hl_machine_unwind(HlMachine *machine, guint32 pid, const HlWalk *leaf, HlMoreStack *more)
{
    Space space = {machine, process_of(machine, pid)};
    gboolean is_whole = hl_unwind(&machine->unwinder, leaf, more, locate_in_space, &space);
    GArray *locations = machine->unwinder.locations;
    guint32 stack = is_whole ? HL_NO_ID : hl_machine_truncated_root(machine);
    for (guint i = locations->len; i-- > 0;)
        stack = intern_callee(machine->profile, stack, *hl_at(locations, guint32, i));
    return (HlUnwound){stack, .is_truncated = !is_whole};
}
