/* Applies a plan of probes to a module that is loaded. */
#include "probes/probes.h"

#include <string.h>
#include <sys/mman.h>

#define PAGE_BYTES 4096ULL

/* How far a jump reaches, less a margin for displacements that point a little past the module. */
#define REACH ((1LL << 31) - (16LL << 20))

#define SEARCH_STEP (1LL << 20)
#define LOWEST_ADDRESS (1LL << 16)

static uint64_t page_of(uint64_t address)
{
    return address & ~(PAGE_BYTES - 1);
}

static const HlPatch *patches_of(const HlProbePlan *plan)
{
    return (const HlPatch *)(plan + 1);
}

static bool finds_planned_code(const HlProbePlan *plan, uint64_t bias)
{
    const HlPatch *patches = patches_of(plan);
    for (uint32_t i = 0; i < plan->patch_count; i++)
        if (memcmp((const void *)(patches[i].address + bias), patches[i].before, patches[i].size) != 0)
            return false;
    return true;
}

/* An address of 0 leaves the choice to the kernel. */
static void *map_between(int64_t address, size_t size, int64_t lowest, int64_t highest)
{
    long flags = MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED_NOREPLACE : 0);
    long mapped = HL_SYSTEM_CALL(mmap, address, (long)size, PROT_READ | PROT_WRITE, flags, -1);
    if (mapped >= lowest && mapped <= highest)
        return (void *)mapped;
    if (mapped > 0)
        hl_unmap_memory((void *)mapped, size);
    return NULL;
}

/* The heap grows from an executable's end, so the space below is tried first, and that above from afar. */
static void *map_within_reach(int64_t start, int64_t end, size_t size)
{
    int64_t lowest = end - REACH > LOWEST_ADDRESS ? end - REACH : LOWEST_ADDRESS;
    int64_t highest = (int64_t)page_of((uint64_t)(start + REACH) - size);
    void *memory = map_between(0, size, lowest, highest);
    int64_t below = (start - (int64_t)size) & -(int64_t)PAGE_BYTES;
    for (; !memory && below >= lowest; below -= SEARCH_STEP)
        memory = map_between(below, size, lowest, highest);
    for (int64_t above = highest; !memory && above >= end; above -= SEARCH_STEP)
        memory = map_between(above, size, lowest, highest);
    return memory;
}

static void add_to_displacement(uint8_t *at, uint32_t amount)
{
    uint32_t displacement;
    memcpy(&displacement, at, sizeof displacement);
    displacement += amount;
    memcpy(at, &displacement, sizeof displacement);
}

static void write_stubs(const HlProbePlan *plan, uint8_t *stubs, uint32_t distance)
{
    const uint32_t *fixups = (const uint32_t *)(patches_of(plan) + plan->patch_count);
    memcpy(stubs, fixups + plan->fixup_count, plan->stubs_size);
    for (uint32_t i = 0; i < plan->fixup_count; i++)
        add_to_displacement(stubs + fixups[i], -distance);
    *(void (**)(void))stubs = hl_probe_handler;
}

/* Sets the protection of the pages that have patches, a run of neighbours at a time. */
static bool protect_patched_pages(const HlProbePlan *plan, uint64_t bias, int protection)
{
    const HlPatch *patches = patches_of(plan);
    for (uint32_t i = 0; i < plan->patch_count;) {
        uint64_t start = page_of(patches[i].address);
        uint64_t end = start;
        for (; i < plan->patch_count && page_of(patches[i].address) <= end; i++)
            end = page_of(patches[i].address + patches[i].size - 1) + PAGE_BYTES;
        if (HL_SYSTEM_CALL(mprotect, (long)(start + bias), (long)(end - start), protection) != 0)
            return false;
    }
    return true;
}

static void write_gates(const HlProbePlan *plan, uint64_t bias, uint32_t distance)
{
    const HlPatch *patches = patches_of(plan);
    for (uint32_t i = 0; i < plan->patch_count; i++) {
        uint8_t *code = (uint8_t *)(patches[i].address + bias);
        memcpy(code, patches[i].after, patches[i].size);
        if (patches[i].size == HL_LONG_JUMP_SIZE)
            add_to_displacement(code + 1, distance);
    }
}

HlModuleState hl_apply_plan(const HlProbePlan *plan, uint64_t bias, HlStubs *stubs)
{
    if (!finds_planned_code(plan, bias))
        return HL_MODULE_DIFFERS;
    uint8_t *memory = map_within_reach((int64_t)(plan->module_start + bias),
                                       (int64_t)(plan->module_end + bias), plan->stubs_size);
    if (!memory)
        return HL_MODULE_HAS_NO_ROOM;
    *stubs = (HlStubs){memory, plan->stubs_size};
    uint32_t distance = (uint32_t)((uint64_t)memory - bias);
    write_stubs(plan, memory, distance);

    /* The code stays executable, as it may be that of the C library, by which the protection is changed. */
    bool is_allowed = HL_SYSTEM_CALL(mprotect, (long)memory, plan->stubs_size, PROT_READ | PROT_EXEC) == 0 &&
                      protect_patched_pages(plan, bias, PROT_READ | PROT_WRITE | PROT_EXEC);
    if (is_allowed)
        write_gates(plan, bias, distance);
    protect_patched_pages(plan, bias, PROT_READ | PROT_EXEC);
    return is_allowed ? HL_MODULE_READY : HL_MODULE_IS_PROTECTED;
}
