/* What a recorder asks of the kernel for itself. Each is a wish: recording goes on if it is refused. */
#pragma once

/* From Linux 6.12 on, a thread that asks for short time slices gets a core sooner when it wakes. This applies
 * to the calling thread. */
void hl_ask_for_short_slices(void);

/* Real-time priority, which takes a privilege; or else short slices. */
void hl_ask_to_preempt(void);

/* Raises the limit on open files as far as it goes. */
void hl_allow_many_files(void);
