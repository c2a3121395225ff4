/* Sums leaves by location, and finds functions and their copies in a Reading. */
#include "profile/costs.h"

#include "profile/same_code.h"
#include "profile/table.h"

/* Copies are notable until they hold this share of the function, but no more than so many. */
#define ENOUGH_SHARE 0.9
#define MOST_COPIES 3

typedef struct {
    guint64 address;
    HlCost cost;
    guint32 location;
} Entry;

struct HlCosts {
    const HlReading *reading;
    GHashTable *by_module; /* a GArray of Entry, by address */
};

/* Merged recordings of one build each bring a module of their own; its code is the same. */
static guint hash_build(gconstpointer module)
{
    return g_str_hash(((const HlModule *)module)->path);
}

static gboolean is_same_build(gconstpointer a, gconstpointer b)
{
    const HlModule *left = a;
    const HlModule *right = b;
    return a == b || (left->build_id && g_strcmp0(left->build_id, right->build_id) == 0 &&
                      strcmp(left->path, right->path) == 0);
}

HlCosts *hl_costs_new(const HlReading *reading)
{
    const HlProfile *profile = reading->profile;
    g_autofree HlCost *sums = g_new0(HlCost, profile->locations->len);
    g_autofree guint *last_leaf = g_new0(guint, profile->locations->len);
    /* A trace does not know where in a function its time went. */
    for (guint i = 0; !profile->trace && i < reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        for (guint32 at = leaf->stack; at != HL_NO_ID; at = hl_at(profile->stacks, HlStackNode, at)->parent) {
            guint32 location = hl_at(profile->stacks, HlStackNode, at)->location;
            if (last_leaf[location] != i + 1)
                *(at == leaf->stack ? &sums[location].self : &sums[location].callees) += leaf->value;
            last_leaf[location] = i + 1;
        }
    }
    HlCosts *costs = g_new(HlCosts, 1);
    *costs = (HlCosts){reading,
                       g_hash_table_new_full(hash_build, is_same_build, NULL, (GDestroyNotify)g_array_unref)};
    for (guint32 i = 0; i < profile->locations->len; i++) {
        const HlLocation *location = hl_at(profile->locations, HlLocation, i);
        if (!last_leaf[i] || location->module == HL_NO_ID)
            continue;
        HlModule *module = profile->modules->pdata[location->module];
        GArray *entries = g_hash_table_lookup(costs->by_module, module);
        if (!entries)
            g_hash_table_insert(costs->by_module, module, entries = hl_array_new(Entry));
        hl_push(entries, Entry, location->address, sums[i], i);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, costs->by_module);
    for (gpointer entries; g_hash_table_iter_next(&each, NULL, &entries);)
        g_array_sort(entries, hl_compare_keys);
    return costs;
}

void hl_costs_free(HlCosts *costs)
{
    g_hash_table_unref(costs->by_module);
    g_free(costs);
}

static void add_cost(HlCost *sum, HlCost cost)
{
    sum->self += cost.self;
    sum->callees += cost.callees;
}

HlCost hl_costs_in(const HlCosts *costs, const HlModule *module, HlRange range)
{
    HlCost sum = {0};
    GArray *entries = g_hash_table_lookup(costs->by_module, module);
    for (guint i = entries ? hl_array_rank(entries, range.end - 1) : 0;
         i-- > 0 && hl_at(entries, Entry, i)->address >= range.start;)
        add_cost(&sum, hl_at(entries, Entry, i)->cost);
    return sum;
}

double hl_costs_below(const HlCosts *costs, const HlModule *module, GArray *ranges)
{
    const HlProfile *profile = costs->reading->profile;
    GArray *entries = g_hash_table_lookup(costs->by_module, module);
    g_autofree guint8 *is_inside = g_new0(guint8, profile->locations->len);
    for (guint i = 0; entries && i < ranges->len; i++) {
        HlRange range = *hl_at(ranges, HlRange, i);
        for (guint j = hl_array_rank(entries, range.end - 1);
             j-- > 0 && hl_at(entries, Entry, j)->address >= range.start;)
            is_inside[hl_at(entries, Entry, j)->location] = TRUE;
    }
    g_autofree guint8 *passes_through = g_new(guint8, profile->stacks->len);
    for (guint i = 0; i < profile->stacks->len; i++) {
        const HlStackNode *node = hl_at(profile->stacks, HlStackNode, i);
        passes_through[i] =
            is_inside[node->location] || (node->parent != HL_NO_ID && passes_through[node->parent]);
    }
    double sum = 0;
    for (guint i = 0; i < costs->reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(costs->reading->leaves, HlLeaf, i);
        if (leaf->stack != HL_NO_ID && passes_through[leaf->stack] &&
            !is_inside[hl_at(profile->stacks, HlStackNode, leaf->stack)->location])
            sum += leaf->value;
    }
    return sum;
}

/* The outermost frame of a location that is `function` or counts as it, as steps from the innermost. */
static guint32 depth_of(const HlReading *reading, const HlLocation *location, guint32 function)
{
    guint32 depth = location->frame_count;
    while (--depth != HL_NO_ID) {
        guint32 found = hl_profile_frame(reading->profile, location, depth)->function;
        if (found == function || reading->counts_as[found] == function)
            break;
    }
    return depth;
}

static void add_to_copy(GArray *copies, HlIdMap *indexes, HlCopy copy, HlCost cost)
{
    guint32 index = hl_id_map_intern(
        indexes, hl_id_pair(copy.scope, 0) ^ hl_at(copy.body->ranges, HlRange, 0)->start, copies->len);
    if (index == copies->len)
        hl_push(copies, HlCostedCopy, copy);
    add_cost(&hl_at(copies, HlCostedCopy, index)->cost, cost);
}

static int compare_copies(gconstpointer a, gconstpointer b)
{
    const HlCostedCopy *left = a;
    const HlCostedCopy *right = b;
    int order = HL_COMPARE(right->cost.self, left->cost.self);
    order = order ? order : HL_COMPARE(right->cost.callees, left->cost.callees);
    return order ? order : hl_compare_keys(left->copy.body->ranges->data, right->copy.body->ranges->data);
}

GArray *hl_costs_copies(const HlCosts *costs, guint32 function)
{
    const HlProfile *profile = costs->reading->profile;
    GArray *copies = hl_array_new(HlCostedCopy);
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    GHashTableIter each;
    g_hash_table_iter_init(&each, costs->by_module);
    for (GArray *entries; g_hash_table_iter_next(&each, NULL, (gpointer *)&entries);) {
        g_auto(HlIdMap) indexes = {0};
        for (guint i = 0; i < entries->len; i++) {
            const Entry *entry = hl_at(entries, Entry, i);
            const HlLocation *location = hl_at(profile->locations, HlLocation, entry->location);
            guint32 depth = depth_of(costs->reading, location, function);
            HlBody *body = depth != HL_NO_ID ? hl_module_frames(profile->modules->pdata[location->module],
                                                                entry->address, frames)
                                             : NULL;
            /* A heap profile lacks the innermost frames, if they are the allocator's. */
            depth += body && frames->len > location->frame_count ? frames->len - location->frame_count : 0;
            if (body && depth < frames->len)
                add_to_copy(copies, &indexes, (HlCopy){body, hl_at(frames, HlFrame, depth)->scope},
                            entry->cost);
        }
    }
    g_array_sort(copies, compare_copies);
    return copies;
}

/* Scores the functions that have a sampled line at or after the pattern's, by how late they start. */
static void score_by_line(const HlReading *reading, const HlPattern *pattern, guint64 *scores)
{
    g_autoptr(GArray) lines = hl_table_of_lines(reading);
    for (guint i = 0; i < lines->len; i++) {
        const HlTableRow *row = hl_at(lines, HlTableRow, i);
        const HlFunction *function = hl_profile_function(reading->profile, row->function);
        if (function->line <= pattern->line && row->line >= pattern->line &&
            hl_pattern_has_file(pattern, row->file))
            scores[row->function] = (guint64)function->line + 1;
    }
}

/* Scores the functions whose code is at the pattern's address, the inner ones higher. */
static void score_by_address(const HlReading *reading, const HlPattern *pattern, GArray *rows,
                             guint64 *scores)
{
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    for (guint i = 0; i < rows->len; i++) {
        guint32 function = hl_at(rows, HlTableRow, i)->function;
        HlModule *module = hl_profile_function_module(reading->profile, function);
        if (!module || !hl_module_frames(module, pattern->address, frames))
            continue;
        for (guint depth = 0; depth < frames->len; depth++)
            if (hl_function_equal(hl_at(frames, HlFrame, depth)->function,
                                  hl_profile_function(reading->profile, function)))
                scores[function] = frames->len - depth;
    }
}

GArray *hl_reading_find(const HlReading *reading, GArray *rows, const HlPattern *pattern, GError **error)
{
    g_autofree guint64 *scores = g_new0(guint64, reading->profile->functions->len);
    if (pattern->kind == HL_PATTERN_LINE)
        score_by_line(reading, pattern, scores);
    else if (pattern->kind == HL_PATTERN_ADDRESS)
        score_by_address(reading, pattern, rows, scores);
    g_autoptr(GArray) found = hl_array_new(guint32);
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    guint64 best = 1;
    for (guint i = 0; i < rows->len; i++) {
        guint32 id = hl_at(rows, HlTableRow, i)->function;
        const HlFunction *function = hl_profile_function(reading->profile, id);
        guint64 score = scores[id] + hl_pattern_score(pattern, function);
        g_ptr_array_add(functions, (gpointer)function);
        if (score > best)
            g_array_set_size(found, 0);
        if (score >= best)
            g_array_append_val(found, id);
        best = MAX(best, score);
    }
    /* A function that was merged into another has its samples in that one's row. */
    for (guint i = 0; i < rows->len && found->len == 0; i++) {
        guint32 id = hl_at(rows, HlTableRow, i)->function;
        if (hl_reading_same_code_score(reading, id, pattern) >= HL_SCORE_EXACT)
            g_array_append_val(found, id);
    }
    if (found->len > 0)
        return g_steal_pointer(&found);
    hl_pattern_fail(pattern, functions, "this profile", error);
    return NULL;
}

GArray *hl_costs_hottest(const HlCosts *costs, gboolean wants_all, GError **error)
{
    g_autoptr(GArray) rows = hl_table_of_functions(costs->reading);
    GArray *ids = hl_array_new(guint32);
    for (guint i = 0; i < rows->len && (ids->len == 0 || wants_all); i++) {
        const HlTableRow *row = hl_at(rows, HlTableRow, i);
        g_autoptr(GArray) copies = row->file ? NULL : hl_costs_copies(costs, row->function);
        if (row->file || copies->len > 0)
            g_array_append_vals(ids, &row->function, 1);
    }
    if (ids->len > 0)
        return ids;
    g_array_unref(ids);
    hl_fail(error, HL_ERROR_FAILED, "there is nothing to annotate: the profile has no %s",
            rows->len ? "code or source" : "samples");
    return NULL;
}

guint hl_notable_copy_count(GArray *copies)
{
    double left = 0;
    for (guint i = 0; i < copies->len; i++)
        left += hl_at(copies, HlCostedCopy, i)->cost.self;
    double enough = (1 - ENOUGH_SHARE) * left;
    guint count = 0;
    do
        left -= hl_at(copies, HlCostedCopy, count++)->cost.self;
    while (count < MIN(copies->len, MOST_COPIES) && left > enough);
    return count;
}
