/* The seccomp filters that the program has installed, which may kill it for a system call of the agent's. */
#pragma once

#include <stdbool.h>

/* Whether the call would run, or at least fail with an errno. It has HL_SYSTEM_CALL_ARGUMENTS arguments. */
bool hl_seccomp_allows(long number, const long *arguments);

/* Each agent defines this. It is called just before a filter takes effect, when hl_seccomp_allows already
 * knows it and hl_next_syscall can still make any call that it forbids. */
void hl_agent_prepare_for_filter(void);
