/* Sums a Reading's leaves into rows. */
#include "profile/table.h"

typedef struct {
    double inlined;
    guint last_leaf; /* plus one */
} Tally;

/* Sums by one kind of key, for one set of leaves after another. */
typedef struct {
    const HlReading *reading;
    gboolean by_line;
    guint32 *key_of_path; /* HL_NO_ID for a frame that does not count */
    guint32 *row_of_key;  /* plus one; all zeros between sums */
} Summer;

static void clear_summer(Summer *summer)
{
    g_free(summer->key_of_path);
    g_free(summer->row_of_key);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Summer, clear_summer)

static Summer new_summer(const HlReading *reading, gboolean by_line, gboolean own_only)
{
    Summer summer = {reading, by_line, g_new(guint32, reading->paths->len)};
    g_auto(HlIdMap) files = {0};
    g_auto(HlIdMap) homes = {0};
    g_auto(HlIdMap) lines = {0};
    for (guint32 i = 0; i < reading->paths->len; i++) {
        const HlPathNode *node = hl_reading_path(reading, i);
        guint32 key = node->function;
        if (by_line) {
            guint32 file = hl_id_map_intern(&files, GPOINTER_TO_SIZE(node->file), (guint32)files.count);
            guint32 home = hl_id_map_intern(&homes, hl_id_pair(key, file), (guint32)homes.count);
            key = hl_id_map_intern(&lines, hl_id_pair(home, node->line), (guint32)lines.count);
        }
        summer.key_of_path[i] =
            own_only && !hl_profile_is_own(reading->profile, node->function) ? HL_NO_ID : key;
    }
    summer.row_of_key = g_new0(guint32, by_line ? lines.count : reading->profile->functions->len);
    return summer;
}

static int compare_rows(gconstpointer a, gconstpointer b, gpointer reading)
{
    const HlTableRow *left = a;
    const HlTableRow *right = b;
    int order = HL_COMPARE(right->self, left->self);
    order = order ? order : HL_COMPARE(right->total, left->total);
    order = order
                ? order
                : strcmp(hl_reading_name(reading, left->function), hl_reading_name(reading, right->function));
    return order ? order : HL_COMPARE(left->line, right->line);
}

static GArray *sum(const Summer *summer, GArray *leaves)
{
    const HlReading *reading = summer->reading;
    GArray *rows = hl_array_new(HlTableRow);
    g_autoptr(GArray) tallies = hl_array_new(Tally);
    g_autoptr(GArray) keys = hl_array_new(guint32);
    for (guint i = 0; i < leaves->len; i++) {
        const HlLeaf *leaf = hl_at(leaves, HlLeaf, i);
        double self = leaf->value;
        for (guint32 at = leaf->path; at != HL_NO_ID; at = hl_reading_path(reading, at)->parent) {
            const HlPathNode *node = hl_reading_path(reading, at);
            guint32 key = summer->key_of_path[at];
            if (key == HL_NO_ID)
                continue;
            if (!summer->row_of_key[key]) {
                const HlFunction *function = hl_profile_function(reading->profile, node->function);
                hl_push(rows, HlTableRow, node->function, summer->by_line ? node->file : function->file,
                        summer->by_line ? node->line : function->line);
                g_array_append_val(keys, key);
                g_array_set_size(tallies, rows->len);
                summer->row_of_key[key] = rows->len;
            }
            HlTableRow *row = hl_at(rows, HlTableRow, summer->row_of_key[key] - 1);
            Tally *tally = hl_at(tallies, Tally, summer->row_of_key[key] - 1);
            if (tally->last_leaf == i + 1)
                continue;
            tally->last_leaf = i + 1;
            tally->inlined += node->is_inlined ? leaf->value : 0;
            row->total += leaf->value;
            row->self += self;
            row->is_inlined = 2 * tally->inlined > row->total;
            self = 0;
        }
    }
    for (guint i = 0; i < keys->len; i++)
        summer->row_of_key[*hl_at(keys, guint32, i)] = 0;
    g_array_sort_with_data(rows, compare_rows, (gpointer)reading);
    return rows;
}

GArray *hl_table_of_functions(const HlReading *reading)
{
    g_auto(Summer) summer = new_summer(reading, FALSE, FALSE);
    return sum(&summer, reading->leaves);
}

GArray *hl_table_of_lines(const HlReading *reading)
{
    g_auto(Summer) summer = new_summer(reading, TRUE, FALSE);
    return sum(&summer, reading->leaves);
}

GArray *hl_table_of_own_lines(const HlReading *reading)
{
    g_auto(Summer) summer = new_summer(reading, TRUE, TRUE);
    return sum(&summer, reading->leaves);
}

guint32 hl_function_to_look_into(const HlReading *reading, GArray *rows)
{
    g_autoptr(GArray) lines = hl_table_of_own_lines(reading);
    const HlTableRow *top = hl_at(rows, HlTableRow, 0);
    return hl_profile_is_own(reading->profile, top->function) || lines->len == 0
               ? top->function
               : hl_at(lines, HlTableRow, 0)->function;
}

static void clear_group(gpointer data)
{
    HlGroup *group = data;
    g_free(group->name);
    g_array_unref(group->rows);
}

static int compare_groups(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const HlGroup *)b)->total, ((const HlGroup *)a)->total);
}

static const char *name_without_number(const HlProfile *profile, const char *name)
{
    size_t length = name ? strlen(name) : 0;
    while (length > 0 && g_ascii_isdigit(name[length - 1]))
        length--;
    if (length == 0 || name[length] == '\0')
        return name;
    g_autofree char *pattern = g_strdup_printf("%.*s*", (int)length, name);
    return hl_intern(profile->strings, pattern);
}

const char *hl_group_of_thread(const HlProfile *profile, guint32 thread, HlGrouping grouping, guint32 *id)
{
    const HlThread *described = hl_at(profile->threads, HlThread, thread);
    if (grouping == HL_BY_NAME) {
        *id = 0;
        return name_without_number(profile, described->name);
    }
    *id = grouping == HL_BY_THREAD ? described->tid : described->pid;
    return grouping == HL_BY_THREAD ? described->name : described->process;
}

/* The name and id of a sample's group. Names are interned, so that they compare by address. */
static const char *group_of(const HlProfile *profile, const HlSample *sample, HlGrouping grouping,
                            guint32 *id)
{
    *id = 0;
    if (grouping == HL_BY_MODULE) {
        guint32 module = hl_profile_stack_location(profile, sample->stack)->module;
        return module == HL_NO_ID
                   ? NULL
                   : hl_intern(profile->strings, ((const HlModule *)profile->modules->pdata[module])->name);
    }
    return sample->thread == HL_NO_ID ? NULL : hl_group_of_thread(profile, sample->thread, grouping, id);
}

GArray *hl_table_of_groups(const HlReading *reading, HlGrouping grouping, GError **error)
{
    const HlProfile *profile = reading->profile;
    if (grouping != HL_BY_MODULE && profile->threads->len == 0 && profile->samples->len > 0) {
        hl_fail(error, HL_ERROR_FAILED, "this profile does not tell threads or processes apart");
        return NULL;
    }
    GArray *groups = hl_array_new(HlGroup);
    g_array_set_clear_func(groups, clear_group);
    g_auto(HlIdMap) names = {0};
    g_auto(HlIdMap) group_ids = {0};
    g_auto(HlIdMap) leaf_ids = {0};
    /* Until the end, a group's `rows` holds its leaves. */
    for (guint i = 0; i < profile->samples->len; i++) {
        const HlSample *sample = hl_at(profile->samples, HlSample, i);
        double value = hl_reading_sample_value(reading, i);
        if (value == 0)
            continue;
        guint32 id;
        const char *name = group_of(profile, sample, grouping, &id);
        guint32 name_id = hl_id_map_intern(&names, GPOINTER_TO_SIZE(name), (guint32)names.count);
        guint32 index = hl_id_map_intern(&group_ids, hl_id_pair(name_id, id), groups->len);
        if (index == groups->len)
            hl_push(groups, HlGroup, g_strdup(name ? name : "[unknown]"), id, 0, hl_array_new(HlLeaf));
        HlGroup *group = hl_at(groups, HlGroup, index);
        guint32 leaf = hl_id_map_intern(&leaf_ids, hl_id_pair(index, sample->stack), group->rows->len);
        if (leaf == group->rows->len)
            hl_push(group->rows, HlLeaf, 0, sample->stack, reading->path_of_stack[sample->stack]);
        hl_at(group->rows, HlLeaf, leaf)->value += value;
        group->total += value;
    }
    g_auto(Summer) summer = new_summer(reading, FALSE, FALSE);
    for (guint i = 0; i < groups->len; i++) {
        g_autoptr(GArray) leaves = hl_at(groups, HlGroup, i)->rows;
        hl_at(groups, HlGroup, i)->rows = sum(&summer, leaves);
    }
    g_array_sort(groups, compare_groups);
    return groups;
}
