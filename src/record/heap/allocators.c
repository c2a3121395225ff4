/* Each entry point gets a diversion. An allocator is watched whole or not at all: a free that is missed would
 * look like a leak. */
#include "record/heap/allocators.h"

#include "module/elf/elf.h"
#include "module/find.h"
#include "module/origin.h"
#include "probe/planner.h"
#include "record/trace/program.h"

struct HlAllocators {
    const HlContext *context;
    GPtrArray *modules;
    GHashTable *by_file;
};

static void free_module(gpointer data)
{
    HlAllocatorModule *module = data;
    hl_shared_plan_clear(&module->plan);
    g_clear_pointer(&module->entries.list, g_array_unref);
    hl_module_unref(module->module);
    g_free(module->obstacle);
    g_free(module);
}

HlAllocators *hl_allocators_new(const HlContext *context)
{
    HlAllocators *allocators = g_new(HlAllocators, 1);
    *allocators = (HlAllocators){context, g_ptr_array_new_with_free_func(free_module),
                                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return allocators;
}

void hl_allocators_free(HlAllocators *allocators)
{
    g_hash_table_unref(allocators->by_file);
    g_ptr_array_unref(allocators->modules);
    g_free(allocators);
}

const HlAllocatorModule *hl_allocators_module(const HlAllocators *allocators, guint32 id)
{
    return id > 0 && id <= allocators->modules->len ? allocators->modules->pdata[id - 1] : NULL;
}

/* An arena's operator delete is only a return, perhaps after a marker for indirect calls. The memory stays in
 * use, and the linker may have merged that code with any other empty function. */
static gboolean does_nothing(const HlControlFlow *flow)
{
    return flow->blocks->len == 1 && hl_flow_length(flow) <= 2 &&
           hl_flow_block(flow, 0)->leaves == HL_LEAVES_BY_RETURN &&
           (hl_flow_length(flow) == 1 ||
            g_str_has_prefix(hl_flow_instruction(flow, 0)->text ? hl_flow_instruction(flow, 0)->text : "",
                             "endbr"));
}

static gboolean calls_system_allocator(HlPlanner *planner, const HlControlFlow *flow)
{
    for (guint32 i = 0; i < flow->blocks->len; i++) {
        const HlDecoded *last = hl_flow_instruction(flow, hl_flow_block(flow, i)->last);
        gboolean is_call =
            last->meaning.flow == HL_FLOW_CALL || hl_flow_block(flow, i)->leaves == HL_LEAVES_BY_TAIL_CALL;
        const char *name = is_call ? hl_callee_of(hl_planner_callees(planner), last).name : NULL;
        if (name && g_str_has_suffix(name, "malloc"))
            return TRUE;
    }
    return FALSE;
}

/* Gives why the function takes no probe, or NULL. */
static const char *divert(HlPlanner *planner, HlAllocatorModule *owner, const HlEntryPoint *entry)
{
    HlModule *module = owner->module;
    HlBody *body = module->ops->body_at(module, entry->address);
    g_autoptr(HlControlFlow) flow =
        body ? hl_control_flow_new(body, hl_planner_callees(planner), NULL) : NULL;
    if (!flow || hl_body_entry(body) != entry->address)
        return "its code cannot be read";
    owner->is_pool &= !calls_system_allocator(planner, flow);
    if (does_nothing(flow))
        return NULL;
    g_autofree guint8 *no_scopes = g_new0(guint8, body->scopes->len);
    g_autoptr(HlRegions) regions = hl_regions_new(flow, no_scopes);
    g_autoptr(GHashTable) none = g_hash_table_new(NULL, NULL);
    HlProbeRequest request = {regions, HL_HOST_DIVERTED, &entry->signature.number,
                              &(HlProbedCallees){none, none, none}};
    hl_planner_probe(planner, &request);
    return request.host == HL_HOST_DIVERTED ? NULL : request.refusal;
}

/* Gives why that failed, or NULL. */
static char *plan_diversions(HlAllocatorModule *module)
{
    if (module->entries.has_sanitizer)
        return g_strdup("it is a sanitizer's");
    const char *obstacle = hl_find_patch_obstacle(hl_elf_module_file(module->module));
    if (obstacle)
        return g_strdup(obstacle);
    g_autoptr(GError) error = NULL;
    g_autoptr(HlPlanner) planner = hl_planner_new(module->module, &error);
    if (!planner)
        return g_strdup(error->message);
    module->is_pool = !module->entries.is_known;
    for (guint i = 0; i < module->entries.list->len; i++) {
        const HlEntryPoint *entry = hl_at(module->entries.list, HlEntryPoint, i);
        const char *refusal = divert(planner, module, entry);
        if (refusal && entry->signature.role != HL_CALL_SETS_UP)
            return g_strdup_printf("no probe can be put in %s, as %s", entry->name, refusal);
    }
    module->plan = hl_shared_plan_new(hl_planner_finish(planner));
    return NULL;
}

/* Of the system's libraries, only an allocator's own is looked into. The others call malloc, as libstdc++'s
 * operator new does. */
static gboolean may_have_allocator(const HlModule *module, const HlModuleQuestion *question)
{
    return question->is_executable || !hl_is_system_module(module->path) || strstr(module->name, "malloc");
}

static HlAllocatorModule *add_module(HlAllocators *allocators, HlModule *opened,
                                     const HlModuleQuestion *question)
{
    HlAllocatorModule *module = g_new(HlAllocatorModule, 1);
    *module = (HlAllocatorModule){opened, allocators->modules->len + 1, question->is_executable != 0,
                                  .plan = HL_NO_PLAN};
    g_ptr_array_add(allocators->modules, module);
    if (!may_have_allocator(opened, question))
        return module;
    module->entries = hl_find_entry_points(opened);
    if (module->entries.list->len > 0)
        module->obstacle = plan_diversions(module);
    return module;
}

HlModuleAnswer hl_allocators_plan(HlAllocators *allocators, int fd, const HlModuleQuestion *question,
                                  int *plan_fd)
{
    g_autofree char *key = hl_sent_module_key(fd, NULL);
    HlAllocatorModule *module = key ? g_hash_table_lookup(allocators->by_file, key) : NULL;
    HlModule *opened = key && !module ? hl_sent_module_open(fd, allocators->context, NULL) : NULL;
    if (opened) {
        module = add_module(allocators, opened, question);
        g_hash_table_insert(allocators->by_file, g_steal_pointer(&key), module);
    }
    if (!module ||
        hl_dynamic_section_address(hl_elf_module_file(module->module)) != question->dynamic_section)
        return (HlModuleAnswer){0};
    *plan_fd = module->plan.fd;
    return (HlModuleAnswer){module->id, module->plan.size};
}

/* Whether a function of the user's whose name ends in `name` has an inlined copy; or with `is_exact`, has
 * that name. */
static gboolean is_inlined(HlModule *module, const char *name, gboolean is_exact)
{
    g_autoptr(HlPattern) pattern = hl_pattern_new(name);
    g_autoptr(GPtrArray) matches = hl_module_find(module, pattern);
    for (guint i = 0; i < matches->len; i++) {
        const HlMatch *match = matches->pdata[i];
        const char *found = match->function->name;
        if (match->function->origin > HL_ORIGIN_TOOLCHAIN && hl_last(match->copies, HlCopy)->scope != 0 &&
            (is_exact ? strcmp(found, name) == 0
                      : strstr(found, "GlobalAlloc>::") && g_str_has_suffix(found, name)))
            return TRUE;
    }
    return FALSE;
}

static gboolean has_pool_without_debug_info(const HlAllocatorModule *module)
{
    return module->is_pool && !hl_elf_section(hl_elf_module_file(module->module), ".debug_info");
}

char *hl_describe_hidden_allocator(const HlAllocatorModule *module)
{
    const char *name = module->module->name;
    if (!module->entries.list || module->entries.is_known)
        return NULL;
    const char *stripped = hl_find_allocator_by_messages(hl_elf_module_file(module->module));
    if (stripped && module->entries.list->len == 0)
        return g_strdup_printf("%s has %s linked in, but not its symbols\nbuild it without stripping", name,
                               stripped);
    if (module->entries.list->len > 0 && !module->is_pool)
        return NULL;
    if (is_inlined(module->module, "alloc", FALSE))
        return g_strdup_printf(
            "the #[global_allocator] of %s was inlined\nmark its methods #[inline(never)] for this run",
            name);
    gboolean is_certain =
        is_inlined(module->module, "operator new", TRUE) || is_inlined(module->module, "malloc", TRUE);
    if (!is_certain && !has_pool_without_debug_info(module))
        return NULL;
    return g_strdup_printf(
        "the allocator of %s %s inlined\nmark its functions as never to be inlined, for this run", name,
        is_certain ? "was" : "may have been");
}
