/* The rules that make findings of a managed heap. docs/dotnet-profiles.md gives their thresholds.
 *
 * One line may allocate for several reasons. So a rule picks stacks, and is then judged on their sum at a
 * site. */
#include "base/spelling.h"
#include "base/units.h"
#include "profile/findings.h"
#include "profile/managed.h"

#define NOTABLE_SHARE 0.05

/* Ten samples. */
#define NOTABLE_BYTES 1e6

/* A string that is built up in a loop is copied at every length. Strings that are joined once are short, or
 * all about as long. */
#define LONG_STRING 128
#define LEAST_GROWTH 1.3

#define FEW_LARGE_OBJECTS 8

#define BYTES(value) hl_format_bytes((double)(value)).text
#define COUNT(value) hl_format_count((double)(value)).text

/* What the stacks that a rule picks allocate at one site. */
typedef struct {
    HlSitePlace place;
    double bytes;
    double objects;
    guint64 largest;
    const char *type;  /* of the stack with the most bytes */
    double most_bytes; /* of that stack */
} Sum;

typedef struct {
    const char *kind;
    const char *metric;
    /* NULL picks every stack. */
    gboolean (*picks)(const HlReading *reading, const HlLeaf *leaf, HlAllocatedType type);
    /* Gives what was seen, or NULL. */
    char *(*describe)(const Sum *sum);
    const char *fix;
} Rule;

/* Whether a library function between the site and the allocation matches one of the patterns. */
static gboolean passes_through(const HlReading *reading, const HlLeaf *leaf, const char *const *patterns)
{
    for (guint32 at = leaf->path; at != HL_NO_ID; at = hl_reading_path(reading, at)->parent) {
        guint32 function = hl_reading_path(reading, at)->function;
        if (hl_profile_is_own(reading->profile, function))
            break;
        for (const char *const *pattern = patterns; *pattern; pattern++)
            if (hl_wildcard_matches(*pattern, hl_profile_function(reading->profile, function)->name))
                return TRUE;
    }
    return FALSE;
}

static gboolean is_box(const HlReading *reading, const HlLeaf *leaf, HlAllocatedType type)
{
    return type.is_boxed;
}

static gboolean is_joined_string(const HlReading *reading, const HlLeaf *leaf, HlAllocatedType type)
{
    return strcmp(type.name, "string") == 0 &&
           passes_through(reading, leaf, (const char *const[]){"System.String.Concat", NULL});
}

static gboolean is_growth(const HlReading *reading, const HlLeaf *leaf, HlAllocatedType type)
{
    static const char *const growing[] = {"System.Collections.*WithResize", "System.Collections.*.Resize",
                                          "System.Collections.*.Grow*", "System.Collections.*.Enqueue", NULL};
    static const char *const reserving[] = {"System.Collections.*.EnsureCapacity", NULL};
    return passes_through(reading, leaf, growing) && !passes_through(reading, leaf, reserving);
}

static char *describe_boxing(const Sum *sum)
{
    return g_strdup_printf("about %s values, such as those of type %s, were boxed here, which allocated %s",
                           COUNT(sum->objects), sum->type, BYTES(sum->bytes));
}

static char *describe_strings(const Sum *sum)
{
    double mean = sum->bytes / MAX(1, sum->objects);
    if (mean < LONG_STRING || (double)sum->largest < LEAST_GROWTH * mean)
        return NULL;
    return g_strdup_printf(
        "strings of up to %s were copied to make longer ones about %s times here, which allocated %s",
        BYTES(sum->largest), COUNT(sum->objects), BYTES(sum->bytes));
}

static char *describe_growth(const Sum *sum)
{
    return g_strdup_printf(
        "collections grew about %s times here, into arrays of up to %s, which allocated %s",
        COUNT(sum->objects), BYTES(sum->largest), BYTES(sum->bytes));
}

static char *describe_large_objects(const Sum *sum)
{
    if (sum->bytes < FEW_LARGE_OBJECTS * (double)sum->largest)
        return NULL;
    return g_strdup_printf("objects of up to %s, such as those of type %s, put %s into the large object heap",
                           BYTES(sum->largest), sum->type, BYTES(sum->bytes));
}

static const Rule rules[] = {
    {"boxing", "bytes", is_box, describe_boxing,
     "keep the value's own type: use a generic method or collection in place of object or an interface"},
    {"string-concat", "bytes", is_joined_string, describe_strings,
     "in a loop, append to a StringBuilder, or use string.Join"},
    {"growing-list", "bytes", is_growth, describe_growth,
     "give the final size up front, as in new List<T>(n), or Clear() one collection for each use"},
    {"large-objects", "large", NULL, describe_large_objects,
     "only a full collection frees them: reuse one buffer, or rent it from ArrayPool<T>.Shared"},
};

/* What is known of each stack beside its bytes. */
typedef struct {
    double objects;
    guint64 largest;
} StackFacts;

static StackFacts *facts_of_stacks(const HlProfile *profile)
{
    StackFacts *facts = g_new0(StackFacts, profile->stacks->len);
    for (guint i = 0; i < profile->heap->stacks->len; i++) {
        const HlHeapStack *entry = hl_at(profile->heap->stacks, HlHeapStack, i);
        const HlHeapShape *shape = hl_heap_shape_of(profile->heap, entry);
        StackFacts *of_stack = &facts[entry->stack];
        of_stack->largest = MAX(of_stack->largest, shape->largest);
        for (guint class = 0; class < HL_HEAP_CLASSES; class ++)
            of_stack->objects += (double)shape->sizes[class];
    }
    return facts;
}

static GArray *sum_by_site(const Rule *rule, const HlReading *reading, const StackFacts *facts)
{
    GArray *sums = hl_array_new(Sum);
    g_auto(HlSiteIds) ids = {0};
    for (guint i = 0; reading && i < reading->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(reading->leaves, HlLeaf, i);
        HlAllocatedType type = hl_allocated_type_of_stack(reading->profile, leaf->stack);
        if (!type.name || (rule->picks && !rule->picks(reading, leaf, type)))
            continue;
        HlSitePlace place = hl_site_of_path(reading, leaf->path);
        guint32 id = hl_site_id(&ids, &place);
        g_array_set_size(sums, MAX(sums->len, id + 1));
        Sum *sum = hl_at(sums, Sum, id);
        sum->bytes += leaf->value;
        sum->objects += facts[leaf->stack].objects;
        sum->largest = MAX(sum->largest, facts[leaf->stack].largest);
        if (!sum->type || leaf->value > sum->most_bytes) {
            sum->place = place;
            sum->type = type.name;
            sum->most_bytes = leaf->value;
        }
    }
    return sums;
}

void hl_find_managed_allocations(const HlSites *sites, GArray *findings)
{
    const HlProfile *profile = sites->reading->profile;
    g_autofree StackFacts *facts = facts_of_stacks(profile);
    for (const Rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        g_autoptr(HlReading) reading = hl_reading_in_full(sites->reading, rule->metric);
        g_autoptr(GArray) sums = sum_by_site(rule, reading, facts);
        for (guint i = 0; i < sums->len; i++) {
            const Sum *sum = hl_at(sums, Sum, i);
            double share = sum->bytes / MAX(1, sites->total.figures[HL_HEAP_BYTES]);
            gboolean is_notable = share >= NOTABLE_SHARE && sum->bytes >= NOTABLE_BYTES &&
                                  hl_profile_is_own(profile, sum->place.function);
            g_autofree char *seen = is_notable ? rule->describe(sum) : NULL;
            if (seen)
                hl_push(findings, HlFinding, rule->kind, sum->place,
                        g_strdup_printf("%s: %s of all bytes\n%s", seen, hl_format_share(share, 1).text,
                                        rule->fix),
                        share);
        }
    }
}
