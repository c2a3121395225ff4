/* The rules that make findings of a heap profile's sites. docs/heap.md gives their thresholds. */
#include "profile/findings.h"

#include "base/units.h"
#include "profile/containers.h"

#include <stdlib.h>

#define MAX_FINDINGS 6
#define MAX_OF_A_KIND 3
#define MANY 1000
#define LARGE 65536
#define NOTABLE_SHARE 0.05

#define MANY_LIVE 10000
#define SMALL 256

/* However small, an unreachable block is a fault. It weighs more than any share, and so comes first. */
#define WEIGHT_OF_UNREACHABLE 1.0
#define LEAST_WEIGHT_OF_LEAK 0.25
#define MOST_WEIGHT_OF_REACHABLE 0.04

#define BYTES(value) hl_format_bytes((double)(value)).text
#define COUNT(value) hl_format_count((double)(value)).text

typedef struct {
    const char *kind;
    /* Gives what was seen, or NULL. */
    char *(*look)(const HlSites *sites, const HlSite *site, double *weight);
    const char *rust_fix;
    const char *cxx_fix;
    const char *fix;
    const char *cxx_fixes[HL_CONTAINERS]; /* where the usual one does not fit the container */
    gboolean is_fault; /* it has a cause of its own; what other rules find at one site has one cause */
    guint most;        /* findings; 0 for MAX_OF_A_KIND */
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
    return g_strdup_printf("a block was too small %s times and had to grow; the old blocks add up to %s, and "
                           "the largest new one is %s",
                           COUNT(growths), BYTES(outgrown), BYTES(site->shape.largest));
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

static char *look_for_small_blocks(const HlSites *sites, const HlSite *site, double *weight)
{
    double count = site->figures[HL_HEAP_ALLOCATIONS];
    double small = 0;
    for (guint i = 0; hl_heap_size_limits[i] <= SMALL; i++)
        small += (double)site->shape.sizes[i];
    double most = (double)hl_site_most_live(sites, site);
    /* Larger blocks, such as a hash table's buckets, make this too low. */
    double held = most / MAX(1, site->figures[HL_HEAP_BYTES]) * count;
    *weight = MIN(share(sites, most, HL_HEAP_PEAK), share(sites, count, HL_HEAP_ALLOCATIONS));
    if (held < MANY_LIVE || held < count / 10 || small < 0.9 * count || *weight < NOTABLE_SHARE ||
        site->figures[HL_HEAP_UNREACHABLE] > most / 2 ||
        hl_site_container(sites, site) == HL_CONTAINER_STRING)
        return NULL;
    g_autofree char *type = hl_site_type(sites, site);
    return g_strdup_printf("this line allocated %s small, long-lived blocks%s%s, and held up to %s in them",
                           COUNT(small), type ? " of " : "", type ? type : "", BYTES(most));
}

/* Blocks that are lost only because others are have no finding of their own. */
static char *look_for_unreachable(const HlSites *sites, const HlSite *site, double *weight)
{
    double lost = site->figures[HL_HEAP_UNREACHABLE];
    double indirect = site->figures[HL_HEAP_INDIRECT];
    gboolean has_other_cause =
        sites->total.figures[HL_HEAP_UNREACHABLE] > sites->total.figures[HL_HEAP_INDIRECT];
    *weight = WEIGHT_OF_UNREACHABLE + share(sites, lost, HL_HEAP_UNREACHABLE);
    if (!hl_sites_know(sites, HL_HEAP_UNREACHABLE) || lost == 0 || (lost == indirect && has_other_cause))
        return NULL;
    if (indirect == 0)
        return g_strdup_printf("%s from this line was never freed, and no pointer to it was left",
                               BYTES(lost));
    return g_strdup_printf("%s from this line was never freed, and is unreachable; %s of it is lost "
                           "indirectly, through other lost blocks",
                           BYTES(lost), BYTES(indirect));
}

/* A trifle in code without lines is nothing that the user could act on. */
static gboolean is_trifle(const HlSite *site, double part)
{
    return !site->place.line && part < NOTABLE_SHARE;
}

static char *look_for_reachable(const HlSites *sites, const HlSite *site, double *weight)
{
    double leaked = site->figures[HL_HEAP_LEAKED];
    double part = MIN(1, share(sites, leaked, HL_HEAP_PEAK));
    *weight = MOST_WEIGHT_OF_REACHABLE * part;
    if (leaked == 0 || site->figures[HL_HEAP_UNREACHABLE] > 0 || !hl_sites_know(sites, HL_HEAP_UNREACHABLE) ||
        sites->heap->flags & HL_HEAP_WAS_STOPPED || is_trifle(site, part))
        return NULL;
    return g_strdup_printf("%s from this line was never freed, but was still reachable at the exit",
                           BYTES(leaked));
}

/* For a heap that was not searched. */
static char *look_for_leak(const HlSites *sites, const HlSite *site, double *weight)
{
    gboolean was_stopped = (sites->heap->flags & HL_HEAP_WAS_STOPPED) != 0;
    double leaked = site->figures[HL_HEAP_LEAKED];
    double part = MIN(1, share(sites, leaked, HL_HEAP_PEAK));
    *weight = LEAST_WEIGHT_OF_LEAK + (1 - LEAST_WEIGHT_OF_LEAK) * part;
    if (leaked == 0 || is_trifle(site, part))
        return NULL;
    if (!was_stopped && !hl_sites_know(sites, HL_HEAP_UNREACHABLE))
        return g_strdup_printf("%s from this line was never freed", BYTES(leaked));
    if (was_stopped && site->kept_growing)
        return g_strdup_printf("what this line holds kept growing, to %s when the run stopped",
                               BYTES(leaked));
    return NULL;
}

#define STREAM_FIX "a string stream has no reserve(): append to a std::string that has had reserve(n) instead"
#define NODE_FIX "each element is a node of its own, even after clear(): use a std::pmr container with a pool"
#define CXX_LEAK_FIX "own it with std::unique_ptr; in a cycle of shared_ptr, make one link a weak_ptr"
#define HARMLESS \
    "a reachable block is usually harmless, like a singleton; it matters only if it keeps growing"

static const Rule rules[] = {
    {"realloc-chain",
     look_for_chain,
     "reserve the final size up front: with_capacity(n) in place of new(), or reserve(n)",
     "reserve the final size up front: call reserve(n) before filling it",
     "allocate the final size up front, or at least double the size each time",
     {[HL_CONTAINER_STREAM] = STREAM_FIX,
      [HL_CONTAINER_DEQUE] =
          "a deque has no reserve(): if it grows at one end only, use a std::vector and reserve(n)"}},
    {"unused-capacity",
     look_for_unused,
     "ask for the exact size with with_capacity(n), or call shrink_to_fit() when it is complete",
     "ask for the exact size with reserve(n), or call shrink_to_fit() when it is complete",
     "allocate only what is needed, or realloc down to that when it is complete",
     {[HL_CONTAINER_STREAM] = STREAM_FIX}},
    {"short-lived",
     look_for_short_lives,
     "make one buffer outside the loop, and clear() it for each use",
     "make one object outside the loop, and clear() it for each use; or keep it on the stack",
     "allocate one buffer outside the loop and reuse it, or keep it on the stack",
     {[HL_CONTAINER_STREAM] = "make one stream outside the loop, and empty it with str(\"\") for each use",
      [HL_CONTAINER_TREE] = NODE_FIX,
      [HL_CONTAINER_HASH_TABLE] = NODE_FIX,
      [HL_CONTAINER_LIST] = NODE_FIX}},
    {"small-blocks",
     look_for_small_blocks,
     "keep the values side by side in one Vec, and refer to them by index; or take them from an arena",
     "keep the values side by side in one std::vector, or take them from a std::pmr pool",
     "allocate them together in one array, or take them from an arena",
     {[HL_CONTAINER_TREE] =
          "each element is a node of its own: use a sorted std::vector, or a std::pmr container with a pool",
      [HL_CONTAINER_HASH_TABLE] =
          "each element is a node of its own: use a flat hash map, or a std::pmr container with a pool",
      [HL_CONTAINER_LIST] = "each element is a node of its own: use a std::vector or a std::deque"}},
    {"leak", look_for_unreachable,
     "look for a cycle of Rc or Arc (make one link Weak), mem::forget, or Box::leak", CXX_LEAK_FIX,
     "free it when it is no longer needed", .is_fault = TRUE},
    {"leak", look_for_reachable, HARMLESS, HARMLESS, HARMLESS, .is_fault = TRUE, .most = 1},
    {"leak", look_for_leak,
     "look for a cycle of Rc or Arc (make one link Weak), mem::forget, or a collection that only grows",
     CXX_LEAK_FIX, "free it when it is no longer needed", .is_fault = TRUE},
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

static const char *fix_for(const Rule *rule, const HlSites *sites, const HlSite *site)
{
    HlLanguage language = hl_profile_function(sites->reading->profile, site->place.function)->language;
    if (language != HL_LANGUAGE_CXX)
        return language == HL_LANGUAGE_RUST ? rule->rust_fix : rule->fix;
    const char *particular = rule->cxx_fixes[hl_site_container(sites, site)];
    return particular ? particular : rule->cxx_fix;
}

/* The rules are in order of how near they come to the cause: a chain of reallocs also leaves capacity unused,
 * and its blocks die young. So a site that `is_explained` gets no more findings but of faults. */
static void apply_rule(const Rule *rule, const HlSites *sites, guint8 *is_explained, GArray *findings)
{
    guint first = findings->len;
    for (guint i = 0; i < sites->sites->len; i++) {
        const HlSite *site = hl_at(sites->sites, HlSite, i);
        double weight;
        g_autofree char *seen = rule->is_fault || !is_explained[i] ? rule->look(sites, site, &weight) : NULL;
        if (!seen)
            continue;
        is_explained[i] = TRUE;
        hl_push(findings, HlFinding, rule->kind, site->place,
                g_strjoin("\n", seen, fix_for(rule, sites, site), NULL), weight);
    }
    keep_weightiest(findings, first, rule->most ? rule->most : MAX_OF_A_KIND);
}

GArray *hl_findings(const HlReading *reading, const HlSites *sites)
{
    GArray *findings = hl_array_new(HlFinding);
    g_array_set_clear_func(findings, clear_finding);
    g_autofree guint8 *is_explained = sites ? g_new0(guint8, sites->sites->len) : NULL;
    gboolean is_managed = sites && sites->heap->flags & HL_HEAP_IS_MANAGED;
    if (is_managed)
        hl_find_managed_allocations(sites, findings);
    for (guint i = 0; sites && !is_managed && i < G_N_ELEMENTS(rules); i++)
        apply_rule(&rules[i], sites, is_explained, findings);
    if (reading->metric->resource == HL_RESOURCE_CPU_TIME)
        hl_find_allocator_time(reading, findings);
    hl_find_waits(reading, findings);
    keep_weightiest(findings, 0, MAX_FINDINGS);
    return findings;
}
