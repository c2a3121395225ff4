/* What is found out after the races, in runs of its own. */
#include "bench/private.h"
#include "bench/warnings.h"

#include <math.h>

static gboolean count_allocations(HlBench *bench, GError **error)
{
    for (guint i = 0; i < bench->races->len; i++) {
        GArray *candidates = hl_at(bench->races, HlRace, i)->candidates;
        for (guint j = 0; j < candidates->len; j++) {
            const HlCandidate *candidate = hl_at(candidates, HlCandidate, j);
            if (candidate->result->timings->len &&
                !hl_candidate_count_allocations(candidate, bench->interrupts, bench->context, error))
                return FALSE;
        }
    }
    return TRUE;
}

static void warn_of_no_work(const HlBench *bench, const HlBenchBuild *build, GArray *candidates)
{
    for (guint i = build->races_variants ? 0 : candidates->len - 1; i < candidates->len; i++) {
        HlCandidate *candidate = hl_at(candidates, HlCandidate, i);
        const char *variant = build->races_variants ? candidate->result->variant : build->variant;
        hl_warn_of_no_work(bench->measurement, candidate, build->words, variant, bench->context);
    }
}

static void examine_builds(HlBench *bench)
{
    for (guint i = 0; i < bench->builds->len; i++) {
        const HlBenchBuild *build = hl_at(bench->builds, HlBenchBuild, i);
        for (guint race = build->first_race; race < build->end_race; race++)
            warn_of_no_work(bench, build, hl_at(bench->races, HlRace, race)->candidates);
    }
    if (bench->counter)
        hl_counter_compare_functions(bench->counter, bench->measurement);
    hl_bench_find_causes(bench);
}

gboolean hl_bench_choose_pair(const HlBench *bench, const HlCandidate **pair)
{
    double best = -INFINITY;
    pair[HL_NEW] = NULL;
    for (guint i = 0; i < bench->races->len; i++) {
        GArray *candidates = hl_at(bench->races, HlRace, i)->candidates;
        for (guint j = 1; j < candidates->len; j++) {
            const HlCandidate *candidate = hl_at(candidates, HlCandidate, j);
            const HlComparison *comparison =
                hl_measurement_comparison_of(bench->measurement, candidate->result);
            if (!comparison)
                continue;
            double change = MAX(log(comparison->ratio.low), -log(comparison->ratio.high));
            if (change >= best) {
                best = change;
                pair[HL_OLD] = hl_at(candidates, HlCandidate, 0);
                pair[HL_NEW] = candidate;
            }
        }
    }
    return pair[HL_NEW] != NULL;
}

static gboolean profile_pair(HlBench *bench, const HlCandidate **pair, HlProfileDiff *diff, GError **error)
{
    double totals[HL_SIDES];
    for (HlSide side = 0; side < HL_SIDES; side++) {
        if (!hl_candidate_profile(pair[side], bench->interrupts, bench->context, &diff->profiles[side],
                                  error))
            return FALSE;
        totals[side] = isnan(pair[side]->result->cpu) ? pair[side]->result->wall : pair[side]->result->cpu;
    }
    diff->name = pair[HL_NEW]->result->name;
    diff->diff = hl_diff_new(diff->profiles[HL_OLD].reading, diff->profiles[HL_NEW].reading, totals, error);
    if (diff->diff)
        hl_diff_find_gone(diff->diff);
    return diff->diff != NULL;
}

gboolean hl_bench_diff_profiles(HlBench *bench, HlProfileDiff *diff)
{
    const HlCandidate *pair[HL_SIDES];
    if (!hl_bench_choose_pair(bench, pair)) {
        hl_warn(bench->context->sink, "no-baseline",
                "--profile-diff needs two builds or commands that can both be run");
        return FALSE;
    }
    g_autoptr(GError) cause = NULL;
    gboolean is_made = profile_pair(bench, pair, diff, &cause);
    hl_bench_note_failure(bench, &cause, "--profile-diff");
    return is_made;
}

void hl_profile_diff_clear(HlProfileDiff *diff)
{
    g_clear_pointer(&diff->diff, hl_diff_free);
    for (HlSide side = 0; side < HL_SIDES; side++)
        hl_candidate_profile_clear(&diff->profiles[side]);
}

void hl_bench_note_failure(HlBench *bench, GError **cause, const char *step)
{
    bench->measurement->is_interrupted = hl_is_interrupted(bench->interrupts);
    if (*cause && !bench->measurement->is_interrupted) {
        hl_warn(bench->context->sink, "step-failed", "%s failed: %s", step, (*cause)->message);
        bench->has_failed = TRUE;
    }
    g_clear_error(cause);
}

void hl_bench_examine(HlBench *bench)
{
    for (guint i = 0; i < bench->races->len; i++) {
        GArray *candidates = hl_at(bench->races, HlRace, i)->candidates;
        for (guint j = 0; j < candidates->len; j++) {
            const HlCandidate *candidate = hl_at(candidates, HlCandidate, j);
            hl_warn_of_survivor(candidate, bench->context->sink);
            if (bench->counter)
                hl_warn_of_spread(candidate->result, bench->context->sink);
        }
    }
    g_autoptr(GError) cause = NULL;
    if (!bench->measurement->is_interrupted && bench->request->counts_allocations)
        count_allocations(bench, &cause);
    hl_bench_note_failure(bench, &cause, "--heap");
    if (!bench->measurement->is_interrupted)
        examine_builds(bench);
    bench->measurement->is_interrupted = hl_is_interrupted(bench->interrupts);
}
