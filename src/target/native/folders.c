/* Finds a project's top folder, the user's build folder, and ours. */
#include "base/files.h"
#include "target/native/private.h"

#include <sys/stat.h>
#include <unistd.h>

#define OWN_FOLDER ".hotloupe"
#define BUILD_PREFIX "build-"

/* As in out/build/release. */
#define BUILD_FOLDER_DEPTH 3

static const HlBuildSystem *const systems[] = {&hl_cmake, &hl_meson};

static gboolean starts_project(const HlBuildSystem *system, const char *folder)
{
    g_autofree char *path = g_build_filename(folder, system->manifest, NULL);
    g_autofree char *text = NULL;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, NULL, NULL) &&
           system->is_top(text);
}

/* Of a project that has both manifests, the system that the user has built with. */
static const HlBuildSystem *system_at(const char *folder, const char *manifest)
{
    const HlBuildSystem *found = NULL;
    for (guint i = 0; i < G_N_ELEMENTS(systems); i++) {
        if ((manifest && strcmp(manifest, systems[i]->manifest) != 0) || !starts_project(systems[i], folder))
            continue;
        g_autofree char *user_folder = found ? hl_native_find_user_folder(systems[i], folder) : NULL;
        if (!found || user_folder)
            found = systems[i];
    }
    return found;
}

char *hl_native_find_root(const char *name, const HlBuildSystem **system)
{
    gboolean is_folder = g_file_test(name, G_FILE_TEST_IS_DIR);
    g_autofree char *start = is_folder ? g_strdup(name) : g_path_get_dirname(name);
    g_autofree char *folder = realpath(start, NULL);
    /* A bare `tests` is more likely a program or a function than the project around that folder. */
    gboolean looks_upward = is_folder && (name[0] == '.' || strchr(name, '/'));
    for (char *slash; folder; *slash = '\0') {
        if ((*system = system_at(folder, is_folder ? NULL : hl_path_base(name))))
            return g_steal_pointer(&folder);
        if (!looks_upward || !(slash = strrchr(folder, '/')) || slash == folder)
            break;
    }
    return NULL;
}

typedef struct {
    const HlBuildSystem *system;
    const char *root;
    uid_t owner; /* of the project */
    char *best;
    guint rating;
    time_t modified;
} Search;

/* A build folder names programs that we will run, so one that a stranger left does not count. */
static void consider(Search *search, const char *folder, guint depth)
{
    struct stat status;
    if (stat(folder, &status) != 0 || !S_ISDIR(status.st_mode) ||
        (status.st_uid != geteuid() && status.st_uid != search->owner))
        return;
    guint rating = search->system->rate_folder(folder, search->root);
    if (rating > search->rating ||
        (rating > 0 && rating == search->rating && status.st_mtime > search->modified)) {
        g_free(search->best);
        *search =
            (Search){search->system, search->root, search->owner, g_strdup(folder), rating, status.st_mtime};
    }
    gboolean is_root = strcmp(folder, search->root) == 0;
    g_autoptr(GDir) entries = depth > 0 && (is_root || rating == 0) ? g_dir_open(folder, 0, NULL) : NULL;
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        gboolean holds_builds = strstr(name, "build") || strcmp(name, "out") == 0;
        if (strcmp(name, OWN_FOLDER) != 0)
            consider(search, path, holds_builds ? depth - 1 : 0);
    }
}

char *hl_native_find_user_folder(const HlBuildSystem *system, const char *root)
{
    struct stat status;
    Search search = {system, root, stat(root, &status) == 0 ? status.st_uid : geteuid()};
    consider(&search, root, BUILD_FOLDER_DEPTH);
    return search.best;
}

char *hl_native_own_folder(const char *parent, char *const *words, GError **error)
{
    static const char ignore_all[] = "*\n";
    g_autofree char *own = g_build_filename(parent, OWN_FOLDER, NULL);
    g_autofree char *ignore = g_build_filename(own, ".gitignore", NULL);
    if (g_mkdir_with_parents(own, 0777) != 0) {
        hl_fail_errno(error, "cannot make the folder %s", own);
        hl_add_fix(error, HL_ERROR_FAILED, "name another place to build in with --target-dir");
        return NULL;
    }
    if (!g_file_test(ignore, G_FILE_TEST_EXISTS) &&
        !hl_write_file(ignore, ignore_all, strlen(ignore_all), error))
        return NULL;
    g_autofree char *digest = hl_digest_words(words);
    return g_strdup_printf("%s/" BUILD_PREFIX "%.8s", own, digest);
}

gboolean hl_is_product_of_project(const char *path)
{
    return strstr(path, "/" OWN_FOLDER "/" BUILD_PREFIX) != NULL;
}
