/* The rules that make findings of a heap profile's sites. docs/heap.md gives their thresholds. */
#include "profile/findings.h"

#include "base/units.h"

#include <stdlib.h>

#define MAX_FINDINGS 6
#define MAX_OF_A_KIND 3
#define MANY 1000
#define LARGE 65536
#define NOTABLE_SHARE 0.05

/* However small, a leak is a fault. */
#define LEAST_WEIGHT_OF_LEAK 0.25

#define BYTES(value) hl_format_bytes((double)(value)).text
#define COUNT(value) hl_format_count((double)(value)).text

typedef struct {
    const char *kind;
    /* Gives what was seen, or NULL. */
    char *(*look)(const HlSites *sites, const HlSite *site, double *weight);
    const char *rust_fix;
    const char *cxx_fix;
    const char *fix;
} Rule;

static double share(const HlSites *sites, double part, HlHeapMetric of)
{
    return part / MAX(1, sites->total.figures[of]);
}

static char *look_for_chain(const HlSites *sites, const HlSite *site, double *weight)
{
    double growths = (double)site->shape.growths;
    double outgrown = (double)site->shape.outgrown;
    *weight = MAX(growths >= MANY ? share(sites, growths, HL_HEAP_ALLOCATIONS) : 0,
                  outgrown >= 16 * LARGE ? share(sites, outgrown, HL_HEAP_BYTES) : 0);
    if (*weight < NOTABLE_SHARE || growths < MAX(4, site->figures[HL_HEAP_ALLOCATIONS] / 3))
        return NULL;
    return g_strdup_printf("blocks grew %s times here, up to %s, and outgrew %s on the way", COUNT(growths),
                           BYTES(site->shape.largest), BYTES(outgrown));
}

static char *look_for_unused(const HlSites *sites, const HlSite *site, double *weight)
{
    double unused = site->figures[HL_HEAP_UNUSED];
    *weight = share(sites, unused, HL_HEAP_PEAK);
    if (!hl_sites_know(sites, HL_HEAP_UNUSED) || unused < LARGE || *weight < NOTABLE_SHARE ||
        unused < site->figures[HL_HEAP_PEAK] / 10)
        return NULL;
    return g_strdup_printf("%s of the %s that this line held at the peak was never written (%s)",
                           BYTES(unused), BYTES(site->figures[HL_HEAP_PEAK]),
                           hl_format_share(unused, site->figures[HL_HEAP_PEAK]).text);
}

static char *look_for_short_lives(const HlSites *sites, const HlSite *site, double *weight)
{
    double count = site->figures[HL_HEAP_SHORT_LIVED];
    *weight = share(sites, count, HL_HEAP_ALLOCATIONS);
    if (count < MANY || *weight < NOTABLE_SHARE || count < site->figures[HL_HEAP_ALLOCATIONS] / 2)
        return NULL;
    return g_strdup_printf("%s blocks of up to %s were freed almost at once: %s of all allocations",
                           COUNT(count), BYTES(site->shape.largest), hl_format_share(*weight, 1).text);
}

static char *look_for_leak(const HlSites *sites, const HlSite *site, double *weight)
{
    double leaked = site->figures[HL_HEAP_LEAKED];
    double part = MIN(1, share(sites, leaked, HL_HEAP_PEAK));
    *weight = LEAST_WEIGHT_OF_LEAK + (1 - LEAST_WEIGHT_OF_LEAK) * part;
    /* A trifle in code without lines is nothing that the user could act on. */
    if (!site->place.line && part < NOTABLE_SHARE)
        return NULL;
    if (leaked > 0 && !(sites->heap->flags & HL_HEAP_WAS_STOPPED))
        return g_strdup_printf("%s from this line was never freed", BYTES(leaked));
    if (leaked > 0 && site->kept_growing)
        return g_strdup_printf("what this line holds kept growing, to %s when the run stopped",
                               BYTES(leaked));
    return NULL;
}

static const Rule rules[] = {
    {"realloc-chain", look_for_chain,
     "reserve the final size up front: with_capacity(n) in place of new(), or reserve(n)",
     "reserve the final size up front: call reserve(n) before filling it",
     "allocate the final size up front, or at least double the size each time"},
    {"unused-capacity", look_for_unused,
     "ask for the exact size with with_capacity(n), or call shrink_to_fit() when it is complete",
     "ask for the exact size with reserve(n), or call shrink_to_fit() when it is complete",
     "allocate only what is needed, or realloc down to that when it is complete"},
    {"short-lived", look_for_short_lives, "make one buffer outside the loop, and clear() it for each use",
     "make one object outside the loop, and clear() it for each use; or keep it on the stack",
     "allocate one buffer outside the loop and reuse it, or keep it on the stack"},
    {"leak", look_for_leak,
     "look for a cycle of Rc or Arc (make one link Weak), mem::forget, or a collection that only grows",
     "own it with std::unique_ptr; in a cycle of shared_ptr, make one link a weak_ptr",
     "free it when it is no longer needed"},
};

static int compare_findings(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const HlFinding *)b)->weight, ((const HlFinding *)a)->weight);
}

static void clear_finding(gpointer finding)
{
    g_free(((HlFinding *)finding)->text);
}

static void keep_weightiest(GArray *findings, guint first, guint count)
{
    if (findings->len == first)
        return;
    qsort(hl_at(findings, HlFinding, first), findings->len - first, sizeof(HlFinding), compare_findings);
    g_array_set_size(findings, MIN(findings->len, first + count));
}

static void apply_rule(const Rule *rule, const HlSites *sites, GArray *findings)
{
    guint first = findings->len;
    for (guint i = 0; i < sites->sites->len; i++) {
        const HlSite *site = hl_at(sites->sites, HlSite, i);
        double weight;
        g_autofree char *seen = rule->look(sites, site, &weight);
        HlLanguage language = hl_profile_function(sites->reading->profile, site->place.function)->language;
        const char *fix = language == HL_LANGUAGE_RUST  ? rule->rust_fix
                          : language == HL_LANGUAGE_CXX ? rule->cxx_fix
                                                        : rule->fix;
        if (seen)
            hl_push(findings, HlFinding, rule->kind, site->place, g_strjoin("\n", seen, fix, NULL), weight);
    }
    keep_weightiest(findings, first, MAX_OF_A_KIND);
}

GArray *hl_findings(const HlReading *reading, const HlSites *sites)
{
    GArray *findings = hl_array_new(HlFinding);
    g_array_set_clear_func(findings, clear_finding);
    for (guint i = 0; sites && i < G_N_ELEMENTS(rules); i++)
        apply_rule(&rules[i], sites, findings);
    if (reading->metric->resource == HL_RESOURCE_CPU_TIME)
        hl_find_allocator_time(reading, findings);
    hl_find_waits(reading, findings);
    keep_weightiest(findings, 0, MAX_FINDINGS);
    return findings;
}
