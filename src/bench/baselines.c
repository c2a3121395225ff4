/* A store is a folder. Executables and libraries lie in it under their checksums, and each baseline is a
 * small JSON record that names some. Every file is replaced whole and builds are removed last, so no
 * interruption damages a baseline.
 *
 * To be run, a baseline's files are linked into an overlay, each at the path that it had. */
#include "bench/baselines.h"

#include "base/files.h"
#include "base/overlay.h"
#include "bench/assemblies.h"
#include "store/folder.h"
#include "target/kind.h"
#include "target/members.h"

#include <elf.h>
#include <glib/gstdio.h>
#include <math.h>
#include <unistd.h>

#define LAST "last"
#define BEFORE_LAST "before"
#define BUILD_PREFIX "build-"
#define OVERLAY_PREFIX "running-"

struct HlBaselineStore {
    char *folder;
    const HlProgram *program;
    char *build;        /* the name of the folder with its copy; NULL if none is kept */
    json_object *files; /* the same for the other files that it loads, by their paths; see short_path */
    const char *obstacle;
};

static char *checksum_file(const char *path)
{
    g_autoptr(GBytes) bytes = hl_map_file(path, G_MAXUINT64, NULL, NULL);
    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, bytes) : g_strdup("missing");
}

static char *copy_path(const HlBaselineStore *store, const char *build)
{
    return g_build_filename(store->folder, build, "program", NULL);
}

static char *build_name(GBytes *bytes)
{
    g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, bytes);
    return g_strconcat(BUILD_PREFIX, checksum, NULL);
}

/* Gives the name of the copy's folder. */
static char *copy_file(const HlBaselineStore *store, GBytes *bytes, GError **error)
{
    g_autofree char *build = build_name(bytes);
    g_autofree char *path = copy_path(store, build);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir(folder, 0777);
    gboolean is_copied =
        g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) ||
        (hl_write_file(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error) &&
         (g_chmod(path, 0700) == 0 || hl_fail_errno(error, "cannot make %s executable", path)));
    return is_copied ? g_steal_pointer(&build) : NULL;
}

static gboolean take_copy_of_assemblies(HlBaselineStore *store, GError **error)
{
    g_autofree char *checksum = hl_assemblies_checksum(store->program);
    store->build = g_strconcat(BUILD_PREFIX, checksum, NULL);
    g_autofree char *folder = g_build_filename(store->folder, store->build, NULL);
    return g_file_test(folder, G_FILE_TEST_IS_DIR) || hl_assemblies_copy(store->program, folder, error);
}

static gboolean take_copy(HlBaselineStore *store, GError **error)
{
    if (store->program->assembly)
        return take_copy_of_assemblies(store, error);
    g_autoptr(GBytes) bytes = hl_map_file(store->program->path, G_MAXUINT64, NULL, error);
    if (!bytes)
        return FALSE;
    if (g_bytes_get_size(bytes) < SELFMAG || memcmp(g_bytes_get_data(bytes, NULL), ELFMAG, SELFMAG) != 0) {
        store->obstacle = "hotloupe cannot keep a copy of a script with everything that it uses";
        return TRUE;
    }
    store->build = copy_file(store, bytes, error);
    return store->build != NULL;
}

gboolean hl_baseline_store_has_build(const HlBaselineStore *store)
{
    return store->build != NULL;
}

/* Paths under this folder are relative, so that a baseline outlasts a move of the project. */
static const char *short_path(const char *path)
{
    g_autofree char *here = realpath(".", NULL);
    return here && hl_path_is_under(path, here) ? path + strlen(here) + strspn(path + strlen(here), "/")
                                                : path;
}

static char *long_path(const char *path)
{
    g_autofree char *here = realpath(".", NULL);
    return g_canonicalize_filename(path, here);
}

gboolean hl_baseline_store_add_files(HlBaselineStore *store, GHashTable *loads, GError **error)
{
    GHashTableIter files;
    g_hash_table_iter_init(&files, loads);
    for (gpointer asked, mapped; g_hash_table_iter_next(&files, &asked, &mapped);) {
        /* A file that is gone was made by the run itself. */
        g_autoptr(GBytes) bytes = hl_map_file(mapped, G_MAXUINT64, NULL, NULL);
        if (!bytes || hl_is_same_file(mapped, store->program->path))
            continue;
        g_autofree char *build = copy_file(store, bytes, error);
        if (!build)
            return FALSE;
        json_object_object_add(store->files, short_path(asked), json_object_new_string(build));
    }
    return TRUE;
}

HlBaselineStore *hl_baseline_store_open(char *const *key, const HlProgram *program, gboolean is_tool,
                                        GError **error)
{
    g_autofree char *digest = hl_digest_words(key);
    g_autofree char *folder = g_build_filename(HL_STORE_FOLDER, "baselines", digest, NULL);
    g_autoptr(HlBaselineStore) store = g_new(HlBaselineStore, 1);
    *store = (HlBaselineStore){
        g_canonicalize_filename(folder, NULL), program, .files = json_object_new_object(),
        .obstacle = is_tool
                        ? "hotloupe cannot keep a copy of an installed program with everything that it uses"
                        : NULL};
    gboolean is_made = hl_store_make_folder(error) && (g_mkdir_with_parents(folder, 0777) == 0 ||
                                                       hl_fail_errno(error, "cannot make %s", folder));
    return is_made && (is_tool || take_copy(store, error)) ? g_steal_pointer(&store) : NULL;
}

void hl_baseline_store_free(HlBaselineStore *store)
{
    g_free(store->folder);
    g_free(store->build);
    json_object_put(store->files);
    g_free(store);
}

static char *record_path(const HlBaselineStore *store, const char *slot, gboolean is_saved)
{
    g_autofree char *name = g_uri_escape_string(slot, NULL, TRUE);
    return g_strdup_printf("%s/%s%s.json", store->folder, is_saved ? "saved-" : "", name);
}

static json_object *read_record(const HlBaselineStore *store, const char *slot, gboolean is_saved)
{
    g_autofree char *path = record_path(store, slot, is_saved);
    return json_object_from_file(path);
}

static gboolean write_record(const HlBaselineStore *store, const char *slot, gboolean is_saved,
                             json_object *record, GError **error)
{
    g_autofree char *path = record_path(store, slot, is_saved);
    const char *text = json_object_to_json_string_ext(record, JSON_C_TO_STRING_PLAIN);
    return hl_write_file(path, text, strlen(text), error);
}

/* The members of an object in a record; none if it is of another type. */
static GPtrArray *keys_of(json_object *record, const char *key)
{
    GPtrArray *keys = g_ptr_array_new();
    json_object *object = json_object_object_get(record, key);
    if (!json_object_is_type(object, json_type_object))
        return keys;
    json_object_object_foreach(object, name, value)
    {
        (void)value;
        g_ptr_array_add(keys, name);
    }
    return keys;
}

static const char *build_of_file(json_object *record, const char *path)
{
    return hl_member_text(json_object_object_get(record, "files"), path);
}

/* A record that has "libraries" in place of "files" holds only their checksums, and not their paths. */
static gboolean is_this_build(const HlBaselineStore *store, json_object *record)
{
    if (!store->build || strcmp(hl_member_text(record, "build"), store->build) != 0)
        return FALSE;
    g_autoptr(GPtrArray) paths = keys_of(record, "files");
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GBytes) bytes = hl_map_file(paths->pdata[i], G_MAXUINT64, NULL, NULL);
        g_autofree char *build = bytes ? build_name(bytes) : NULL;
        if (g_strcmp0(build, build_of_file(record, paths->pdata[i])) != 0)
            return FALSE;
    }
    return !*hl_member_text(record, "libraries");
}

/* Gives the copy's path in the overlay. It is no symbolic link, as a program's $ORIGIN is where that leads.
 */
static char *place_copy(const HlBaselineStore *store, const char *root, const char *build, const char *path)
{
    g_autofree char *copy = copy_path(store, build);
    g_autofree char *place = hl_overlay_make_room(root, path, NULL);
    if (!place || link(copy, place) == 0)
        return g_steal_pointer(&place);
    g_autoptr(GBytes) bytes = hl_map_file(copy, G_MAXUINT64, NULL, NULL);
    gboolean is_copied =
        bytes && hl_write_file(place, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), NULL);
    return is_copied && g_chmod(place, 0700) == 0 ? g_steal_pointer(&place) : NULL;
}

/* The name by which the old build is started. If the new one is started through a link, so is that. */
static char *place_executable(const HlBaselineStore *store, const HlBaseline *baseline)
{
    const char *typed = store->program->path;
    g_autofree char *real = realpath(typed, NULL);
    g_autofree char *place =
        real ? place_copy(store, baseline->old_root, hl_member_text(baseline->record, "build"), real) : NULL;
    if (!place || strcmp(hl_path_base(typed), hl_path_base(real)) == 0)
        return g_steal_pointer(&place);
    g_autofree char *folder = g_path_get_dirname(place);
    g_autofree char *alias = g_build_filename(folder, hl_path_base(typed), NULL);
    unlink(alias);
    return symlink(place, alias) == 0 ? g_steal_pointer(&alias) : NULL;
}

/* They run from where they are kept. NULL if they are gone. */
static HlProgram *find_assemblies(const HlBaselineStore *store, const HlBaseline *baseline)
{
    g_autofree char *folder =
        g_build_filename(store->folder, hl_member_text(baseline->record, "build"), NULL);
    g_autoptr(HlProgram) old = hl_program_from_copy(store->program, folder);
    return g_file_test(old->assembly, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&old) : NULL;
}

/* NULL if a file is gone, or the overlay cannot be made. */
static HlProgram *lay_out(const HlBaselineStore *store, HlBaseline *baseline)
{
    if (store->program->assembly)
        return find_assemblies(store, baseline);
    g_autofree char *scratch = g_build_filename(store->folder, OVERLAY_PREFIX "XXXXXX", NULL);
    if (!g_mkdtemp(scratch) || !(baseline->old_root = realpath(scratch, NULL)))
        return NULL;
    baseline->new_root = g_strdup("");
    g_autoptr(GPtrArray) paths = keys_of(baseline->record, "files");
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *path = long_path(paths->pdata[i]);
        g_autofree char *place =
            place_copy(store, baseline->old_root, build_of_file(baseline->record, paths->pdata[i]), path);
        if (!place)
            return NULL;
    }
    char *executable = place_executable(store, baseline);
    if (!executable)
        return NULL;
    HlProgram *old = hl_program_with(store->program, NULL);
    g_free(old->path);
    old->path = executable;
    /* Some programs execute themselves again by this name, as Google Benchmark does. */
    g_free(old->argv[0]);
    old->argv[0] = g_strdup(executable);
    return old;
}

HlBaseline *hl_baseline_store_find(const HlBaselineStore *store, const char *name, GError **error)
{
    g_autoptr(HlDocument) record = read_record(store, name ? name : LAST, name != NULL);
    if (!name && is_this_build(store, record)) {
        json_object_put(record);
        record = read_record(store, BEFORE_LAST, FALSE);
    }
    if (!record && name)
        hl_fail(error, HL_ERROR_NOT_FOUND,
                "this folder has no readable baseline '%s' of `%s`\nmake one with --save", name,
                store->program->command);
    if (!record)
        return NULL;
    HlBaseline *baseline = g_new(HlBaseline, 1);
    *baseline = (HlBaseline){.obstacle = store->obstacle, .record = g_steal_pointer(&record)};
    if (!baseline->obstacle && !(baseline->program = lay_out(store, baseline)))
        baseline->obstacle = "the old build is gone";
    return baseline;
}

static gboolean is_in_new_root(const HlBaseline *baseline, const char *path)
{
    return (!*baseline->new_root || hl_path_is_under(path, baseline->new_root)) &&
           !hl_path_is_under(path, baseline->old_root);
}

char *hl_baseline_counterpart(const HlBaseline *baseline, const char *path)
{
    if (!is_in_new_root(baseline, path))
        return NULL;
    g_autofree char *old = g_strconcat(baseline->old_root, path + strlen(baseline->new_root), NULL);
    /* An overlay also has links to today's files. */
    g_autofree char *real = realpath(old, NULL);
    return real && hl_path_is_under(real, baseline->old_root) ? g_steal_pointer(&real) : NULL;
}

gboolean hl_baseline_lacks_file(const HlBaseline *baseline, const char *path)
{
    if (!is_in_new_root(baseline, path) || !g_file_test(path, G_FILE_TEST_EXISTS))
        return FALSE;
    g_autofree char *checksum = checksum_file(path);
    g_autofree char *old = hl_baseline_counterpart(baseline, path);
    g_autofree char *old_checksum = old ? checksum_file(old) : NULL;
    return g_strcmp0(checksum, old_checksum) != 0 &&
           !strstr(hl_member_text(baseline->record, "libraries"), checksum);
}

static json_object *new_record(const HlBaselineStore *store, GPtrArray *results)
{
    json_object *record = json_object_new_object();
    json_object *numbers = json_object_new_object();
    json_object_object_add(record, "build", json_object_new_string(store->build ? store->build : ""));
    json_object_object_add(record, "files", json_object_get(store->files));
    json_object_object_add(record, "results", numbers);
    for (guint i = 0; i < results->len; i++) {
        const HlResult *result = results->pdata[i];
        json_object *rounds = json_object_new_array();
        json_object_object_add(numbers, result->name, rounds);
        for (guint j = 0; j < result->timings->len; j++) {
            const HlTiming *timing = hl_at(result->timings, HlTiming, j);
            const double figures[] = {timing->wall, timing->cpu, timing->rss, timing->instructions};
            json_object *round = json_object_new_array();
            json_object_array_add(rounds, round);
            for (guint k = 0; k < G_N_ELEMENTS(figures); k++)
                json_object_array_add(round,
                                      isfinite(figures[k]) ? json_object_new_double(figures[k]) : NULL);
        }
    }
    return record;
}

static void remove_unused_builds(const HlBaselineStore *store)
{
    g_autoptr(GHashTable) used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(store->folder, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(store->folder, name, NULL);
        g_autoptr(HlDocument) record = g_str_has_suffix(name, ".json") ? json_object_from_file(path) : NULL;
        g_hash_table_add(used, g_strdup(hl_member_text(record, "build")));
        g_autoptr(GPtrArray) files = keys_of(record, "files");
        for (guint i = 0; i < files->len; i++)
            g_hash_table_add(used, g_strdup(build_of_file(record, files->pdata[i])));
        if (g_str_has_prefix(name, OVERLAY_PREFIX) || g_str_has_prefix(name, BUILD_PREFIX))
            g_ptr_array_add(builds, g_steal_pointer(&path));
    }
    for (guint i = 0; i < builds->len; i++)
        if (!g_hash_table_contains(used, hl_path_base(builds->pdata[i])))
            hl_remove_tree(builds->pdata[i]);
}

gboolean hl_baseline_store_keep(const HlBaselineStore *store, GPtrArray *results, json_object *sources,
                                const char *name, GError **error)
{
    g_autoptr(HlDocument) last = read_record(store, LAST, FALSE);
    g_autoptr(HlDocument) record = new_record(store, results);
    json_object_object_add(record, "sources", sources);
    if ((last && !is_this_build(store, last) && !write_record(store, BEFORE_LAST, FALSE, last, error)) ||
        !write_record(store, LAST, FALSE, record, error) ||
        (name && !write_record(store, name, TRUE, record, error)))
        return FALSE;
    remove_unused_builds(store);
    return TRUE;
}

static double figure_at(json_object *round, gsize index)
{
    return hl_item_at(round, index) ? json_object_get_double(hl_item_at(round, index)) : NAN;
}

GPtrArray *hl_baseline_stored_names(const HlBaseline *baseline)
{
    return keys_of(baseline->record, "results");
}

gboolean hl_baseline_fill_result(const HlBaseline *baseline, HlResult *result, HlClock clock)
{
    json_object *numbers = json_object_object_get(baseline->record, "results");
    json_object *round;
    for (gsize i = 0; (round = hl_member_at(numbers, result->name, i)); i++) {
        HlTiming timing = {figure_at(round, 0), figure_at(round, 1), NAN, figure_at(round, 2),
                           .instructions = figure_at(round, 3)};
        if (hl_timing_by(&timing, clock) > 0)
            g_array_append_val(result->timings, timing);
    }
    result->is_stored = result->timings->len > 0;
    if (result->is_stored)
        hl_result_summarise(result, clock);
    return result->is_stored;
}

json_object *hl_baseline_sources(const HlBaseline *baseline)
{
    return json_object_object_get(baseline->record, "sources");
}

void hl_baseline_free(HlBaseline *baseline)
{
    if (baseline->record && baseline->old_root)
        hl_remove_tree(baseline->old_root);
    g_clear_pointer(&baseline->program, hl_program_free);
    json_object_put(baseline->record);
    g_free(baseline->new_root);
    g_free(baseline->old_root);
    g_free(baseline);
}
