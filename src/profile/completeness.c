/* Gathers a profile's gaps from its run. */
#include "profile/completeness.h"

#include "profile/heap.h"

#define NOTABLE_LOST_SHARE 0.05

HlGap hl_gap_of_warning(const char *kind)
{
    static const struct {
        const char *kind;
        HlGap gap;
    } warnings[] = {
        {"not-watched", HL_GAP_PROGRAM},       {"process-unseen", HL_GAP_PROCESSES},
        {"process-lost", HL_GAP_PROCESSES},    {"end-unseen", HL_GAP_PROCESSES},
        {"still-running", HL_GAP_PROCESSES},   {"left-running", HL_GAP_PROCESSES},
        {"lost-events", HL_GAP_EVENTS},        {"time-unseen", HL_GAP_CPU_TIME},
        {"waits-unread", HL_GAP_PROCESSES},    {"running-unsampled", HL_GAP_CPU_TIME},
        {"module-unprobed", HL_GAP_EVENTS},    {"loader-unseen", HL_GAP_EVENTS},
        {"function-unmatched", HL_GAP_EVENTS}, {"allocator-unseen", HL_GAP_EVENTS},
        {"frees-unseen", HL_GAP_EVENTS},       {"memory-unseen", HL_GAP_MEMORY},
        {"jit-unseen", HL_GAP_JIT_CODE},       {"managed-unseen", HL_GAP_MANAGED_HEAP},
    };
    for (guint i = 0; i < G_N_ELEMENTS(warnings); i++)
        if (strcmp(warnings[i].kind, kind) == 0)
            return warnings[i].gap;
    return 0;
}

static void G_GNUC_PRINTF(2, 3) add_gap(GString *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(g_string_append(list, list->len ? ", " : ""), format, arguments);
    va_end(arguments);
}

char *hl_profile_gaps(const HlProfile *profile)
{
    const HlRun *run = &profile->run;
    GString *list = g_string_new(NULL);
    if (profile->heap && profile->heap->flags & HL_HEAP_IS_BLIND)
        add_gap(list, "the allocations");
    else if (run->gaps & HL_GAP_PROGRAM)
        add_gap(list, "the program");
    else if (run->gaps & HL_GAP_PROCESSES)
        add_gap(list, "some processes");
    if (run->gaps & HL_GAP_CPU_TIME && run->unseen_time)
        add_gap(list, "%s of the CPU time",
                hl_format_share((double)run->unseen_time, (double)run->cpu_time).text);
    else if (run->gaps & HL_GAP_CPU_TIME)
        add_gap(list, "some CPU time");
    if (run->gaps & HL_GAP_MEMORY)
        add_gap(list, "%s of the %s that were resident", hl_format_bytes((double)run->unseen_memory).text,
                hl_format_bytes((double)run->resident_memory).text);
    if (run->gaps & HL_GAP_JIT_CODE)
        add_gap(list, "the JIT code");
    if (run->gaps & HL_GAP_MANAGED_HEAP)
        add_gap(list, "the managed heap");
    if (run->gaps & HL_GAP_EVENTS)
        add_gap(list, "some events");
    double taken = (double)run->samples + (double)run->lost;
    if ((double)run->lost > NOTABLE_LOST_SHARE * taken)
        add_gap(list, "%s of the samples", hl_format_share((double)run->lost, taken).text);
    if (!run->complete)
        add_gap(list, "the end of the run");
    return g_string_free(list, list->len == 0);
}
