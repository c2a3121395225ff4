/* Cores differ in speed, by design or while their other hardware thread is busy. So two times can be compared
 * only if the choice of core favoured neither. */
#pragma once

#include <glib.h>
#include <sched.h>

/* Lets a process's first thread run only on the core that we are on; 0 is the caller. `allowed` gets the
 * cores that it had. FALSE, with no change, if our core is not among them. */
gboolean hl_pin_to_our_core(pid_t pid, cpu_set_t *allowed);

void hl_unpin(pid_t pid, const cpu_set_t *allowed);
