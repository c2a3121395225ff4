/* The trace agent: places the probes that the recorder has planned, and reports their hits.
 *
 * A hit can come between any two instructions of the program, also in a signal handler. So the agent keeps
 * every register: it is compiled to use no vector register, and calls nothing outside itself except
 * under hl_run_sheltered. */
#pragma once

#include "probes/probes.h"

/* handler.S: what stubs call, and a function that reports `hit` just as a stub does. */
void hl_hit_handler(void);
void hl_imitate_stub(uint32_t hit);

/* hits.c */
void hl_take_hit(uint32_t hit, uint64_t cfa);
void hl_hits_set_up(void);

/* Of this thread. A size of 0 means that it has none. */
void hl_note_signal_stack(const void *start, size_t size);

/* Runs `task` with signals blocked, the vector registers saved, and the thread's hits ignored, as the
 * functions of the C library that it calls may have probes. */
void hl_run_sheltered(void (*task)(void *data), void *data);

/* Sends an event that has no tail. Not under hl_run_sheltered. */
void hl_send(HlAgentEventKind kind, const void *payload);

/* The time of the agent's clock. */
static inline uint64_t hl_ticks(void)
{
    return hl_agent_ticks(hl_plan.has_counter, hl_read_clock);
}

/* start.c: gives probes to the modules that are new.
 *
 * The loader calls an empty function, for debuggers to stop at, after it has mapped a module and before that
 * module's constructors run. That function has a probe, so no code of a module runs before it has its own. */
void hl_loader_scan(void);
