/* Gives the program's modules the probes that the recorder plans for them. The trace agent and the heap agent
 * both do this. */
#pragma once

#include "probe/plan.h"
#include "writer.h"

/* Each agent defines this: where its stubs lead. */
extern void (*const hl_probe_handler)(void);

/* loader.c */
void hl_loader_set_up(void);

/* Looks for modules that were loaded or unloaded, and gives probes to the new ones. No code of those may have
 * run yet, and the loader must hold its lock, or be starting the program. */
void hl_loader_probe_new_modules(void);

/* For an agent that does not look after each unloading: the loader has freed `block`, which may be its record
 * of a module. */
void hl_loader_notice_free(const void *block);

/* Calls `send` for the modules that the recorder does not know this process to have. */
void hl_loader_announce(void (*send)(HlAgentEventKind kind, const void *payload));

/* Whether any module has been given a probe. */
bool hl_loader_has_probed(void);

/* patch.c: the memory that holds a module's stubs. */
typedef struct {
    void *start;
    size_t size;
} HlStubs;

/* Places all of the plan's probes in the module at `bias`, or none. No thread may be inside that module. */
HlModuleState hl_apply_plan(const HlProbePlan *plan, uint64_t bias, HlStubs *stubs);
