/* Finds out whom a thread in the futex system call waits for. */
#pragma once

#include "profile/profile.h"
#include "record/wall/task.h"

/* The reason is HL_WAIT_LOCK or HL_WAIT_THREAD, with a holder, where the memory proves that. Otherwise it is
 * HL_WAIT_FUTEX. The wait has no object. */
HlWait hl_futex_wait(const HlTask *task, const HlSystemCall *call);
