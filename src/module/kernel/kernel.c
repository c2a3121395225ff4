/* Maps kernel addresses to modules, and finds the files of the running kernel. */
#include "module/kernel/kernel.h"

#include "base/files.h"
#include "module/elf/elf.h"
#include "module/elf/file.h"
#include "module/kernel/bpf.h"

#include <sys/utsname.h>

struct HlKernel {
    const HlContext *context;
    struct utsname system;
    HlModule *kallsyms;
    GArray *regions; /* HlKernelRegion, by address */
    HlRange core;    /* the code of the kernel proper */
    guint32 last_program;
    GHashTable *tried_modules; /* by name */
};

static char *read_text(const char *path)
{
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static char *build_id_in(const char *notes_path)
{
    g_autofree char *notes = NULL;
    gsize size = 0;
    return g_file_get_contents(notes_path, &notes, &size, NULL) ? hl_elf_build_id(hl_cursor(notes, size))
                                                                : NULL;
}

/* NULL unless it is the very build that runs. */
static HlModule *open_build(const HlKernel *kernel, const char *path, const char *build_id,
                            gboolean was_named)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlModule) module = hl_elf_module_open(path, kernel->context, &error);
    if (module && build_id && g_strcmp0(module->build_id, build_id) == 0)
        return g_steal_pointer(&module);
    if (module || was_named)
        hl_warn(kernel->context->sink, "kernel", "%s is not used: %s", path,
                module ? "it is not the build that is running" : error->message);
    return NULL;
}

static void add_vmlinux(HlKernel *kernel)
{
    static const char *const places[][2] = {{"/usr/lib/debug/boot/vmlinux-", ""},
                                            {"/usr/lib/debug/lib/modules/", "/vmlinux"},
                                            {"/boot/vmlinux-", ""},
                                            {"/lib/modules/", "/build/vmlinux"}};
    const char *named = hl_settings_get(kernel->context->settings, "kernel.vmlinux");
    g_autofree char *build_id = build_id_in("/sys/kernel/notes");
    HlModule *module = *named ? open_build(kernel, named, build_id, TRUE) : NULL;
    for (guint i = 0; i < G_N_ELEMENTS(places) && !module; i++) {
        g_autofree char *path = g_strconcat(places[i][0], kernel->system.release, places[i][1], NULL);
        module = open_build(kernel, path, build_id, FALSE);
    }
    /* Its .text starts at _stext, wherever this boot has put that. */
    if (module)
        hl_push(kernel->regions, HlKernelRegion, kernel->core,
                kernel->core.start - hl_elf_module_text(module).start, module);
}

/* Lines of modules.dep start with a module's file, in whose name a dash counts as an underscore. */
static char *find_module_file(const HlKernel *kernel, const char *name)
{
    g_autofree char *folder = g_strconcat("/lib/modules/", kernel->system.release, NULL);
    g_autofree char *list_path = g_build_filename(folder, "modules.dep", NULL);
    g_autofree char *list = read_text(list_path);
    for (char *rest = list, *line; (line = strsep(&rest, "\n"));) {
        line[strcspn(line, ":")] = '\0';
        g_autofree char *stem =
            g_strdelimit(g_strndup(hl_path_base(line), strcspn(hl_path_base(line), ".")), "-", '_');
        if (strcmp(stem, name) == 0)
            return g_canonicalize_filename(line, folder);
    }
    return NULL;
}

/* Only its .text: what runs at load and unload is left to kallsyms. */
static void add_loadable_module(HlKernel *kernel, const char *name)
{
    g_autofree char *notes = g_strdup_printf("/sys/module/%s/notes/.note.gnu.build-id", name);
    g_autofree char *section = g_strdup_printf("/sys/module/%s/sections/.text", name);
    g_autofree char *build_id = build_id_in(notes);
    g_autofree char *address = read_text(section);
    g_autofree char *path = find_module_file(kernel, name);
    guint64 start = g_ascii_strtoull(address, NULL, 16);
    HlModule *module = path && start ? open_build(kernel, path, build_id, FALSE) : NULL;
    HlRange text = module ? hl_elf_module_text(module) : (HlRange){0};
    if (module)
        hl_push(kernel->regions, HlKernelRegion, {start, start + (text.end - text.start)}, start - text.start,
                module);
}

static void clear_region(gpointer region)
{
    hl_module_unref(((HlKernelRegion *)region)->module);
}

HlKernel *hl_kernel_open(const HlContext *context)
{
    HlKernel *kernel = g_new(HlKernel, 1);
    *kernel = (HlKernel){context, .kallsyms = hl_kallsyms_module_new(context),
                         .regions = hl_array_new(HlKernelRegion),
                         .tried_modules = g_hash_table_new(g_str_hash, g_str_equal)};
    g_array_set_clear_func(kernel->regions, clear_region);
    uname(&kernel->system);
    kernel->core =
        (HlRange){hl_kallsyms_find(kernel->kallsyms, "_stext"), hl_kallsyms_find(kernel->kallsyms, "_etext")};
    if (kernel->core.start)
        add_vmlinux(kernel);
    return kernel;
}

void hl_kernel_free(HlKernel *kernel)
{
    g_hash_table_unref(kernel->tried_modules);
    g_array_unref(kernel->regions);
    hl_module_unref(kernel->kallsyms);
    g_free(kernel);
}

gboolean hl_kernel_is_the_one(const HlKernel *kernel, const char *build_id, const char *symbol,
                              guint64 address)
{
    g_autofree char *running = build_id_in("/sys/kernel/notes");
    return (!build_id || (running && g_str_has_prefix(build_id, running))) && address &&
           hl_kallsyms_find(kernel->kallsyms, symbol) == address;
}

HlModule *hl_kernel_locate(HlKernel *kernel, guint64 address, guint64 *inside)
{
    const HlKernelRegion *region = hl_array_find_range(kernel->regions, address);
    if (!region && !hl_range_has(kernel->core, address)) {
        guint known = kernel->regions->len;
        const char *owner = hl_kallsyms_owner(kernel->kallsyms, address);
        if (owner && g_hash_table_add(kernel->tried_modules, (gpointer)owner))
            add_loadable_module(kernel, owner);
        hl_bpf_find_programs(&kernel->last_program, kernel->kallsyms, kernel->regions);
        if (kernel->regions->len > known)
            g_array_sort(kernel->regions, hl_compare_keys);
        region = hl_array_find_range(kernel->regions, address);
    }
    *inside = address - (region ? region->bias : 0);
    return region ? region->module : kernel->kallsyms;
}
