/* What the timer agent's files share. */
#pragma once

#include "export.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* A real-time signal far from both ends of their range, where programs and runtimes take theirs. */
#define HL_TIMER_SIGNAL 53

/* signals.c */

/* Installs `handler`, and from then on keeps the program from replacing or blocking it. */
bool hl_signal_claim(void (*handler)(int, siginfo_t *, void *));

/* In the calling thread. */
void hl_signal_unblock(void);

/* Does what the program has asked for, with a signal of our number that is not from our timers. */
void hl_signal_pass_on(siginfo_t *info, void *context);

/* signal_stack.c */

/* Memory for one thread's samples to be taken on; NULL if there is none. */
void *hl_signal_stack_new(void);
void hl_signal_stack_free(void *memory);

/* Takes `memory`, and makes it the calling thread's alternate stack. */
void hl_signal_stack_install(void *memory);

/* Frees the calling thread's, when it ends. */
void hl_signal_stack_remove(void);

/* sample.c */

/* Says that the calling thread's stack is readable from `low` to `high`. */
void hl_sample_know_stack(uint64_t low, uint64_t high);

/* In the signal handler. */
void hl_take_sample(const ucontext_t *context, uint64_t cpu_time);
