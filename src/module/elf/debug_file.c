/* The places where debug files are kept. */
#include "module/elf/debug_file.h"

#include <libdeflate.h>
#include <stdlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

gboolean hl_elf_has_dwarf(const HlElfFile *file)
{
    return hl_elf_section(file, ".debug_info") || hl_elf_section(file, ".zdebug_info");
}

static gboolean is_same_build(const HlElfFile *file, const HlElfFile *debug, guint32 checksum)
{
    if (file->build_id)
        return g_strcmp0(file->build_id, debug->build_id) == 0;
    return libdeflate_crc32(0, g_bytes_get_data(debug->bytes, NULL), g_bytes_get_size(debug->bytes)) ==
           checksum;
}

static HlElfFile *try_path(const HlElfFile *file, const char *path, guint32 checksum,
                           const HlContext *context)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(HlElfFile) debug = hl_elf_file_open(path, &error);
    if (!debug) {
        if (error->code == HL_ERROR_NOT_FOUND)
            hl_say(context->sink, HL_SAY_DETAIL, "%s: no debug file at %s", file->path, path);
        else
            hl_warn(context->sink, "debug-file", "%s", error->message);
        return NULL;
    }
    if (!is_same_build(file, debug, checksum)) {
        hl_warn(context->sink, "debug-file",
                "%s is not used: it belongs to another build of %s\nget the debug file of this very build",
                path, file->path);
        return NULL;
    }
    if (!hl_elf_has_dwarf(debug) && !hl_elf_section(debug, ".symtab"))
        return NULL;
    hl_say(context->sink, HL_SAY_DETAIL, "%s: debug info from %s", file->path, path);
    return g_steal_pointer(&debug);
}

static void add_places(GPtrArray *paths, const HlElfFile *file, const char *root, const char *folder,
                       const char *link)
{
    if (file->build_id)
        g_ptr_array_add(
            paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", root, file->build_id, file->build_id + 2));
    if (*link) {
        g_ptr_array_add(paths, g_build_filename(root, folder, link, NULL));
        g_ptr_array_add(paths, g_build_filename(root, link, NULL));
    }
}

HlElfFile *hl_elf_find_debug_file(const HlElfFile *file, const HlContext *context)
{
    HlCursor debuglink = hl_elf_section_raw(file, hl_elf_section(file, ".gnu_debuglink"));
    const char *link = hl_cursor_string(&debuglink);
    hl_cursor_seek(&debuglink, (debuglink.at + 3) & ~3UL);
    guint32 checksum = hl_cursor_u32(&debuglink);
    g_autofree char *real_path = realpath(file->path, NULL);
    g_autofree char *folder = g_path_get_dirname(real_path ? real_path : file->path);

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) roots = hl_settings_get_list(context->settings, "debug.dirs");
    for (char **root = roots; *root; root++)
        add_places(paths, file, *root, folder, link);
    add_places(paths, file, SYSTEM_DEBUG_FOLDER, folder, link);
    if (*link) {
        g_ptr_array_add(paths, g_build_filename(folder, link, NULL));
        g_ptr_array_add(paths, g_build_filename(folder, ".debug", link, NULL));
    }
    HlElfFile *debug = NULL;
    for (guint i = 0; i < paths->len && !debug; i++)
        debug = try_path(file, paths->pdata[i], checksum, context);
    return debug;
}
