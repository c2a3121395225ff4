/* Why a build's time changed: which functions differ, which of those matter, and whether none does. */
#include "base/files.h"
#include "bench/changes.h"
#include "bench/methods.h"
#include "bench/private.h"
#include "module/origin.h"
#include "profile/table.h"

#include <math.h>

/* Alignment and conflicts in caches rarely explain more than this factor. */
#define MOST_BY_LAYOUT 2

static void clear_pair(gpointer data)
{
    for (HlSide side = 0; side < HL_SIDES; side++)
        g_free(((HlFilePair *)data)->paths[side]);
}

/* The path without the version that a library's name may end in: lib/libx for lib/libx.so.1. */
static char *unversioned_path(const char *path)
{
    const char *suffix = strstr(hl_path_base(path), ".so");
    return suffix ? g_strndup(path, (gsize)(suffix - path)) : g_strdup(path);
}

/* How many of their last parts two paths have in common, whatever the versions. */
static guint count_common_parts(const char *left_path, const char *right_path)
{
    g_autofree char *left = unversioned_path(left_path);
    g_autofree char *right = unversioned_path(right_path);
    gsize left_end = strlen(left);
    gsize right_end = strlen(right);
    guint parts = 0;
    while (left_end > 0 && right_end > 0 && left[left_end - 1] == right[right_end - 1]) {
        left_end--;
        right_end--;
        parts += left[left_end] == '/';
    }
    return parts;
}

/* What the old build has mapped in place of the new one's file at `path`, or NULL. Another commit of a
 * project is built in a folder of another name, so there only the ends of the paths agree. */
static char *find_old_file(const HlBenchBuild *build, const char *path)
{
    char *counterpart = hl_baseline_counterpart(build->baseline, path);
    if (counterpart)
        return counterpart;
    const char *best = NULL;
    guint most_parts = 0;
    GHashTableIter files;
    g_hash_table_iter_init(&files, build->loads[HL_OLD]);
    for (gpointer asked, mapped; g_hash_table_iter_next(&files, &asked, &mapped);) {
        guint parts = count_common_parts(path, asked);
        if (parts > most_parts) {
            most_parts = parts;
            best = mapped;
        }
    }
    return g_strdup(best);
}

/* The libraries that differ, and the executable unless only they do. */
static void add_pairs_of_build(GArray *pairs, const HlBenchBuild *build)
{
    const HlBaseline *baseline = build->baseline;
    struct json_object *digests = hl_baseline_sources(baseline);
    guint earlier = pairs->len;
    GHashTableIter files;
    g_hash_table_iter_init(&files, build->loads[HL_NEW]);
    for (gpointer asked, mapped; g_hash_table_iter_next(&files, &asked, &mapped);) {
        g_autofree char *old = find_old_file(build, asked);
        if (old && !hl_is_same_file(mapped, build->program->path) && !hl_have_same_contents(old, mapped))
            hl_push(pairs, HlFilePair, {g_steal_pointer(&old), g_strdup(mapped)}, digests);
    }
    if (pairs->len == earlier || !hl_have_same_contents(baseline->program->path, build->program->path))
        hl_push(pairs, HlFilePair, {g_strdup(baseline->program->path), g_strdup(build->program->path)},
                digests);
}

/* Two commands are two builds if they are the user's files, and have the same arguments. */
static void add_pair_of_commands(GArray *pairs, const HlBench *bench)
{
    GArray *candidates = hl_at(bench->races, HlRace, 0)->candidates;
    if (bench->request->command_count != 2 || candidates->len != 2)
        return;
    const HlProgram *old = hl_at(candidates, HlCandidate, 0)->program;
    const HlProgram *new = hl_at(candidates, HlCandidate, 1)->program;
    if (!hl_is_system_module(old->path) && !hl_is_system_module(new->path) &&
        !hl_is_same_file(old->path, new->path) &&
        g_strv_equal((const char *const *)old->argv + 1, (const char *const *)new->argv + 1))
        hl_push(pairs, HlFilePair, {g_strdup(old->path), g_strdup(new->path)});
}

/* Gives whether all could be compared. Commands that were not named as builds need not be any. */
static gboolean compare_pairs(HlBench *bench, GArray *pairs)
{
    const HlBenchRequest *request = bench->request;
    gboolean are_builds = bench->builds->len > 0 || request->operands[request->command_count];
    gboolean are_compared = TRUE;
    for (guint i = 0; i < pairs->len; i++) {
        g_autoptr(GError) cause = NULL;
        are_compared &= hl_measurement_compare_code(bench->measurement, hl_at(pairs, HlFilePair, i),
                                                    bench->context, &cause);
        if (cause && are_builds)
            hl_warn(bench->context->sink, "code-not-compared", "cannot tell which functions changed: %s",
                    cause->message);
    }
    return are_compared;
}

static void compare_methods(HlBench *bench, const HlBenchBuild *build)
{
    g_autoptr(GError) cause = NULL;
    if (!hl_measurement_compare_methods(bench->measurement, build->baseline->program, build->program,
                                        build->variant, bench->context, &cause))
        hl_warn(bench->context->sink, "code-not-compared", "cannot tell which methods changed: %s",
                cause->message);
}

/* Sets the changes' shares, and gives the lasting names of all the functions on the profile's stacks. */
static GHashTable *weigh_by_time(GArray *changes, const HlReading *reading)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < reading->profile->functions->len; i++)
        g_hash_table_add(names, hl_function_lasting_name(hl_profile_function(reading->profile, i)));
    g_autoptr(GArray) rows = hl_table_of_functions(reading);
    for (guint i = 0; i < rows->len; i++) {
        const HlTableRow *row = hl_at(rows, HlTableRow, i);
        g_autofree char *name =
            hl_function_lasting_name(hl_profile_function(reading->profile, row->function));
        for (guint j = 0; j < changes->len; j++) {
            HlCodeChange *change = hl_at(changes, HlCodeChange, j);
            if (strcmp(change->name, name) == 0)
                change->share = fmax(change->share, row->self / reading->total);
        }
    }
    return names;
}

static void weigh_by_counts(GArray *changes, const HlResult *result)
{
    for (guint i = 0; i < result->count_changes->len; i++) {
        const HlCountChange *counted = hl_at(result->count_changes, HlCountChange, i);
        for (guint j = 0; j < changes->len; j++) {
            HlCodeChange *change = hl_at(changes, HlCodeChange, j);
            if (strcmp(change->name, counted->name) == 0)
                change->share = fmax(change->share, counted->counts[HL_NEW] / result->instructions);
        }
    }
}

static gboolean is_all_unchanged(const HlBench *bench, GArray *pairs, GHashTable *names)
{
    GArray *changes = bench->measurement->changes;
    for (guint i = 0; i < changes->len; i++)
        if (g_hash_table_contains(names, hl_at(changes, HlCodeChange, i)->name))
            return FALSE;
    for (guint i = 0; i < pairs->len; i++)
        if (!hl_functions_are_unchanged(hl_at(pairs, HlFilePair, i), names, bench->context))
            return FALSE;
    return TRUE;
}

/* Looks at the candidate whose time has changed most surely, with a short profile. */
static void weigh_changes(HlBench *bench, GArray *pairs, gboolean are_compared)
{
    HlMeasurement *measurement = bench->measurement;
    const HlCandidate *sides[HL_SIDES];
    if (!hl_bench_choose_pair(bench, sides))
        return;
    const HlComparison *comparison = hl_measurement_comparison_of(measurement, sides[HL_NEW]->result);
    if (comparison->verdict != HL_FASTER && comparison->verdict != HL_SLOWER)
        return;
    if (measurement->clock == HL_CLOCK_INSTRUCTIONS) {
        weigh_by_counts(measurement->changes, sides[HL_NEW]->result);
        return;
    }
    gboolean may_be_layout = are_compared && fabs(log(comparison->ratio.value)) < log(MOST_BY_LAYOUT);
    g_auto(HlCandidateProfile) profile = {0};
    g_autoptr(GError) ignored = NULL;
    if ((measurement->changes->len < 2 && !may_be_layout) ||
        !hl_candidate_profile(sides[HL_NEW], bench->interrupts, bench->context, &profile, &ignored) ||
        profile.reading->total == 0)
        return;
    g_autoptr(GHashTable) names = weigh_by_time(measurement->changes, profile.reading);
    if (may_be_layout && is_all_unchanged(bench, pairs, names))
        measurement->moved_by_layout = sides[HL_NEW]->result;
}

void hl_bench_find_causes(HlBench *bench)
{
    g_autoptr(GArray) pairs = hl_array_new(HlFilePair);
    g_array_set_clear_func(pairs, clear_pair);
    for (guint i = 0; i < bench->builds->len; i++) {
        const HlBenchBuild *build = hl_at(bench->builds, HlBenchBuild, i);
        if (!hl_build_is_raced(build) || build->end_race == build->first_race)
            continue;
        if (build->program->assembly)
            compare_methods(bench, build);
        else
            add_pairs_of_build(pairs, build);
    }
    add_pair_of_commands(pairs, bench);
    /* The same IL need not become the same machine code. */
    gboolean are_compared = compare_pairs(bench, pairs) && !bench->measurement->has_il_changes;
    if (!bench->measurement->changes)
        return;
    weigh_changes(bench, pairs, are_compared);
    hl_changes_sort(bench->measurement->changes);
}
