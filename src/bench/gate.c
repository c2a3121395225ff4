/* The gate of --fail-slower and --fail-allocations.
 *
 * Its rule: it passes only if every benchmark of the baseline was really compared, old code against new. The
 * steps before it note each way in which that failed as a blind spot. */
#include "base/units.h"
#include "bench/private.h"

#include <math.h>

#define UNLESS_ALLOWED "; pass --allow-missing to accept that"

gboolean hl_bench_has_gate(const HlBench *bench)
{
    return bench->request->plan.limit > 0 || bench->request->allocation_limit > 0;
}

void hl_bench_note_blind_spot(HlBench *bench, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    hl_warn(bench->context->sink, kind, "%s", text);
    if (bench->measurement->gate)
        g_ptr_array_add(bench->measurement->gate->blind_spots, g_strndup(text, strcspn(text, "\n")));
}

static void check_clock(HlBench *bench, const HlComparison *comparison)
{
    HlGate *gate = bench->measurement->gate;
    double limit = bench->request->plan.limit;
    const char *title = comparison->candidate->title;
    double percent = 100 * (comparison->ratio.value - 1);
    gboolean counts = bench->measurement->clock == HL_CLOCK_INSTRUCTIONS;
    if (comparison->verdict == HL_SLOWER && comparison->ratio.value > limit)
        g_ptr_array_add(
            gate->regressions,
            g_strdup_printf(
                counts ? "Too slow: %s runs %.2f%% more instructions, which is more than --fail-slower %g"
                       : "Too slow: %s takes %.1f%% longer, which is more than --fail-slower %g",
                title, percent, 100 * (limit - 1)));
    else if (!isfinite(comparison->ratio.high))
        g_ptr_array_add(gate->blind_spots,
                        g_strdup_printf("%s had too few runs for any verdict; it needs --runs %u or more",
                                        title, comparison->runs_needed));
    else if (comparison->verdict == HL_UNCLEAR && comparison->ratio.value > limit)
        hl_warn(bench->context->sink, "gate-unclear",
                "%s may be %.1f%% slower, but the verdict is unclear, so the gate does not fail\n"
                "%s",
                title, percent,
                counts ? "make its count the same in every run, for example with fixed random seeds"
                       : "give it more --time, or use --clock instructions");
}

/* Of C#, whose runtimes count bytes and not objects. */
static void check_allocated_bytes(HlBench *bench, const HlResult *old, const HlResult *new)
{
    double limit = bench->request->allocation_limit;
    if (new->allocated > old->allocated * limit *(1 + DBL_EPSILON))
        g_ptr_array_add(bench->measurement->gate->regressions,
                        g_strdup_printf("Too many allocations: %s now allocates %s instead of %s; "
                                        "--fail-allocations allows %g%% more",
                                        new->title, hl_format_bytes(new->allocated).text,
                                        hl_format_bytes(old->allocated).text, 100 * (limit - 1)));
}

static void check_allocations(HlBench *bench, const HlComparison *comparison)
{
    HlGate *gate = bench->measurement->gate;
    double limit = bench->request->allocation_limit;
    const HlResult *old = comparison->baseline;
    const HlResult *new = comparison->candidate;
    gboolean has_bytes = !isnan(old->allocated) && !isnan(new->allocated);
    if (isnan(old->allocations) && isnan(new->allocations) && has_bytes)
        check_allocated_bytes(bench, old, new);
    else if (isnan(old->allocations) || isnan(new->allocations))
        g_ptr_array_add(
            gate->blind_spots,
            g_strdup_printf("the allocations of %s could not be counted in both builds", new->title));
    else if (new->allocations > old->allocations * limit *(1 + DBL_EPSILON))
        g_ptr_array_add(
            gate->regressions,
            g_strdup_printf(
                "Too many allocations: %s now makes %s instead of %s; --fail-allocations allows %g%% more",
                new->title, hl_format_count(new->allocations).text, hl_format_count(old->allocations).text,
                100 * (limit - 1)));
}

/* What --allow-missing excuses. Stored counts are as good as fresh ones, but stored times are not. */
static void check_presence(HlBench *bench)
{
    const HlMeasurement *measurement = bench->measurement;
    GPtrArray *blind_spots = measurement->gate->blind_spots;
    for (guint i = 0; i < measurement->missing->len; i++)
        g_ptr_array_add(blind_spots, g_strdup_printf("%s is missing from the new build" UNLESS_ALLOWED,
                                                     (const char *)measurement->missing->pdata[i]));
    if (measurement->comparisons->len == 0 && blind_spots->len == 0)
        g_ptr_array_add(blind_spots, g_strdup("there is no baseline" UNLESS_ALLOWED));
    gboolean judges_time = bench->request->plan.limit > 0 && measurement->clock != HL_CLOCK_INSTRUCTIONS;
    for (guint i = 0; judges_time && i < measurement->comparisons->len; i++) {
        const HlComparison *comparison = hl_at(measurement->comparisons, HlComparison, i);
        if (comparison->baseline->is_stored)
            g_ptr_array_add(blind_spots, g_strdup_printf("%s was compared only with stored times, and not "
                                                         "with a run of the old build" UNLESS_ALLOWED,
                                                         comparison->candidate->title));
    }
}

void hl_bench_check_gate(HlBench *bench)
{
    if (!bench->measurement->gate || bench->measurement->is_interrupted)
        return;
    GArray *comparisons = bench->measurement->comparisons;
    if (comparisons->len == 0)
        hl_warn(bench->context->sink, "no-baseline",
                "the gate has nothing to compare with\nname a baseline with --baseline or --against");
    if (!bench->request->allows_missing)
        check_presence(bench);
    for (guint i = 0; i < comparisons->len; i++) {
        if (bench->request->plan.limit > 0)
            check_clock(bench, hl_at(comparisons, HlComparison, i));
        if (bench->request->allocation_limit > 0)
            check_allocations(bench, hl_at(comparisons, HlComparison, i));
    }
}
