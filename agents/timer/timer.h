/* What the timer agent's files share. */
#pragma once

#include "export.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* A real-time signal far from both ends of their range, where programs and runtimes take theirs. */
#define HL_TIMER_SIGNAL 53

/* The function that the program would have called. It is looked up once, but not in a signal handler. */
#define HL_NEXT(name)                        \
    ({                                       \
        static void *_Atomic found;          \
        if (!found)                          \
            found = dlsym(RTLD_NEXT, #name); \
        (__typeof__(&(name)))found;          \
    })

/* Installs `handler`, and from then on keeps the program from replacing or blocking it. */
bool hl_signal_claim(void (*handler)(int, siginfo_t *, void *));

/* In the calling thread. */
void hl_signal_unblock(void);

/* Does what the program has asked for, with a signal of our number that is not from our timers. */
void hl_signal_pass_on(siginfo_t *info, void *context);

/* `low` and `high` bound the thread's own stack. */
void hl_take_sample(const ucontext_t *context, uint64_t time, uint64_t low, uint64_t high);
