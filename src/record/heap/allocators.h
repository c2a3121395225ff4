/* Plans the probes of the allocators that are linked into a program's modules, once for each file. */
#pragma once

#include "record/agent/modules.h"
#include "record/agent/protocol.h"
#include "record/heap/entry_points.h"

typedef struct {
    HlModule *module;
    guint32 id; /* from 1 */
    gboolean is_program;
    HlEntryPoints entries; /* zeros if the module was not looked into */
    gboolean is_pool;      /* it has an allocator of its own making, which does not call malloc */
    HlSharedPlan plan;
    char *obstacle; /* why the allocator cannot be watched, as a clause; or NULL */
} HlAllocatorModule;

typedef struct HlAllocators HlAllocators;

HlAllocators *hl_allocators_new(const HlContext *context);
void hl_allocators_free(HlAllocators *allocators);

/* An HlPlanProbes. */
HlModuleAnswer hl_allocators_plan(HlAllocators *allocators, int fd, const HlModuleQuestion *question,
                                  int *plan_fd);

/* NULL for an id that was not given out. */
const HlAllocatorModule *hl_allocators_module(const HlAllocators *allocators, guint32 id);

/* Whether the module has an allocator that the program may use without a call that can be seen: the likely
 * cause and its fix, or NULL. This reads debug info. */
char *hl_describe_hidden_allocator(const HlAllocatorModule *module);
