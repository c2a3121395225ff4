/* A store is a folder. Builds lie in it under their checksums, and each baseline is a small JSON file that
 * names one. Every file is replaced whole and builds are removed last, so no interruption damages a baseline.
 */
#include "bench/baselines.h"

#include "base/files.h"
#include "base/spawn.h"
#include "module/origin.h"
#include "store/folder.h"
#include "target/kind.h"
#include "target/members.h"

#include <elf.h>
#include <glib/gstdio.h>
#include <math.h>

#define LAST "last"
#define BEFORE_LAST "before"
#define BUILD_PREFIX "build-"

struct HlBaselineStore {
    char *folder;
    const HlProgram *program;
    char *build; /* the name of the folder with its copy; NULL if none is kept */
    char *libraries;
    const char *obstacle;
};

static char *checksum_file(const char *path)
{
    g_autoptr(GBytes) bytes = hl_map_file(path, G_MAXUINT64, NULL, NULL);
    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, bytes) : g_strdup("missing");
}

/* Stands for the shared libraries that the loader would give the program now. Those of the system go by their
 * names, as both builds get the same update of them. */
static char *describe_libraries(const HlProgram *program)
{
    g_autofree char *path = g_canonicalize_filename(program->path, NULL);
    HlSpawn spawn = {(const char *const[]){"ldd", path, NULL}, program->environment, program->folder};
    g_autoptr(HlSpawned) listed = hl_spawn(&spawn, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(listed ? listed->out->str : "", "\n", -1);
    GString *text = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        char *arrow = strstr(*line, " => ");
        char *address = g_strrstr(*line, " (0x");
        if (address)
            *address = '\0';
        const char *library = g_strstrip(arrow ? arrow + strlen(" => ") : *line);
        if ((!arrow && !strchr(library, '/')) || hl_is_system_module(library))
            continue;
        g_autofree char *checksum = checksum_file(library);
        g_string_append_printf(text, "%s ", checksum);
    }
    return g_string_free(text, FALSE);
}

static char *copy_path(const HlBaselineStore *store, const char *build)
{
    return g_build_filename(store->folder, build, "program", NULL);
}

static gboolean take_copy(HlBaselineStore *store, GError **error)
{
    g_autoptr(GBytes) bytes = hl_map_file(store->program->path, G_MAXUINT64, NULL, error);
    if (!bytes)
        return FALSE;
    if (g_bytes_get_size(bytes) < SELFMAG || memcmp(g_bytes_get_data(bytes, NULL), ELFMAG, SELFMAG) != 0) {
        store->obstacle = "a script cannot be kept with all that it uses";
        return TRUE;
    }
    g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, bytes);
    store->build = g_strconcat(BUILD_PREFIX, checksum, NULL);
    store->libraries = describe_libraries(store->program);
    g_autofree char *path = copy_path(store, store->build);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir(folder, 0777);
    return g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) ||
           (hl_write_file(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error) &&
            (g_chmod(path, 0700) == 0 || hl_fail_errno(error, "cannot make %s executable", path)));
}

HlBaselineStore *hl_baseline_store_open(char *const *key, const HlProgram *program, gboolean is_tool,
                                        GError **error)
{
    g_autofree char *digest = hl_digest_words(key);
    g_autofree char *folder = g_build_filename(HL_STORE_FOLDER, "baselines", digest, NULL);
    g_autoptr(HlBaselineStore) store = g_new(HlBaselineStore, 1);
    *store = (HlBaselineStore){
        g_canonicalize_filename(folder, NULL), program,
        .obstacle = is_tool ? "an installed program cannot be kept with all that it uses" : NULL};
    gboolean is_made = hl_store_make_folder(error) && (g_mkdir_with_parents(folder, 0777) == 0 ||
                                                       hl_fail_errno(error, "cannot make %s", folder));
    return is_made && (is_tool || take_copy(store, error)) ? g_steal_pointer(&store) : NULL;
}

void hl_baseline_store_free(HlBaselineStore *store)
{
    g_free(store->folder);
    g_free(store->build);
    g_free(store->libraries);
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

static gboolean is_this_build(const HlBaselineStore *store, json_object *record)
{
    return store->build && strcmp(hl_member_text(record, "build"), store->build) == 0 &&
           strcmp(hl_member_text(record, "libraries"), store->libraries) == 0;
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
    *baseline =
        (HlBaseline){NULL, store->obstacle, json_object_get(json_object_object_get(record, "results"))};
    if (baseline->obstacle)
        return baseline;
    g_autoptr(HlProgram) old = hl_program_with(store->program, NULL);
    g_free(old->path);
    old->path = copy_path(store, hl_member_text(record, "build"));
    g_autofree char *libraries = describe_libraries(old);
    if (!g_file_test(old->path, G_FILE_TEST_IS_EXECUTABLE))
        baseline->obstacle = "the old build is gone";
    else if (strcmp(libraries, hl_member_text(record, "libraries")) != 0)
        baseline->obstacle = "the old build would not get the shared libraries that it had";
    else
        baseline->program = g_steal_pointer(&old);
    return baseline;
}

static json_object *new_record(const HlBaselineStore *store, GPtrArray *results)
{
    json_object *record = json_object_new_object();
    json_object *numbers = json_object_new_object();
    json_object_object_add(record, "build", json_object_new_string(store->build ? store->build : ""));
    json_object_object_add(record, "libraries", json_object_new_string(store->build ? store->libraries : ""));
    json_object_object_add(record, "results", numbers);
    for (guint i = 0; i < results->len; i++) {
        const HlResult *result = results->pdata[i];
        json_object *rounds = json_object_new_array();
        json_object_object_add(numbers, result->name, rounds);
        for (guint j = 0; j < result->timings->len; j++) {
            const HlTiming *timing = hl_at(result->timings, HlTiming, j);
            const double figures[] = {timing->wall, timing->cpu, timing->rss};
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
        if (g_str_has_prefix(name, BUILD_PREFIX))
            g_ptr_array_add(builds, g_steal_pointer(&path));
    }
    for (guint i = 0; i < builds->len; i++)
        if (!g_hash_table_contains(used, hl_path_base(builds->pdata[i])))
            hl_remove_tree(builds->pdata[i]);
}

gboolean hl_baseline_store_keep(const HlBaselineStore *store, GPtrArray *results, const char *name,
                                GError **error)
{
    g_autoptr(HlDocument) last = read_record(store, LAST, FALSE);
    g_autoptr(HlDocument) record = new_record(store, results);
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

HlResult *hl_baseline_add_result(const HlBaseline *baseline, HlMeasurement *measurement, const char *name,
                                 const char *variant)
{
    if (!hl_member_at(baseline->numbers, name, 0))
        return NULL;
    HlResult *result = hl_measurement_add(measurement, name, variant);
    result->is_stored = TRUE;
    for (json_object *round; (round = hl_member_at(baseline->numbers, name, result->timings->len));)
        hl_push(result->timings, HlTiming, figure_at(round, 0), figure_at(round, 1), NAN,
                figure_at(round, 2));
    hl_result_summarise(result, measurement->clock);
    return result;
}

void hl_baseline_free(HlBaseline *baseline)
{
    g_clear_pointer(&baseline->program, hl_program_free);
    json_object_put(baseline->numbers);
    g_free(baseline);
}
