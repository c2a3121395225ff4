/* Opens the very file that a process mapped, although it may have been replaced since. */
#include "process/live.h"

#include "base/files.h"
#include "base/units.h"
#include "module/elf/elf.h"
#include "process/container.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"

static gboolean is_mapped_file(const HlModule *module, const char *path, const HlMapping *mapping)
{
    struct stat status;
    if (mapping->build_id)
        return g_strcmp0(module->build_id, mapping->build_id) == 0;
    return !mapping->inode || (stat(path, &status) == 0 && status.st_ino == mapping->inode);
}

HlModule *hl_live_open_module(guint32 pid, const HlMapping *mapping, gpointer context)
{
    if (strcmp(mapping->path, "[vdso]") == 0) {
        /* A 32-bit process has another vDSO than ours. */
        HlModule *vdso = mapping->range.start > G_MAXUINT32 ? hl_elf_module_open_vdso(context, NULL) : NULL;
        return vdso ? vdso : hl_module_new_opaque(mapping->path, NULL, context);
    }
    if (mapping->path[0] != '/' || g_str_has_prefix(mapping->path, "//anon") ||
        g_str_has_prefix(mapping->path, "/memfd:doublemapper"))
        return hl_module_new_opaque(mapping->path[0] == '[' ? mapping->path : "[generated code]", NULL,
                                    context);

    g_autofree char *name =
        g_strndup(mapping->path,
                  strlen(mapping->path) - (g_str_has_suffix(mapping->path, DELETED) ? strlen(DELETED) : 0));
    const char *root = hl_container_root(pid);
    g_autofree char *in_root = g_strconcat(root ? root : "", name, NULL);
    g_autofree char *program = g_strdup_printf("/proc/%u/exe", pid);
    g_autofree char *mapped =
        g_strdup_printf("/proc/%u/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", pid,
                        mapping->range.start, mapping->range.end);
    const char *const paths[] = {name, in_root, mapped, mapping->build_id || mapping->inode ? program : NULL,
                                 NULL};
    g_autoptr(GError) first_error = NULL;
    for (const char *const *path = paths; *path; path++) {
        g_autoptr(HlModule) module =
            hl_elf_module_open_as(*path, name, context, path == paths ? &first_error : NULL);
        if (!module || !is_mapped_file(module, *path, mapping))
            continue;
        if (root)
            hl_elf_module_set_root(module, root);
        return g_steal_pointer(&module);
    }
    g_autofree char *advice =
        first_error
            ? g_strdup_printf("the functions of %s are unknown: %s", hl_path_base(name), first_error->message)
            : g_strdup_printf("the functions of %s are unknown: the file was replaced after the "
                              "program had loaded it\nstart the program again",
                              name);
    return hl_module_new_opaque(name, advice, context);
}

GArray *hl_live_threads(guint32 pid)
{
    GArray *threads = hl_array_new(guint32);
    g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        hl_push(threads, guint32, (guint32)strtoul(name, NULL, 10));
    return threads;
}

/* A line of /proc/PID/maps: range, permissions, offset, device, inode, path. */
void hl_live_read_mapping(HlMachine *machine, guint32 pid, const char *line)
{
    g_auto(GStrv) fields = g_strsplit(line, " ", 6);
    if (g_strv_length(fields) < 5 || !strchr(fields[1], 'x'))
        return;
    char *dash;
    HlMapping mapping = {.range.start = g_ascii_strtoull(fields[0], &dash, 16),
                         .offset = g_ascii_strtoull(fields[2], NULL, 16),
                         .inode = g_ascii_strtoull(fields[4], NULL, 10),
                         .path = fields[5] ? g_strchug(fields[5]) : ""};
    mapping.range.end = g_ascii_strtoull(dash + (*dash == '-'), NULL, 16);
    hl_machine_map(machine, pid, &mapping);
}

gboolean hl_live_read_process(HlMachine *machine, guint32 pid, GError **error)
{
    g_autoptr(GArray) threads = hl_live_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/comm", pid, *hl_at(threads, guint32, i));
        g_autofree char *name = NULL;
        if (g_file_get_contents(path, &name, NULL, NULL))
            hl_machine_name(machine, pid, *hl_at(threads, guint32, i), g_strchomp(name));
    }
    return hl_live_read_mappings(machine, pid, pid, error);
}

gboolean hl_live_read_mappings(HlMachine *machine, guint32 pid, guint32 tid, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/maps", pid, tid);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++)
        hl_live_read_mapping(machine, pid, *line);
    return TRUE;
}

char *hl_live_command(guint32 pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/cmdline", pid);
    g_autofree char *text = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &text, &size, NULL) || size == 0)
        return NULL;
    /* A server that rewrites its title fills the rest of the space with NULs. */
    while (size > 1 && text[size - 1] == '\0')
        size--;
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (char *word = text; word < text + size; word += strlen(word) + 1)
        g_ptr_array_add(words, word);
    g_ptr_array_add(words, NULL);
    return hl_shell_command((char **)words->pdata);
}

/* A process that has ended stays in /proc, without its memory, until its parent reaps it. */
gboolean hl_live_is_running(guint32 pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/status", pid);
    g_autofree char *status = NULL;
    return g_file_get_contents(path, &status, NULL, NULL) &&
           !(strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n"));
}

gboolean hl_live_has_runnable_thread(guint32 pid)
{
    g_autoptr(GArray) threads = hl_live_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *path = g_strdup_printf("/proc/%u/task/%u/stat", pid, *hl_at(threads, guint32, i));
        g_autofree char *text = NULL;
        const char *after_name = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
        if (after_name && g_str_has_prefix(after_name, ") R"))
            return TRUE;
    }
    return FALSE;
}

guint64 hl_live_resident_size(guint32 pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/statm", pid);
    g_autofree char *text = NULL;
    const char *second = g_file_get_contents(path, &text, NULL, NULL) ? strchr(text, ' ') : NULL;
    return second ? g_ascii_strtoull(second, NULL, 10) * (guint64)getpagesize() : 0;
}

/* The numbers in /proc/PID/stat, counted from the space after the name, which may itself hold spaces and
 * brackets. */
enum { USER_FIELD = 12, KERNEL_FIELD, START_FIELD = 20, HEAP_FIELD = 45, STAT_FIELDS };

static gboolean read_stat(guint32 pid, guint64 numbers[STAT_FIELDS])
{
    g_autofree char *path = g_strdup_printf("/proc/%u/stat", pid);
    g_autofree char *text = NULL;
    const char *after_name = g_file_get_contents(path, &text, NULL, NULL) ? strrchr(text, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(after_name ? after_name : "", " ", STAT_FIELDS + 1);
    if (g_strv_length(fields) < STAT_FIELDS)
        return FALSE;
    for (guint i = 0; i < STAT_FIELDS; i++)
        numbers[i] = g_ascii_strtoull(fields[i], NULL, 10);
    return TRUE;
}

guint64 hl_live_heap_start(guint32 pid)
{
    guint64 numbers[STAT_FIELDS];
    return read_stat(pid, numbers) ? numbers[HEAP_FIELD] : 0;
}

gboolean hl_live_cpu_times(guint32 pid, HlCpuTimes *times)
{
    guint64 numbers[STAT_FIELDS];
    if (!read_stat(pid, numbers))
        return FALSE;
    guint64 tick = HL_NS_PER_SECOND / (guint64)sysconf(_SC_CLK_TCK);
    *times = (HlCpuTimes){numbers[USER_FIELD] * tick, numbers[KERNEL_FIELD] * tick};
    return TRUE;
}

static gboolean maps_memory_file(guint32 pid, guint64 inode)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/maps", pid);
    g_autofree char *pattern = g_strdup_printf(" %" G_GUINT64_FORMAT " +/memfd:", inode);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) &&
           g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* Looks at each process that is not yet in `examined`. FALSE if there was none. Mappings are slow to read, so
 * processes that are older than `oldest_start` are ruled out first. */
static gboolean add_new_sharers(GArray *pids, GHashTable *examined, guint64 inode, guint64 oldest_start)
{
    guint before = g_hash_table_size(examined);
    g_autoptr(GDir) folder = g_dir_open("/proc", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        guint32 pid = (guint32)strtoul(name, NULL, 10);
        guint64 fields[STAT_FIELDS];
        if (pid == 0 || !g_hash_table_add(examined, GUINT_TO_POINTER(pid)) || !read_stat(pid, fields))
            continue;
        if (fields[START_FIELD] >= oldest_start && maps_memory_file(pid, inode))
            g_array_append_val(pids, pid);
    }
    return g_hash_table_size(examined) > before;
}

/* A process may fork and end between the listing of /proc and our look at it. So /proc is listed until it
 * shows nothing new, which on a busy machine may be never. */
GArray *hl_live_sharers(guint64 inode)
{
    enum { MOST_LISTINGS = 8 };
    GArray *pids = hl_array_new(guint32);
    guint32 own_pid = (guint32)getpid();
    guint64 own[STAT_FIELDS];
    if (!read_stat(own_pid, own))
        return pids;
    g_autoptr(GHashTable) examined = g_hash_table_new(NULL, NULL);
    g_hash_table_add(examined, GUINT_TO_POINTER(own_pid));
    for (guint listing = 0; listing < MOST_LISTINGS; listing++)
        if (!add_new_sharers(pids, examined, inode, own[START_FIELD]))
            break;
    return pids;
}
