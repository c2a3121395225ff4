/* Keeps which code is at which address now, and hands it to modules when it is first located. */
#include "module/jit/private.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct HlJit {
    HlJitCode *code;
    HlJitLog log;
    GPtrArray *modules;
    char *runtime;
    const char *root;
    const HlArch *arch;
    const HlContext *context;
};

/* Ranges that overlap are equal, which is an order as long as those in the tree do not. */
static int compare_ranges(gconstpointer a, gconstpointer b)
{
    const HlRange *left = a;
    const HlRange *right = b;
    return left->end <= right->start ? -1 : left->start >= right->end;
}

GTree *hl_jit_tree_new(void)
{
    return g_tree_new(compare_ranges);
}

HlJitLoad *hl_jit_tree_find(GTree *tree, HlRange range)
{
    return g_tree_lookup(tree, &range);
}

static void clear_code(gpointer data)
{
    HlJitCode *code = data;
    if (code->memory >= 0)
        close(code->memory);
    g_clear_pointer(&code->methods, hl_clr_methods_free);
    g_tree_unref(code->current);
    g_hash_table_unref(code->entries);
    g_ptr_array_unref(code->loads);
    g_string_chunk_free(code->strings);
    g_mutex_clear(&code->lock);
}

void hl_jit_code_unref(HlJitCode *code)
{
    g_atomic_rc_box_release_full(code, clear_code);
}

gboolean hl_jit_read_memory(const HlJitCode *code, guint64 address, void *bytes, gsize size)
{
    return code->memory >= 0 && pread(code->memory, bytes, size, (off_t)address) == (gssize)size;
}

HlJit *hl_jit_new(guint32 pid, const char *runtime, const HlArch *arch, const HlContext *context)
{
    g_autofree char *memory = g_strdup_printf("/proc/%u/mem", pid);
    HlJitCode *code = g_atomic_rc_box_new(HlJitCode);
    *code = (HlJitCode){.current = hl_jit_tree_new(),
                        .entries = g_hash_table_new(NULL, NULL),
                        .loads = g_ptr_array_new_with_free_func((GDestroyNotify)hl_jit_load_free),
                        .strings = g_string_chunk_new(65536),
                        .pid = pid,
                        .memory = open(memory, O_RDONLY | O_CLOEXEC)};
    g_mutex_init(&code->lock);
    HlJit *jit = g_new(HlJit, 1);
    *jit = (HlJit){code, .modules = g_ptr_array_new_with_free_func((GDestroyNotify)hl_module_unref),
                   g_strdup(runtime), .arch = arch, .context = context};
    return jit;
}

void hl_jit_set_root(HlJit *jit, const char *root)
{
    jit->root = root;
}

void hl_jit_free(HlJit *jit)
{
    hl_jit_log_clear(&jit->log);
    g_ptr_array_unref(jit->modules);
    hl_jit_code_unref(jit->code);
    g_free(jit->runtime);
    g_free(jit);
}

gboolean hl_jit_follow(HlJit *jit, const char *path, HlJitFormat format, gint64 since)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    struct stat status;
    if (fd < 0)
        return FALSE;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_mtime < since) {
        close(fd);
        return FALSE;
    }
    hl_jit_log_clear(&jit->log);
    jit->log = (HlJitLog){fd, format, g_byte_array_new(), .strings = jit->code->strings};
    return TRUE;
}

void hl_jit_follow_events(HlJit *jit, const char *folder)
{
    g_autofree char *path = hl_nettrace_path(folder, jit->code->pid);
    jit->code->methods = hl_clr_methods_new(path);
}

static void add(HlJitCode *code, HlJitLoad *load)
{
    g_mutex_lock(&code->lock);
    const HlJitLoad *moved =
        load->moved_from ? hl_jit_tree_find(code->current, (HlRange){load->moved_from, load->moved_from + 1})
                         : NULL;
    load->name = moved ? moved->name : load->name;
    for (HlJitLoad *old; (old = hl_jit_tree_find(code->current, load->range));) {
        load->replaces |= strcmp(old->name, load->name) != 0 || old->replaces;
        g_tree_remove(code->current, old);
        if (!old->module) {
            g_clear_pointer(&old->code, g_bytes_unref);
            g_clear_pointer(&old->lines, g_array_unref);
        }
    }
    g_tree_insert(code->current, load, load);
    g_ptr_array_add(code->loads, load);
    g_mutex_unlock(&code->lock);
}

void hl_jit_advance(HlJit *jit, guint64 time)
{
    HlJitLog *log = &jit->log;
    if (!log->unread)
        return;
    hl_jit_log_read(log);
    for (const HlJitLoad *next; (next = g_queue_peek_head(&log->loads)) && next->time <= time;)
        add(jit->code, g_queue_pop_head(&log->loads));
    if (log->is_damaged)
        hl_warn(jit->context->sink, "jit-log", "%s's log of its code is damaged, so later code has no names",
                jit->runtime);
}

/* A perf map has no bytes; and Mono patches its calls after it has told of a method. */
static void fetch_code(const HlJitCode *code, HlJitLoad *load)
{
    if (load->code && hl_jit_dialect(load->name) != HL_JIT_MONO)
        return;
    gsize size = load->range.end - load->range.start;
    g_autofree void *bytes = g_malloc(size);
    if (hl_jit_read_memory(code, load->range.start, bytes, size)) {
        g_clear_pointer(&load->code, g_bytes_unref);
        load->code = g_bytes_new_take(g_steal_pointer(&bytes), size);
    }
}

HlModule *hl_jit_locate(HlJit *jit, guint64 address)
{
    HlJitLoad *load = hl_jit_tree_find(jit->code->current, (HlRange){address, address + 1});
    if (!load || load->module)
        return load ? load->module : NULL;
    fetch_code(jit->code, load);
    for (guint i = 0; !load->module; i++) {
        if (i == jit->modules->len) {
            HlModule *module = hl_jit_module_new(jit->code, jit->runtime, jit->arch, jit->context);
            module->root = jit->root;
            g_ptr_array_add(jit->modules, module);
        }
        if (hl_jit_module_add(jit->modules->pdata[i], load))
            load->module = jit->modules->pdata[i];
    }
    return load->module;
}

gboolean hl_jit_explain(HlJit *jit, HlRange range, const HlFunction *function, GArray *lines)
{
    g_autoptr(GArray) owned = lines;
    HlJitLoad *load = hl_jit_tree_find(jit->code->current, range);
    if (!load || load->module || load->range.start != range.start)
        return FALSE;
    g_clear_pointer(&load->lines, g_array_unref);
    load->lines = g_steal_pointer(&owned);
    load->function = function;
    return TRUE;
}

void hl_jit_name_entry(HlJit *jit, guint64 address, const char *name)
{
    g_hash_table_insert(jit->code->entries, GSIZE_TO_POINTER(address), (gpointer)name);
}

char *hl_jit_runtime_of(const HlModule *module)
{
    if (!g_str_has_prefix(module->path, HL_JIT_PATH_PREFIX))
        return NULL;
    const char *name = module->path + strlen(HL_JIT_PATH_PREFIX);
    return g_strndup(name, strcspn(name, "]"));
}
