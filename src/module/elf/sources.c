/* Finds the source files that an ELF module's debug info names, and notices those that have changed. */
#include "base/files.h"
#include "module/elf/private.h"

#define RUST_PREFIX "/rustc/"
#define COMMIT_LENGTH 40

static HlSource *read_mapped(const HlSettings *settings, const char *path)
{
    g_auto(GStrv) rules = hl_settings_get_list(settings, "source.map");
    HlSource *source = NULL;
    for (char **rule = rules; *rule && !source; rule++) {
        g_auto(GStrv) sides = g_strsplit(*rule, "=", 2);
        if (!sides[1])
            continue;
        /* Relative paths in the debug info have lost their "./". */
        const char *old = sides[0] + (g_str_has_prefix(sides[0], "./") ? 2 : strcmp(sides[0], ".") == 0);
        if (*old ? !hl_path_is_under(path, old) : path[0] == '/')
            continue;
        g_autofree char *moved = g_build_filename(sides[1], path + MIN(strlen(old), strlen(path)), NULL);
        source = hl_source_read(moved);
    }
    return source;
}

/* Rust's own library is at /rustc/COMMIT/; rustup's rust-src has it for the toolchain of that commit. */
static HlSource *read_rust_src(const char *path)
{
    if (!g_str_has_prefix(path, RUST_PREFIX) || strcspn(path + strlen(RUST_PREFIX), "/") != COMMIT_LENGTH)
        return NULL;
    const char *commit = path + strlen(RUST_PREFIX);
    const char *home = g_getenv("RUSTUP_HOME");
    g_autofree char *toolchains = home ? g_build_filename(home, "toolchains", NULL)
                                       : g_build_filename(g_get_home_dir(), ".rustup/toolchains", NULL);
    g_autoptr(GDir) folder = g_dir_open(toolchains, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *file =
            g_build_filename(toolchains, name, "lib/rustlib/src/rust", commit + COMMIT_LENGTH, NULL);
        g_autofree char *manifest_path =
            g_build_filename(toolchains, name, "lib/rustlib/multirust-channel-manifest.toml", NULL);
        g_autoptr(HlSource) source = hl_source_read(file);
        g_autoptr(GBytes) manifest =
            source ? hl_map_file(manifest_path, HL_MAX_SOURCE_SIZE, NULL, NULL) : NULL;
        if (manifest && g_bytes_get_size(manifest) &&
            memmem(g_bytes_get_data(manifest, NULL), g_bytes_get_size(manifest), commit, COMMIT_LENGTH))
            return g_steal_pointer(&source);
    }
    return NULL;
}

static gboolean has_changed(const HlElfModule *elf, const char *path, const HlSource *source)
{
    const guint8 *expected = elf->dwarf ? hl_dwarf_checksum(elf->dwarf, path) : NULL;
    if (!expected)
        return source->modified > elf->file->modified && hl_origin_of_source(path) == HL_ORIGIN_OWN;
    guint8 actual[16];
    gsize size = sizeof actual;
    g_autoptr(GChecksum) md5 = g_checksum_new(G_CHECKSUM_MD5);
    g_checksum_update(md5, g_bytes_get_data(source->bytes, NULL), (gssize)g_bytes_get_size(source->bytes));
    g_checksum_get_digest(md5, actual, &size);
    return memcmp(actual, expected, size) != 0;
}

static gboolean is_top_of_project(const char *folder)
{
    static const char *const signs[] = {".git", "Cargo.toml", "CMakeLists.txt", "meson.build", "Makefile"};
    for (guint i = 0; i < G_N_ELEMENTS(signs); i++) {
        g_autofree char *sign = g_build_filename(folder, signs[i], NULL);
        if (g_file_test(sign, G_FILE_TEST_EXISTS))
            return TRUE;
    }
    return FALSE;
}

/* Adds `start`, and the top of each project that lies around it. */
static void add_project_folders(GPtrArray *folders, const char *start)
{
    g_autofree char *folder = g_strdup(start);
    for (char *slash; (slash = strrchr(folder, '/')); *slash = '\0')
        if (!g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL) &&
            (strcmp(folder, start) == 0 || is_top_of_project(folder)))
            g_ptr_array_add(folders, g_strdup(folder));
}

/* Those around the module, and then those around us. */
static GPtrArray *project_folders(HlElfModule *elf)
{
    if (elf->project_folders)
        return elf->project_folders;
    g_autofree char *beside = g_path_get_dirname(elf->base.path);
    g_autofree char *here = g_get_current_dir();
    elf->project_folders = g_ptr_array_new_with_free_func(g_free);
    add_project_folders(elf->project_folders, beside);
    add_project_folders(elf->project_folders, here);
    return elf->project_folders;
}

/* A build may put any prefix, or none, in place of the project's folder (trim-paths, --remap-path-prefix,
 * -ffile-prefix-map). So ever shorter tails of the path are tried in each project folder. A file that is
 * found by such a guess counts only if nothing speaks against it. */
static HlSource *read_remapped(HlElfModule *elf, const char *path)
{
    if (hl_origin_of_source(path) != HL_ORIGIN_OWN || hl_is_system_module(elf->base.path))
        return NULL;
    GPtrArray *folders = project_folders(elf);
    for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
        for (guint i = 0; i < folders->len; i++) {
            g_autofree char *guess = g_build_filename(folders->pdata[i], tail, NULL);
            g_autoptr(HlSource) source = hl_source_read(guess);
            if (source && !has_changed(elf, path, source))
                return g_steal_pointer(&source);
        }
    }
    return NULL;
}

HlSource *hl_elf_read_source(HlModule *module, const char *path)
{
    HlElfModule *elf = hl_elf_load(module);
    HlSink *sink = module->context->sink;
    HlSource *source = read_mapped(module->context->settings, path);
    source = source ? source : hl_module_read_file(module, path);
    source = source ? source : read_rust_src(path);
    source = source ? source : read_remapped(elf, path);
    if (source && !has_changed(elf, path, source))
        return source;

    g_autofree char *fetched = hl_debuginfod_source(&elf->debuginfod, module->build_id, path);
    HlSource *served = fetched ? hl_source_read(fetched) : NULL;
    if (served) {
        hl_source_free(source);
        return served;
    }
    if (source)
        hl_warn(sink, "source-changed",
                "%s has changed since %s was built, so its lines may not match the code\nbuild it again",
                path, module->name);
    else if (hl_origin_of_source(path) == HL_ORIGIN_OWN && !hl_is_system_module(module->path))
        hl_warn(sink, "no-source",
                "some source files are not where they were built\nsay where they are with --source-map "
                "OLD=NEW; -v shows their paths");
    if (!source)
        hl_say(sink, HL_SAY_DETAIL, "no source at %s%s", path,
               g_str_has_prefix(path, RUST_PREFIX) ? "; `rustup component add rust-src` brings it" : "");
    return source;
}
