/* Gathers the aliases of the bodies in which a function was sampled. */
#include "profile/same_code.h"

#include "module/name_parts.h"

#define MAX_WARNINGS 3
#define NOTABLE_SHARE 0.05

struct HlSameCode {
    const HlProfile *profile;
    GHashTable *others; /* a GPtrArray of HlFunction, by the id of each function that was asked about */
    /* For each physical function, a list of its locations. Made on first use. */
    HlIdMap first_location;
    guint32 *next_location;
};

HlSameCode *hl_same_code_new(const HlProfile *profile)
{
    HlSameCode *same_code = g_new(HlSameCode, 1);
    *same_code =
        (HlSameCode){profile, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref)};
    return same_code;
}

void hl_same_code_free(HlSameCode *same_code)
{
    g_hash_table_unref(same_code->others);
    hl_id_map_clear(&same_code->first_location);
    g_free(same_code->next_location);
    g_free(same_code);
}

static guint32 physical_function(const HlProfile *profile, const HlLocation *location)
{
    return hl_profile_frame(profile, location, location->frame_count - 1)->function;
}

static void index_locations(HlSameCode *same_code)
{
    const HlProfile *profile = same_code->profile;
    guint32 *next = same_code->next_location = g_new(guint32, profile->locations->len);
    for (guint32 i = 0; i < profile->locations->len; i++) {
        const HlLocation *location = hl_at(profile->locations, HlLocation, i);
        next[i] = HL_NO_ID;
        if (location->module == HL_NO_ID)
            continue;
        guint32 first = hl_id_map_intern(&same_code->first_location, physical_function(profile, location), i);
        if (first != i) {
            next[i] = next[first];
            next[first] = i;
        }
    }
}

static int compare_names(gconstpointer a, gconstpointer b)
{
    return strcmp((*(const HlFunction *const *)a)->name, (*(const HlFunction *const *)b)->name);
}

static GPtrArray *find_others(const HlSameCode *same_code, guint32 function)
{
    const HlProfile *profile = same_code->profile;
    GPtrArray *others = g_ptr_array_new();
    g_autoptr(GHashTable) bodies = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint32 id = hl_id_map_get(&same_code->first_location, function); id != HL_NO_ID;
         id = same_code->next_location[id]) {
        const HlLocation *location = hl_at(profile->locations, HlLocation, id);
        HlModule *module = profile->modules->pdata[location->module];
        if (module->ops->may_be_merged && !module->ops->may_be_merged(module, location->address))
            continue;
        HlBody *body = module->ops->body_at(module, location->address);
        if (!body || !g_hash_table_add(bodies, body) || !hl_body_is_merged(body))
            continue;
        for (guint i = 0; i < body->aliases->len; i++) {
            HlFunction *alias = body->aliases->pdata[i];
            if (g_hash_table_add(names, (gpointer)alias->name))
                g_ptr_array_add(others, alias);
        }
    }
    g_ptr_array_sort(others, compare_names);
    return others;
}

const GPtrArray *hl_reading_same_code(const HlReading *reading, guint32 function)
{
    HlSameCode *same_code = reading->same_code;
    if (!same_code->next_location)
        index_locations(same_code);
    GPtrArray *others = g_hash_table_lookup(same_code->others, GUINT_TO_POINTER(function));
    if (!others) {
        others = find_others(same_code, function);
        g_hash_table_insert(same_code->others, GUINT_TO_POINTER(function), others);
    }
    return others;
}

char *hl_reading_same_code_text(const HlReading *reading, guint32 function)
{
    const GPtrArray *others = hl_reading_same_code(reading, function);
    if (others->len == 0)
        return NULL;
    g_autofree char *names = hl_names_in_brief(others);
    return g_strconcat("same code as ", names, NULL);
}

guint hl_reading_same_code_score(const HlReading *reading, guint32 function, const HlPattern *pattern)
{
    const GPtrArray *others = hl_reading_same_code(reading, function);
    guint best = 0;
    for (guint i = 0; i < others->len; i++) {
        guint score = hl_pattern_score(pattern, others->pdata[i]);
        best = MAX(best, score);
    }
    return best;
}

/* For each function, the value of the stacks in which it is a physical frame. A recursive function counts
 * once for each frame, which is exact enough to decide on a warning, and takes one pass. */
static double *rough_totals(const HlReading *reading)
{
    const HlProfile *profile = reading->profile;
    g_autofree double *below = g_new0(double, profile->stacks->len);
    for (guint i = 0; i < reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        below[leaf->stack] += leaf->value;
    }
    double *totals = g_new0(double, profile->functions->len);
    for (guint32 stack = profile->stacks->len; stack-- > 0;) {
        guint32 parent = hl_at(profile->stacks, HlStackNode, stack)->parent;
        totals[physical_function(profile, hl_profile_stack_location(profile, stack))] += below[stack];
        if (parent != HL_NO_ID)
            below[parent] += below[stack];
    }
    return totals;
}

static const char *how_to_keep_apart(const HlFunction *function)
{
    return function->language == HL_LANGUAGE_RUST
               ? "build with -Z merge-functions=disabled (on stable Rust, set RUSTC_BOOTSTRAP=1)"
               : "link with -Wl,--icf=none and, with GCC, compile with -fno-ipa-icf";
}

void hl_reading_warn_of_same_code(const HlReading *reading, HlSink *sink)
{
    const HlProfile *profile = reading->profile;
    g_autofree double *totals = rough_totals(reading);
    for (guint32 id = 0, count = 0; id < reading->names->len && count < MAX_WARNINGS; id++) {
        if (totals[id] <= NOTABLE_SHARE * reading->total || !hl_profile_is_own(profile, id))
            continue;
        g_autofree char *text = hl_reading_same_code_text(reading, id);
        if (!text)
            continue;
        hl_warn(sink, "merged-functions",
                "%s has the %s: they were merged, so its figures include all of them\n"
                "its callers' lines show which one was called; to keep them apart, %s",
                hl_reading_name(reading, id), text, how_to_keep_apart(hl_profile_function(profile, id)));
        count++;
    }
}
