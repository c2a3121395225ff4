/* The kind of each warning names the gap; see profile/completeness.h. */
#include "record/heap/verdicts.h"

#include "base/units.h"

/* A few frees are missed when a process is started or a library is loaded. */
#define MANY_UNSEEN_FREES 16

#define BYTES(value) hl_format_bytes((double)(value)).text

static const HlAllocatorModule *module_at(const HlProcessHeap *heap, const HlAllocators *allocators,
                                          guint index)
{
    return hl_allocators_module(allocators, hl_at(heap->modules, HlModuleEvent, index)->id);
}

static const char *describe_state(HlModuleState state)
{
    switch (state) {
    case HL_MODULE_READY:
        return NULL;
    case HL_MODULE_DIFFERS:
        return "its code in memory is not that of its file";
    case HL_MODULE_IS_PROTECTED:
        return "the system does not let its code be changed";
    default:
        return "there was no room for its probes";
    }
}

/* A shared library's malloc is seen without probes. */
static guint judge_module(const HlAllocatorModule *module, HlModuleState state, gboolean is_subject,
                          HlSink *sink)
{
    if (!module || !module->entries.list || module->entries.list->len == 0)
        return 0;
    if (!module->is_program && module->entries.has_malloc)
        return 0;
    const char *obstacle = module->obstacle ? module->obstacle : describe_state(state);
    if (!obstacle)
        return module->entries.is_known ? HL_HEAP_UNUSED_UNKNOWN : 0;
    gboolean is_blind = module->is_program && (module->entries.has_malloc || module->entries.is_known);
    hl_warn(sink,
            !is_blind    ? "allocator-unseen"
            : is_subject ? "own-allocator"
                         : "process-unseen",
            "%s has an allocator linked in that cannot be watched: %s\nbuild it without that allocator for "
            "this run",
            module->module->name, obstacle);
    return is_blind && is_subject ? HL_HEAP_IS_BLIND : HL_HEAP_UNREACHABLE_UNKNOWN;
}

static char *find_hidden_allocator(const HlProcessHeap *heap, const HlAllocators *allocators)
{
    char *cause = NULL;
    for (guint i = 0; i < heap->modules->len && !cause; i++)
        if (module_at(heap, allocators, i))
            cause = hl_describe_hidden_allocator(module_at(heap, allocators, i));
    return cause;
}

/* `hidden_allocator` describes one, or is NULL. */
static const char *explain_unseen_memory(const HlResidence *residence, const char *hidden_allocator)
{
    if (!residence->has_agent)
        return "by then it had executed a program that cannot be watched";
    if (hidden_allocator)
        return hidden_allocator;
    return "it probably takes memory by sbrk or by a system call of its own\nbuild it with the system's "
           "allocator for this run";
}

/* A forked child has no modules of its own, and has its parent's memory. */
static guint judge_memory(const HlProcessHeap *heap, const HlAllocators *allocators, HlRecording *recording)
{
    const HlAllocatorModule *program = heap->modules->len > 0 ? module_at(heap, allocators, 0) : NULL;
    if (!program || !program->is_program)
        return 0;
    guint64 unseen = hl_residence_unexplained(&heap->residence, &heap->seen);
    gboolean has_pool = FALSE;
    for (guint i = 0; i < heap->modules->len; i++)
        has_pool |= module_at(heap, allocators, i) && module_at(heap, allocators, i)->is_pool;
    guint64 if_hidden = hl_residence_unexplained_by_heap(&heap->residence, &heap->seen, has_pool);
    g_autofree char *cause = unseen || if_hidden ? find_hidden_allocator(heap, allocators) : NULL;
    if (cause)
        unseen = MAX(unseen, if_hidden);
    if (!unseen)
        return 0;
    hl_warn(recording->context->sink, "memory-unseen",
            "%s had %s of anonymous memory resident, and the allocations that were seen explain only %s: %s",
            program->module->name, BYTES(heap->residence.anonymous),
            BYTES(heap->residence.anonymous - unseen), explain_unseen_memory(&heap->residence, cause));
    HlRun *run = &recording->profile->run;
    if (unseen > run->unseen_memory) {
        run->unseen_memory = unseen;
        run->resident_memory = heap->residence.anonymous;
    }
    return HL_HEAP_UNREACHABLE_UNKNOWN;
}

guint hl_judge_process(const HlProcessHeap *heap, gboolean is_subject, const HlAllocators *allocators,
                       HlRecording *recording)
{
    HlSink *sink = recording->context->sink;
    guint flags = 0;
    for (guint i = 0; i < heap->modules->len; i++)
        flags |= judge_module(module_at(heap, allocators, i), hl_at(heap->modules, HlModuleEvent, i)->state,
                              is_subject, sink);
    if (flags & HL_HEAP_IS_BLIND)
        return flags;
    if (heap->unseen_frees >= MANY_UNSEEN_FREES) {
        flags |= HL_HEAP_UNREACHABLE_UNKNOWN;
        hl_warn(sink, "frees-unseen",
                "blocks were freed without a call that could be seen, so the peak and the leaks are too "
                "high\nthe "
                "allocator's free may have been inlined, or it frees a whole arena at once; build without "
                "LTO, or "
                "with the system's allocator, for this run");
    }
    return flags | judge_memory(heap, allocators, recording);
}
