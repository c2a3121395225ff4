/* Finds the very binaries that a perf.data was recorded from: in place, or in perf's cache. */
#include "base/files.h"
#include "formats/perf/data.h"
#include "module/elf/elf.h"

#include <sys/stat.h>

#define KERNEL_MAPPING "[kernel.kallsyms]"

/* Older perfs pad a short build id with zeros. */
static gboolean is_build(const HlModule *module, const char *build_id)
{
    const char *padding = module->build_id && g_str_has_prefix(build_id, module->build_id)
                              ? build_id + strlen(module->build_id)
                              : "x";
    return !padding[strspn(padding, "0")];
}

/* Without a build id, a file that is newer than the recording, or another file than it was, has changed. */
static gboolean is_same_file(const HlPerfData *data, const HlMapping *mapping)
{
    struct stat status;
    gint64 recorded = data->import->modified;
    return stat(mapping->path, &status) == 0 && (!mapping->inode || status.st_ino == mapping->inode) &&
           (!recorded ||
            status.st_mtim.tv_sec * G_GINT64_CONSTANT(1000000000) + status.st_mtim.tv_nsec <= recorded);
}

static HlModule *open_cached(const HlPerfData *data, const char *path, const char *build_id)
{
    static const char *const names[] = {"/elf", "/vdso", ""};
    const char *chosen = g_getenv("PERF_BUILDID_DIR");
    g_autofree char *cache = chosen ? g_strdup(chosen) : g_build_filename(g_get_home_dir(), ".debug", NULL);
    for (guint i = 0; i < G_N_ELEMENTS(names) && strlen(build_id) > 2; i++) {
        g_autofree char *copy =
            g_strdup_printf("%s/.build-id/%.2s/%s%s", cache, build_id, build_id + 2, names[i]);
        g_autoptr(HlModule) module = hl_elf_module_open_as(copy, path, data->import->context, NULL);
        if (module && is_build(module, build_id))
            return g_steal_pointer(&module);
    }
    return NULL;
}

HlModule *hl_perf_open_module(guint32 pid, const HlMapping *mapping, gpointer state)
{
    HlPerfData *data = state;
    const HlContext *context = data->import->context;
    const char *path = mapping->path;
    if (g_str_has_prefix(path, KERNEL_MAPPING) && !data->kernel_symbol) {
        data->kernel_symbol = g_strdup(path + strlen(KERNEL_MAPPING));
        data->kernel_address = mapping->offset;
    }
    gboolean is_vdso = strcmp(path, "[vdso]") == 0;
    if (pid == G_MAXUINT32 || (path[0] != '/' && !is_vdso) || g_str_has_prefix(path, "//anon"))
        return hl_module_new_opaque(g_str_has_prefix(path, "//anon") || !*path ? "[generated code]" : path,
                                    NULL, context);

    const char *build_id = mapping->build_id ? mapping->build_id : g_hash_table_lookup(data->build_ids, path);
    g_autoptr(GError) cause = NULL;
    g_autoptr(HlModule) here = is_vdso ? hl_elf_module_open_vdso(context, &cause)
                                       : hl_elf_module_open_as(path, path, context, &cause);
    if (here && (build_id  ? is_build(here, build_id)
                 : is_vdso ? here->arch == data->arch
                           : is_same_file(data, mapping)))
        return g_steal_pointer(&here);
    HlModule *module = build_id ? open_cached(data, path, build_id) : NULL;
    if (module)
        return module;
    g_autofree char *advice = g_strdup_printf(
        "the functions of %s are unknown: %s\nread %s on the machine that recorded it, or bring its binaries "
        "along with `perf archive`",
        hl_path_base(path), here ? "the file here has changed since, or is another build" : cause->message,
        data->import->name);
    module = hl_module_new_opaque(path, here ? NULL : advice, context);
    if (here && !is_vdso)
        g_hash_table_insert(
            data->changed, module,
            g_strdup_printf(
                "%s is not used: it has changed since %s was recorded, so its functions are unknown\n"
                "record again, or restore that build",
                path, data->import->name));
    return module;
}

void hl_perf_open_kernel(HlPerfData *data)
{
    g_autofree char *symbol = g_steal_pointer(&data->kernel_symbol);
    HlKernel *kernel = hl_kernel_open(data->import->context);
    if (hl_kernel_is_the_one(kernel, g_hash_table_lookup(data->build_ids, KERNEL_MAPPING), symbol,
                             data->kernel_address)) {
        hl_machine_set_kernel(data->machine, kernel);
        return;
    }
    hl_kernel_free(kernel);
    hl_warn(data->import->context->sink, "kernel",
            "kernel frames are all shown as " HL_KERNEL_PATH ": %s is from another machine or boot, or "
            "/proc/kallsyms hides its addresses from you\n`perf script` on the machine that recorded it "
            "names them, and hotloupe reads its text",
            data->import->name);
}
