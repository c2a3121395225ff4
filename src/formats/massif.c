/* Valgrind's Massif: snapshots of the live bytes, some with a tree of who holds them. The tree of the
 * largest becomes the metric "peak". */
#include "base/units.h"
#include "formats/valgrind.h"
#include "profile/heap.h"

/* Valgrind goes down to 200. */
#define MAX_TREE_DEPTH 1000

typedef struct {
    guint64 children;
    double unclaimed; /* of its bytes, those that no child has */
} Level;

typedef struct {
    HlImport *import;
    double time_scale; /* 0 if its clock is not time */
    guint64 time;
    guint64 live;
    guint64 most_with_tree;
    gboolean has_tree;
    HlCursor best_tree;
} Massif;

/* Cachegrind's files start with the first two of these lines as well. */
static gboolean recognises(HlCursor bytes)
{
    static const char *const keys[] = {"desc:", "cmd:", "time_unit:"};
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < G_N_ELEMENTS(keys); i++)
        if (!hl_take_line(&bytes, line) || !g_str_has_prefix(line->str, keys[i]))
            return FALSE;
    return TRUE;
}

/* "n2: 4096 0x401136: grow (list.c:12)", indented by its depth. */
static char *parse_node(char *line, Level *level)
{
    char *at = line + strspn(line, " ");
    if (*at != 'n')
        return NULL;
    level->children = g_ascii_strtoull(at + 1, &at, 10);
    if (*at != ':')
        return NULL;
    level->unclaimed = (double)g_ascii_strtoull(at + 1, &at, 10);
    return *at == ' ' ? at + 1 : NULL;
}

/* The root is the allocator, and each node's children are its callers. */
static void read_tree(HlImport *import)
{
    g_autoptr(GArray) levels = hl_array_new(Level);
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func(g_free);
    do {
        Level level = {0};
        char *line = hl_import_line(import);
        const char *text = line ? parse_node(line, &level) : NULL;
        if (!text) {
            hl_import_cut_off(import);
            for (guint i = 0; i < levels->len; i++)
                hl_at(levels, Level, i)->children = 0;
        } else {
            if (levels->len > 0) {
                hl_last(levels, Level)->children--;
                hl_last(levels, Level)->unclaimed -= level.unclaimed;
                g_ptr_array_add(frames, g_strdup(g_str_has_prefix(text, "in ") && strstr(text, "threshold")
                                                     ? "[below Massif's threshold]"
                                                     : text));
            }
            if (g_array_append_val(levels, level)->len > MAX_TREE_DEPTH && !import->refusal)
                hl_fail(&import->refusal, HL_ERROR_FAILED, "it has a tree deeper than the limit of %d",
                        MAX_TREE_DEPTH);
        }
        while (levels->len > 0 && hl_last(levels, Level)->children == 0) {
            if (hl_last(levels, Level)->unclaimed > 0)
                hl_import_sample(import, (HlSample){0, hl_valgrind_stack(import, frames), HL_NO_ID}, 0,
                                 hl_last(levels, Level)->unclaimed);
            g_array_set_size(levels, levels->len - 1);
            g_ptr_array_set_size(frames, (int)MAX(levels->len, 1) - 1);
        }
    } while (levels->len > 0);
}

static void read_entry(Massif *massif, const char *key, const char *value)
{
    HlImport *import = massif->import;
    guint64 number = g_ascii_strtoull(value, NULL, 10);
    if (strcmp(key, "cmd") == 0) {
        import->profile->run.command = hl_intern(import->profile->strings, value);
    } else if (strcmp(key, "time_unit") == 0) {
        massif->time_scale = strcmp(value, "ms") == 0 ? HL_NS_PER_MS : 0;
    } else if (strcmp(key, "time") == 0) {
        massif->time = (guint64)MIN((double)number * massif->time_scale, 9e18);
    } else if (strcmp(key, "mem_heap_B") == 0) {
        massif->live = number;
        if (massif->time_scale)
            hl_push(import->profile->heap->timeline, HlHeapInterval, massif->time, number, number,
                    massif->time, .changes = hl_array_new(HlHeapChange));
    } else if (strcmp(key, "heap_tree") == 0 && strcmp(value, "empty") != 0 &&
               (!massif->has_tree || massif->live > massif->most_with_tree)) {
        massif->has_tree = TRUE;
        massif->most_with_tree = massif->live;
        massif->best_tree = import->bytes;
    }
}

static gboolean read_massif(HlImport *import, GError **error)
{
    Massif massif = {import};
    hl_valgrind_begin(import, 0, NULL);
    hl_profile_add_metric(import->profile, hl_heap_metrics[HL_HEAP_PEAK]);
    gboolean ends_well = FALSE;
    guint64 open_nodes = 0;
    for (char *line; (line = hl_import_line(import));) {
        Level level;
        char *separator = strpbrk(line, "=:");
        if (!*line || line[0] == '#')
            continue;
        if (parse_node(line, &level)) {
            open_nodes += level.children - (line[0] == ' ');
            ends_well = open_nodes == 0;
        } else if (separator) {
            ends_well = strcmp(line, "heap_tree=empty") == 0;
            *separator = '\0';
            read_entry(&massif, line, g_strchug(separator + 1));
        } else {
            ends_well = FALSE;
            hl_import_reject_line(import);
        }
    }
    if (!massif.has_tree)
        return hl_fail(error, HL_ERROR_FAILED,
                       "it has no detailed snapshot: it is truncated, or the program allocated nothing");
    if (!ends_well)
        hl_import_cut_off(import);
    import->profile->run.duration = massif.time;
    import->bytes = massif.best_tree;
    read_tree(import);
    return TRUE;
}

const HlImporter hl_massif_importer = {"Massif", recognises, read_massif, .is_distinctive = TRUE};
