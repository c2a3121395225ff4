/* Pairs the functions of two profiles by ever looser keys, and subtracts their tables. */
#include "profile/diff.h"

#include "base/files.h"
#include "profile/calls.h"

#include <math.h>

/* In standard deviations. Chance goes this far in one row of 370. */
#define NOISE_LIMIT 3

enum { BY_SIGNATURE = 1, BY_PATH = 2, BY_FILE_NAME = 4, BY_TEXT = 8, BY_LINE = 16 };

/* A closure's name holds its line, which an edit above it changes, so that is trusted last. */
static const guint passes[] = {
    BY_SIGNATURE | BY_PATH | BY_TEXT,
    BY_SIGNATURE | BY_FILE_NAME | BY_TEXT,
    BY_SIGNATURE | BY_FILE_NAME,
    BY_FILE_NAME | BY_LINE,
    0,
};

static char *first_line(const HlProfile *profile, guint32 id)
{
    const HlFunction *function = hl_profile_function(profile, id);
    HlModule *module = hl_profile_function_module(profile, id);
    HlSource *source = module && function->file ? hl_module_source(module, function->file) : NULL;
    const char *text = source ? hl_source_line(source, function->line) : NULL;
    return g_strstrip(g_strdup(text ? text : ""));
}

static char *key_of(const HlProfile *profile, guint32 id, guint parts)
{
    const HlFunction *function = hl_profile_function(profile, id);
    g_autofree char *name = parts & BY_LINE ? g_strdup(function->name) : hl_function_lasting_name(function);
    g_autofree char *text = parts & BY_TEXT && function->closure_depth ? first_line(profile, id) : NULL;
    const char *file = function->file && parts & (BY_PATH | BY_FILE_NAME) ? function->file : "";
    return g_strdup_printf("%s\n%u\n%s\n%s\n%s", name, function->closure_depth,
                           parts & BY_SIGNATURE && function->signature ? function->signature : "",
                           parts & BY_PATH ? file : hl_path_base(file), text ? text : "");
}

static int compare_lines(gconstpointer a, gconstpointer b, gpointer profile)
{
    return HL_COMPARE(hl_profile_function(profile, *(const guint32 *)a)->line,
                      hl_profile_function(profile, *(const guint32 *)b)->line);
}

/* From each key to the ids of the functions that have it and no partner yet. */
static GHashTable *group_unpaired(const HlDiff *diff, HlSide side, guint parts)
{
    const HlProfile *profile = diff->readings[side]->profile;
    GHashTable *groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (guint32 id = 0; id < profile->functions->len; id++) {
        if (diff->partners[side][id] != HL_NO_ID)
            continue;
        g_autofree char *key = key_of(profile, id, parts);
        GArray *group = g_hash_table_lookup(groups, key);
        if (!group)
            g_hash_table_insert(groups, g_steal_pointer(&key), group = hl_array_new(guint32));
        g_array_append_val(group, id);
    }
    return groups;
}

/* Where both sides have equally many functions with one key, they are partners in the order of their lines.
 */
static void pair(HlDiff *diff, guint parts)
{
    g_autoptr(GHashTable) olds = group_unpaired(diff, HL_OLD, parts);
    g_autoptr(GHashTable) news = group_unpaired(diff, HL_NEW, parts);
    GHashTableIter each;
    gpointer key;
    g_hash_table_iter_init(&each, olds);
    while (g_hash_table_iter_next(&each, &key, NULL)) {
        GArray *groups[] = {g_hash_table_lookup(olds, key), g_hash_table_lookup(news, key)};
        if (!groups[HL_NEW] || groups[HL_NEW]->len != groups[HL_OLD]->len)
            continue;
        for (HlSide side = 0; side < HL_SIDES; side++)
            g_array_sort_with_data(groups[side], compare_lines, diff->readings[side]->profile);
        for (HlSide side = 0; side < HL_SIDES; side++)
            for (guint i = 0; i < groups[side]->len; i++)
                diff->partners[side][*hl_at(groups[side], guint32, i)] = *hl_at(groups[!side], guint32, i);
    }
}

static HlDiffRow *row_of(HlDiff *diff, HlSide side, guint32 function, HlIdMap *row_ids)
{
    HlDiffRow fresh = {0};
    fresh.function[side] = function;
    fresh.function[!side] = diff->partners[side][function];
    guint32 id = hl_id_map_intern(row_ids, hl_id_pair(fresh.function[HL_OLD], fresh.function[HL_NEW]),
                                  diff->rows->len);
    if (id == diff->rows->len)
        g_array_append_val(diff->rows, fresh);
    return hl_at(diff->rows, HlDiffRow, id);
}

static void add_side(HlDiff *diff, HlSide side, double scale, HlIdMap *row_ids)
{
    g_autoptr(GArray) table = hl_table_of_functions(diff->readings[side]);
    for (guint i = 0; i < table->len; i++) {
        const HlTableRow *from = hl_at(table, HlTableRow, i);
        HlDiffRow *row = row_of(diff, side, from->function, row_ids);
        row->self[side] = from->self * scale;
        row->total[side] = from->total * scale;
    }
    g_autoptr(HlCallTable) calls = diff->has_calls ? hl_call_table_new(diff->readings[side]) : NULL;
    for (guint i = 0; calls && i < calls->rows->len; i++) {
        const HlCallRow *from = hl_at(calls->rows, HlCallRow, i);
        row_of(diff, side, from->row.function, row_ids)->calls[side] = from->calls;
        diff->calls[side] += from->calls;
    }
}

/* The number of samples in a function is taken as a Poisson count. */
static gboolean is_noise(const double *values, const double *weights)
{
    double variance = values[HL_OLD] * weights[HL_OLD] + values[HL_NEW] * weights[HL_NEW];
    return fabs(values[HL_NEW] - values[HL_OLD]) < NOISE_LIMIT * sqrt(variance);
}

static int compare_rows(gconstpointer a, gconstpointer b)
{
    const HlDiffRow *left = a;
    const HlDiffRow *right = b;
    return HL_COMPARE(fabs(right->self[HL_NEW] - right->self[HL_OLD]),
                      fabs(left->self[HL_NEW] - left->self[HL_OLD]));
}

void hl_diff_sort_rows(GArray *rows)
{
    g_array_sort(rows, compare_rows);
}

HlDiff *hl_diff_new(const HlReading *old, const HlReading *new, const double *totals, GError **error)
{
    if (!hl_metrics_are_alike(old->metric, new->metric)) {
        hl_fail(error, HL_ERROR_FAILED,
                "the old profile counts %s (%s) and the new one %s (%s)\n"
                "name two profiles of the same kind, or choose a --metric that both have",
                old->metric->name, hl_value_unit_name(old->metric->unit), new->metric->name,
                hl_value_unit_name(new->metric->unit));
        return NULL;
    }
    HlDiff *diff = g_new(HlDiff, 1);
    *diff = (HlDiff){
        {old, new}, .has_calls = old->profile->trace && new->profile->trace, .rows = hl_array_new(HlDiffRow)};
    for (HlSide side = 0; side < HL_SIDES; side++) {
        guint count = diff->readings[side]->profile->functions->len + 1;
        diff->partners[side] = memset(g_new(guint32, count), 0xff, count * sizeof(guint32));
    }
    for (guint i = 0; i < G_N_ELEMENTS(passes); i++)
        pair(diff, passes[i]);
    g_auto(HlIdMap) row_ids = {0};
    double weights[HL_SIDES];
    for (HlSide side = 0; side < HL_SIDES; side++) {
        const HlReading *reading = diff->readings[side];
        double scale = totals && reading->total > 0 ? totals[side] / reading->total : 1;
        diff->total[side] = reading->total * scale;
        weights[side] = hl_reading_sample_weight(reading) * scale;
        add_side(diff, side, scale, &row_ids);
    }
    diff->is_noise = is_noise(diff->total, weights);
    for (guint i = 0; i < diff->rows->len; i++)
        hl_at(diff->rows, HlDiffRow, i)->is_noise = is_noise(hl_at(diff->rows, HlDiffRow, i)->self, weights);
    hl_diff_sort_rows(diff->rows);
    return diff;
}

void hl_diff_free(HlDiff *diff)
{
    g_array_unref(diff->rows);
    g_free(diff->partners[HL_OLD]);
    g_free(diff->partners[HL_NEW]);
    g_free(diff);
}
