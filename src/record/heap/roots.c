/* Where it is in doubt, memory counts as a root: that may hide a leak, but never makes one up. */
#include "record/heap/roots.h"

#include "base/files.h"
#include "base/ranges.h"
#include "process/stopping.h"

/* A function that calls no other may keep values this far below the stack pointer. */
#define RED_ZONE 128

static void add_mapped(HlRoots *roots, const HlArea *area, GArray *own_memory)
{
    for (guint i = hl_ranges_first_after(own_memory, area->range.start);
         i < own_memory->len && hl_at(own_memory, HlRange, i)->start < area->range.end; i++)
        hl_ranges_add(roots->memory, hl_range_intersection(area->range, *hl_at(own_memory, HlRange, i)));
}

/* What a forked child inherited is unknown, so there all anonymous memory may be the program's. */
static void add_area(HlRoots *roots, const HlArea *area, GArray *own_memory, gboolean is_forked)
{
    gboolean is_static = area->kind == HL_AREA_STATIC;
    gboolean may_be_inherited = is_forked && area->kind == HL_AREA_ANONYMOUS && !area->is_shared;
    if (is_static && hl_is_agent(area->name))
        return;
    if (is_static && g_str_has_prefix(area->name, "libc.so"))
        hl_ranges_add(roots->of_libc, area->range);
    else if (is_static || may_be_inherited)
        hl_ranges_add(roots->memory, area->range);
    else
        add_mapped(roots, area, own_memory);
}

/* glibc puts a thread's storage at the top of its stack, and the main thread's elsewhere. */
static void add_thread(HlRoots *roots, const HlAddressSpace *space, guint64 stack_start,
                       guint64 thread_pointer, guint64 tls_size)
{
    const HlArea *stack = hl_array_find_range(space->areas, stack_start);
    const HlArea *home = hl_array_find_range(space->areas, thread_pointer);
    HlRange storage = {thread_pointer - tls_size, thread_pointer + tls_size};
    if (stack && stack == home && stack_start < thread_pointer) {
        hl_ranges_add(roots->memory, hl_range_intersection(home->range, (HlRange){stack_start, storage.end}));
        return;
    }
    if (home)
        hl_ranges_add(roots->memory, hl_range_intersection(home->range, storage));
    if (stack && stack->kind == HL_AREA_MAIN_STACK) {
        hl_ranges_add(roots->memory, (HlRange){stack_start, stack->range.end});
        return;
    }
    /* It is in a fiber or a signal handler. That stack is a root or a block, and its own may be in use too.
     */
    g_array_append_val(roots->registers, stack_start);
    for (guint i = 0; i < space->areas->len; i++) {
        const HlArea *area = hl_at(space->areas, HlArea, i);
        if (area->kind == HL_AREA_MAIN_STACK || (area == home && area->kind == HL_AREA_GUARDED))
            hl_ranges_add(roots->memory, area->range);
    }
}

void hl_roots_find(HlRoots *roots, const HlAddressSpace *space, GArray *own_memory, GArray *threads,
                   const HlRootsEvent *exit)
{
    *roots = (HlRoots){hl_array_new(HlRange), hl_array_new(HlRange), hl_array_new(guint64)};
    for (guint i = 0; i < space->areas->len; i++)
        add_area(roots, hl_at(space->areas, HlArea, i), own_memory, exit->is_forked != 0);
    add_thread(roots, space, exit->stack_pointer, exit->thread_pointer, exit->tls_size);
    for (guint i = 0; i < threads->len; i++) {
        const HlStoppedThread *thread = hl_at(threads, HlStoppedThread, i);
        if (thread->thread_pointer == exit->thread_pointer)
            continue;
        guint64 stack_start = thread->stack_pointer - (thread->is_in_system_call ? 0 : RED_ZONE);
        add_thread(roots, space, stack_start, thread->thread_pointer, exit->tls_size);
        g_array_append_vals(roots->registers, thread->registers, thread->register_count);
    }
}

void hl_roots_clear(HlRoots *roots)
{
    g_clear_pointer(&roots->memory, g_array_unref);
    g_clear_pointer(&roots->of_libc, g_array_unref);
    g_clear_pointer(&roots->registers, g_array_unref);
}
