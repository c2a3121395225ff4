/* docs/heap.md gives these thresholds. */
#include "record/heap/residence.h"

#include "base/files.h"
#include "base/ranges.h"

/* For the agent, the loader, and an allocator's tables and huge pages. */
#define SLACK (16U << 20)

/* Each thread's arena may keep a peak of its own. */
#define MOST_TIMES_PEAK 8

/* A hidden allocator leaves next to nothing to be seen. */
#define LEAST_TIMES_SEEN 32
#define SLACK_IF_HIDDEN (2U << 20)

static guint64 allowance(const HlSeenMemory *seen)
{
    return MIN(2 * seen->ever, MOST_TIMES_PEAK * seen->peak);
}

/* The least that any verdict lets the heap explain. It only grows. */
static guint64 explained_by_pool(const HlSeenMemory *seen)
{
    return seen->peak + seen->peak / 8;
}

static gboolean is_sanitizer(const char *name)
{
    return g_pattern_match_simple("lib?san.so*", name) || g_str_has_prefix(name, "libclang_rt.");
}

void hl_residence_look(HlResidence *residence, guint32 pid, const HlSeenMemory *seen)
{
    guint64 anonymous = hl_anonymous_resident_size(pid);
    gboolean has_grown = anonymous > residence->anonymous + residence->anonymous / 8;
    if (!has_grown || anonymous <= SLACK_IF_HIDDEN + explained_by_pool(seen))
        return;
    g_auto(HlAddressSpace) space = {0};
    if (!hl_address_space_read(&space, pid, TRUE))
        return;
    *residence = (HlResidence){0};
    for (guint i = 0; i < space.areas->len; i++) {
        const HlArea *area = hl_at(space.areas, HlArea, i);
        guint64 mapped = MIN(area->anonymous, hl_ranges_overlap(seen->own_memory, area->range));
        residence->anonymous += area->anonymous;
        residence->has_agent |= hl_is_agent(area->name);
        residence->has_sanitizer |= is_sanitizer(area->name);
        if (area->kind == HL_AREA_STATIC || area->kind == HL_AREA_FILE)
            residence->own += area->anonymous;
        else if (mapped > 0 || area->kind == HL_AREA_ANONYMOUS)
            residence->own += mapped;
        else
            residence->stacks += area->anonymous;
    }
}

guint64 hl_residence_unexplained(const HlResidence *residence, const HlSeenMemory *seen)
{
    guint64 rest = residence->anonymous - residence->stacks - residence->own;
    return !residence->has_sanitizer && rest > SLACK + allowance(seen) ? rest - seen->peak : 0;
}

guint64 hl_residence_unexplained_by_heap(const HlResidence *residence, const HlSeenMemory *seen,
                                         gboolean has_pool)
{
    guint64 rest = residence->anonymous - residence->stacks;
    guint64 explained = has_pool ? explained_by_pool(seen) : LEAST_TIMES_SEEN * seen->peak;
    return !residence->has_sanitizer && rest > SLACK_IF_HIDDEN + explained ? rest - seen->peak : 0;
}
