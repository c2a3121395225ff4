/* Follows the dynamic loader's list of modules. The loader's lock lets one thread at a time change the table
 * here. */
#include "probes/probes.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>

#define MOST_MODULES 4096

typedef struct {
    const struct link_map *map; /* NULL if the entry is vacant */
    HlModuleEvent event;
    HlStubs stubs;
    uint32_t last_scan;            /* in which the loader had it */
    _Atomic uint32_t announced_in; /* the generation of the connection that has heard of its state */
} Module;

static const struct r_debug_extended *debug;
static Module modules[MOST_MODULES];
static _Atomic uint32_t module_count;
static uint32_t scans;
static bool has_probed;

void hl_loader_set_up(void)
{
    debug = dlsym(RTLD_NEXT, "_r_debug");
}

/* The kernel's vDSO has a name but no file. */
static bool has_file(const struct link_map *map)
{
    for (const char *letter = map->l_name; *letter; letter++)
        if (*letter == '/')
            return true;
    return map == debug->base.r_map;
}

static HlModuleQuestion question_about(const struct link_map *map)
{
    bool is_loader = map->l_addr == debug->base.r_ldbase;
    return (HlModuleQuestion){.dynamic_section = (uint64_t)map->l_ld - map->l_addr,
                              .loader_hook = is_loader ? debug->base.r_brk - map->l_addr : 0,
                              .is_executable = map == debug->base.r_map};
}

static HlModuleState apply_plan_file(Module *module, int fd, size_t size)
{
    long plan = HL_SYSTEM_CALL(mmap, 0, (long)size, PROT_READ, MAP_PRIVATE, fd);
    if (plan < 0)
        return HL_MODULE_IS_UNREADABLE;
    HlModuleState state = hl_apply_plan((const HlProbePlan *)plan, module->event.bias, &module->stubs);
    hl_unmap_memory((void *)plan, size);
    return state;
}

static HlModuleState give_probes(Module *module)
{
    HlAgentRequest request = {HL_REQUEST_PROBES, question_about(module->map)};
    const char *path = request.module.is_executable ? "/proc/self/exe" : module->map->l_name;
    long file = HL_SYSTEM_CALL(openat, AT_FDCWD, (long)path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return HL_MODULE_IS_UNREADABLE;
    HlModuleAnswer answer = {0};
    int plan_fd;
    hl_connection_ask(request, (int)file, &answer, sizeof answer, &plan_fd);
    HL_SYSTEM_CALL(close, file);
    module->event.id = (uint32_t)answer.id;
    if (plan_fd < 0)
        return answer.id && !answer.plan_size ? HL_MODULE_READY : HL_MODULE_IS_UNREADABLE;
    HlModuleState state = apply_plan_file(module, plan_fd, answer.plan_size);
    HL_SYSTEM_CALL(close, plan_fd);
    has_probed = true;
    return state;
}

/* With NULL, finds a vacant entry. */
static Module *find_module(const struct link_map *map)
{
    for (uint32_t i = 0; i < module_count; i++)
        if (modules[i].map == map)
            return &modules[i];
    return NULL;
}

static void note_module(const struct link_map *map)
{
    Module *module = find_module(map);
    if (module) {
        module->last_scan = scans;
        return;
    }
    module = find_module(NULL);
    if (!module && module_count == MOST_MODULES) {
        hl_connection_count_loss();
        return;
    }
    Module added = {map, {.bias = map->l_addr}, .last_scan = scans};
    added.event.state = give_probes(&added);
    *(module ? module : &modules[module_count]) = added;
    module_count += !module;
}

static void retire(Module *module)
{
    if (module->stubs.start)
        hl_unmap_memory(module->stubs.start, module->stubs.size);
    *module = (Module){.event = {module->event.id, HL_MODULE_UNLOADED, module->event.bias}};
}

static void retire_unloaded_modules(void)
{
    for (uint32_t i = 0; i < module_count; i++)
        if (modules[i].map && modules[i].last_scan != scans)
            retire(&modules[i]);
}

void hl_loader_notice_free(const void *block)
{
    Module *module = find_module(block);
    if (module)
        retire(module);
}

bool hl_loader_has_probed(void)
{
    return has_probed;
}

/* Each namespace of dlmopen has a list of its own. */
static const struct r_debug_extended *next_namespace(const struct r_debug_extended *namespace)
{
    return debug->base.r_version >= 2 ? namespace->r_next : NULL;
}

void hl_loader_probe_new_modules(void)
{
    for (const struct r_debug_extended *list = debug; list; list = next_namespace(list))
        if (list->base.r_state != RT_CONSISTENT)
            return;
    scans++;
    for (const struct r_debug_extended *list = debug; list; list = next_namespace(list))
        for (const struct link_map *map = list->base.r_map; map; map = map->l_next) {
            bool is_second_loader = list != debug && map->l_addr == debug->base.r_ldbase;
            if (map->l_ld != _DYNAMIC && has_file(map) && !is_second_loader)
                note_module(map);
        }
    retire_unloaded_modules();
}

void hl_loader_announce(void (*send)(HlAgentEventKind kind, const void *payload))
{
    uint32_t generation = hl_connection->generation;
    for (uint32_t i = 0; i < module_count; i++)
        if (atomic_exchange(&modules[i].announced_in, generation) != generation)
            send(HL_AGENT_MODULE, &modules[i].event);
}
