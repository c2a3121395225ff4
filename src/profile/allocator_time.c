/* Finds how much of a CPU profile is spent in the allocator, and for which lines. */
#include "profile/findings.h"

#include "base/files.h"
#include "base/units.h"

#define NOTABLE_SHARE 0.10
#define LEAST_SAMPLES 20
#define NAMED_LINES 3

typedef struct {
    HlSitePlace place;
    double value;
} Caller;

gboolean hl_is_allocator(const HlProfile *profile, guint32 function)
{
    static const char *const names[] = {
        "malloc",   "calloc",         "realloc",       "free",        "cfree",
        "memalign", "posix_memalign", "aligned_alloc", "mallocx",     "rallocx",
        "sdallocx", "int_malloc",     "int_free",      "int_realloc", "malloc_consolidate",
        NULL};
    static const char *const prefixes[] = {"GI_", "libc_", "je_", "rjem_", "mi_", "tc_"};
    const char *name = hl_profile_function(profile, function)->name;
    name += strspn(name, "_");
    for (guint i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(name, prefixes[i]))
            name += strlen(prefixes[i]);
        name += strspn(name, "_");
    }
    /* Folded stacks do not say whose a function is, so there the name alone decides. */
    gboolean is_users = hl_profile_function_module(profile, function) && hl_profile_is_own(profile, function);
    return !is_users && (g_strv_contains(names, name) || g_str_has_prefix(name, "operator new") ||
                         g_str_has_prefix(name, "operator delete"));
}

static gboolean is_in_allocator(const HlReading *reading, guint32 path, const guint8 *is_allocator_function)
{
    for (; path != HL_NO_ID; path = hl_reading_path(reading, path)->parent) {
        guint32 function = hl_reading_path(reading, path)->function;
        if (is_allocator_function[function] || hl_profile_is_own(reading->profile, function))
            return is_allocator_function[function];
    }
    return FALSE;
}

static int compare_callers(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const Caller *)b)->value, ((const Caller *)a)->value);
}

static char *describe(const HlReading *reading, GArray *callers, double sum)
{
    GString *text = g_string_new(NULL);
    g_string_printf(
        text, "%s of the time goes to allocating and freeing:", hl_format_share(sum, reading->total).text);
    for (guint i = 0; i < MIN(callers->len, NAMED_LINES); i++) {
        const Caller *caller = hl_at(callers, Caller, i);
        g_string_append_printf(text, "%s %s from ", i ? "," : "",
                               hl_format_share(caller->value, reading->total).text);
        if (caller->place.file && caller->place.line)
            g_string_append_printf(text, "%s:%u", hl_path_base(caller->place.file), caller->place.line);
        else
            g_string_append(text, hl_reading_name(reading, caller->place.function));
    }
    return g_string_free(
        g_string_append(text, "\nrun it under `hotloupe heap` to see what to reserve or reuse"), FALSE);
}

void hl_find_allocator_time(const HlReading *reading, GArray *findings)
{
    const HlProfile *profile = reading->profile;
    g_autofree guint8 *marks = g_new0(guint8, profile->functions->len);
    gboolean has_any = FALSE;
    for (guint32 i = 0; i < profile->functions->len; i++)
        has_any |= marks[i] = (guint8)hl_is_allocator(profile, i);
    if (!has_any || (profile->run.frequency && profile->run.samples < LEAST_SAMPLES))
        return;
    g_autoptr(HlReading) full = hl_reading_in_full(reading, reading->metric->name);
    g_autoptr(GArray) callers = hl_array_new(Caller);
    g_auto(HlSiteIds) ids = {0};
    double sum = 0;
    for (guint i = 0; i < full->leaves->len; i++) {
        const HlLeaf *leaf = hl_at(full->leaves, HlLeaf, i);
        if (!is_in_allocator(full, leaf->path, marks))
            continue;
        HlSitePlace place = hl_site_of_path(full, leaf->path);
        guint32 id = hl_site_id(&ids, &place);
        if (id == callers->len)
            hl_push(callers, Caller, place);
        hl_at(callers, Caller, id)->value += leaf->value;
        sum += leaf->value;
    }
    if (sum <= 0 || sum < NOTABLE_SHARE * full->total)
        return;
    g_array_sort(callers, compare_callers);
    hl_push(findings, HlFinding, "allocator-time", hl_at(callers, Caller, 0)->place,
            describe(full, callers, sum), sum / full->total);
}
