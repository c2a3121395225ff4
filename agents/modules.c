/* Finds modules through _dl_find_object, which takes no lock and is safe in signal handlers.
 *
 * A mapping is remembered only after it is sent, so no thread sends a stack through code that the recorder
 * does not know yet. Two threads may send the same mapping, which does no harm. */
#include "modules.h"

#include "maps.h"
#include "system.h"

#include <stdatomic.h>

#define MAX_MAPPINGS 4096

typedef struct {
    const void *_Atomic module; /* the loader's record of it; NULL if this entry is vacant */
    _Atomic uint64_t start;
    _Atomic uint64_t end;
} Mapping;

/* A forked child finds this zeroed, as the recorder knows nothing of it either. */
typedef struct {
    _Atomic uint32_t generation;
    _Atomic uint32_t count;
    Mapping mappings[MAX_MAPPINGS];
} Sent;

static Sent *sent;
struct dl_find_object hl_loader_module;

static Mapping *end_of_mappings(void)
{
    uint32_t count = sent->count;
    return sent->mappings + (count < MAX_MAPPINGS ? count : MAX_MAPPINGS);
}

static Mapping *find_by_module(const void *module)
{
    for (Mapping *mapping = sent->mappings; mapping < end_of_mappings(); mapping++)
        if (mapping->module == module)
            return mapping;
    return NULL;
}

static const Mapping *find_by_address(uint64_t address)
{
    for (const Mapping *mapping = sent->mappings; mapping < end_of_mappings(); mapping++)
        if (mapping->module && address >= mapping->start && address < mapping->end)
            return mapping;
    return NULL;
}

static const void *module_at(uint64_t address)
{
    struct dl_find_object module;
    return _dl_find_object((void *)address, &module) == 0 ? module.dlfo_link_map : NULL;
}

static void add_mapping(const void *module, uint64_t start, uint64_t end)
{
    for (;;) {
        Mapping *mapping = find_by_module(NULL);
        const void *none = NULL;
        if (mapping && atomic_compare_exchange_strong(&mapping->module, &none, module)) {
            mapping->start = start;
            mapping->end = end;
            return;
        }
        if (!mapping && (sent->count >= MAX_MAPPINGS || sent->count++ >= MAX_MAPPINGS))
            return;
    }
}

static void remove_mapping(Mapping *mapping)
{
    mapping->end = 0;
    mapping->module = NULL;
}

static bool is_new(uint64_t start)
{
    return module_at(start) && !find_by_address(start);
}

static void remember(uint64_t start, uint64_t end)
{
    add_mapping(module_at(start), start, end);
}

bool hl_modules_set_up(void)
{
    _dl_find_object((void *)hl_loader_code, &hl_loader_module);
    sent = hl_map_process_memory(sizeof *sent);
    if (sent)
        hl_maps_send(is_new, remember);
    return sent != NULL;
}

uint32_t hl_modules_generation(void)
{
    return sent->generation;
}

void hl_modules_notice_free(const void *block)
{
    for (Mapping *mapping; (mapping = find_by_module(block)); sent->generation++)
        remove_mapping(mapping);
}

void hl_modules_forget(void)
{
    for (Mapping *mapping = sent->mappings; mapping < end_of_mappings(); mapping++)
        remove_mapping(mapping);
    sent->generation++;
}

HlCursor hl_modules_code(uint64_t address, size_t size)
{
    const Mapping *mapping = find_by_address(address);
    if (!mapping || address + size > mapping->end)
        return (HlCursor){.failed = true};
    return hl_cursor((const void *)address, size);
}

/* The tables say where they end, and the loader trusts them as well. */
static HlCursor unbounded(uint64_t address)
{
    return hl_cursor((const void *)address, INT32_MAX);
}

bool hl_modules_find_row(uint64_t address, HlCfi *cfi, HlUnwindRow *row)
{
    struct dl_find_object module;
    if (_dl_find_object((void *)address, &module) != 0)
        return false;
    if (!find_by_module(module.dlfo_link_map)) {
        hl_maps_send(is_new, remember);
        /* Where the mappings cannot be read, that is tried only once. */
        if (!find_by_module(module.dlfo_link_map))
            add_mapping(module.dlfo_link_map, 0, 0);
    }
    uint64_t header = (uint64_t)module.dlfo_eh_frame;
    *cfi = (HlCfi){hl_arch_host()->registers, .header = unbounded(header), .header_address = header};
    if (!header || !hl_cfi_read_header(cfi->header, header, &cfi->frames_address))
        return false;
    cfi->frames = unbounded(cfi->frames_address);
    return hl_cfi_find_row(cfi, address, row);
}
