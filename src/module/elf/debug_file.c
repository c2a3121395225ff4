/* The places where debug files are kept. */
#include "module/elf/debug_file.h"

#include "base/compressed.h"
#include "base/files.h"
#include "base/units.h"

#include <libdeflate.h>
#include <stdlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"
#define MAX_MINI_DEBUG_INFO ((guint64)1 << 30)

/* What is known of the wanted file. */
typedef struct {
    const HlElfFile *user;
    const char *build_id; /* or NULL */
    guint32 checksum;     /* counts only without a build id */
    const char *link;     /* a name or path; may be empty */
    const HlContext *context;
} Search;

gboolean hl_elf_has_dwarf(const HlElfFile *file)
{
    return hl_elf_section(file, ".debug_info") || hl_elf_section(file, ".zdebug_info");
}

static gboolean is_same_build(const Search *search, const HlElfFile *debug)
{
    if (search->build_id)
        return g_strcmp0(search->build_id, debug->build_id) == 0;
    return libdeflate_crc32(0, g_bytes_get_data(debug->bytes, NULL), g_bytes_get_size(debug->bytes)) ==
           search->checksum;
}

static HlElfFile *open_candidate(const char *user, const char *path, HlSink *sink)
{
    g_autoptr(GError) error = NULL;
    HlElfFile *file = hl_elf_file_open(path, &error);
    if (!file && error->code == HL_ERROR_NOT_FOUND)
        hl_say(sink, HL_SAY_DETAIL, "%s: no debug file at %s", user, path);
    else if (!file)
        hl_warn(sink, "debug-file", "%s", error->message);
    return file;
}

static HlElfFile *try_path(const Search *search, const char *path)
{
    HlSink *sink = search->context->sink;
    const char *user = search->user->path;
    g_autoptr(HlElfFile) debug = open_candidate(user, path, sink);
    if (!debug)
        return NULL;
    if (!is_same_build(search, debug)) {
        hl_warn(sink, "debug-file",
                "%s is not used: it belongs to another build of %s\nget the debug file of this very build",
                path, user);
        return NULL;
    }
    if (!hl_elf_has_dwarf(debug) && !hl_elf_section(debug, ".debug_str") && !hl_elf_section(debug, ".symtab"))
        return NULL;
    hl_say(sink, HL_SAY_DETAIL, "%s: debug info from %s", user, path);
    return g_steal_pointer(&debug);
}

static void add_places(GPtrArray *paths, const Search *search, const char *root, const char *folder)
{
    const char *id = search->build_id;
    if (id)
        g_ptr_array_add(paths, g_strdup_printf("%s/.build-id/%.2s/%s.debug", root, id, id + 2));
    /* A kernel module's debug file has its own name and path, but is not compressed. */
    const char *name = hl_path_base(search->user->path);
    const char *suffix = strstr(name, ".ko");
    if (suffix && id) {
        g_autofree char *plain = g_strndup(name, (gsize)(suffix - name) + strlen(".ko"));
        g_ptr_array_add(
            paths, g_build_filename(
                       root, folder + (hl_path_is_under(folder, "/usr/lib/modules") ? strlen("/usr") : 0),
                       plain, NULL));
        g_ptr_array_add(paths, g_build_filename(root, plain, NULL));
    }
    if (*search->link) {
        g_ptr_array_add(paths, g_build_filename(root, folder, search->link, NULL));
        g_ptr_array_add(paths, g_build_filename(root, hl_path_base(search->link), NULL));
    }
}

static HlElfFile *find(const Search *search, HlDebuginfod *debuginfod)
{
    g_autofree char *real_path = search->user->root ? NULL : realpath(search->user->path, NULL);
    g_autofree char *folder = g_path_get_dirname(real_path ? real_path : search->user->path);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) roots = hl_settings_get_list(search->context->settings, "debug.dirs");
    for (char **root = roots; *root; root++) {
        add_places(paths, search, *root, folder);
        if (!*search->link && search->build_id)
            g_ptr_array_add(paths, g_strdup_printf("%s/%s.debug", *root, hl_path_base(search->user->path)));
    }
    add_places(paths, search, SYSTEM_DEBUG_FOLDER, folder);
    if (*search->link) {
        g_ptr_array_add(paths,
                        g_canonicalize_filename(search->link, g_path_is_absolute(folder) ? folder : NULL));
        g_ptr_array_add(paths, g_build_filename(folder, ".debug", search->link, NULL));
    }
    HlElfFile *debug = NULL;
    for (guint i = 0; search->user->root && i < paths->len && !debug; i++) {
        g_autofree char *inside = g_build_filename(search->user->root, paths->pdata[i], NULL);
        if ((debug = try_path(search, inside))) {
            g_free(debug->path);
            debug->path = g_strdup(paths->pdata[i]);
            debug->root = search->user->root;
        }
    }
    for (guint i = 0; i < paths->len && !debug; i++)
        debug = try_path(search, paths->pdata[i]);
    g_autofree char *fetched = debug ? NULL : hl_debuginfod_debug_file(debuginfod, search->build_id);
    return fetched ? try_path(search, fetched) : debug;
}

/* Fedora and its kin keep the symbols of stripped files in a compressed ELF file inside them. */
static HlElfFile *open_mini_debug_info(const HlElfFile *file, HlSink *sink)
{
    const HlElfSection *section = hl_elf_section(file, ".gnu_debugdata");
    if (!section)
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) stored = hl_elf_section_contents(file, section, &error);
    g_autoptr(GBytes) bytes = stored ? hl_decompress(stored, MAX_MINI_DEBUG_INFO, NULL, &error) : NULL;
    HlElfFile *inner = bytes ? hl_elf_file_new(bytes, "what it holds", &error) : NULL;
    if (!inner)
        hl_warn(sink, "debug-file", "cannot read the MiniDebugInfo of %s: %s", file->path, error->message);
    return inner;
}

HlElfFile *hl_elf_find_debug_file(const HlElfFile *file, HlDebuginfod *debuginfod, const HlContext *context)
{
    HlCursor link = hl_elf_section_raw(file, hl_elf_section(file, ".gnu_debuglink"));
    Search search = {file, file->build_id, .link = hl_cursor_string(&link), .context = context};
    hl_cursor_seek(&link, (link.at + 3) & ~3UL);
    search.checksum = hl_cursor_u32(&link);
    HlElfFile *debug = find(&search, debuginfod);
    return debug ? debug : open_mini_debug_info(file, context->sink);
}

HlElfFile *hl_elf_find_shared_debug_file(const HlElfFile *file, HlDebuginfod *debuginfod,
                                         const HlContext *context)
{
    HlCursor link = hl_elf_section_raw(file, hl_elf_section(file, ".gnu_debugaltlink"));
    Search search = {file, .link = hl_cursor_string(&link), .context = context};
    g_autofree char *build_id = hl_hex(hl_cursor_slice(&link, hl_cursor_left(&link)));
    if (strlen(build_id) <= 2)
        return NULL;
    search.build_id = build_id;
    HlElfFile *shared = find(&search, debuginfod);
    if (!shared)
        hl_warn(context->sink, "debug-file",
                "part of the debug info of %s is in %s, which is missing, so some functions have no name\n"
                "install it, or name its folder with --debug-dir",
                file->path, search.link);
    return shared;
}

HlElfFile *hl_elf_find_package(const char *program, const char *holder, const HlContext *context)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) roots = hl_settings_get_list(context->settings, "debug.dirs");
    for (char **root = roots; *root; root++)
        g_ptr_array_add(paths, g_strdup_printf("%s/%s.dwp", *root, hl_path_base(program)));
    g_autofree char *real_path = realpath(program, NULL);
    const char *const neighbours[] = {program, real_path, holder};
    for (guint i = 0; i < G_N_ELEMENTS(neighbours); i++)
        if (neighbours[i] && (i == 0 || g_strcmp0(neighbours[i], program) != 0))
            g_ptr_array_add(paths, g_strconcat(neighbours[i], ".dwp", NULL));
    g_ptr_array_add(paths, g_strconcat(SYSTEM_DEBUG_FOLDER, real_path ? real_path : program, ".dwp", NULL));
    for (guint i = 0; i < paths->len; i++) {
        HlElfFile *package = open_candidate(program, paths->pdata[i], context->sink);
        if (package) {
            hl_say(context->sink, HL_SAY_DETAIL, "%s: split debug info from %s", program, package->path);
            return package;
        }
    }
    return NULL;
}
