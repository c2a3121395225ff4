/* Whether the system lets us see where a process waits. */
#pragma once

#include "base/error.h"

/* For a process that we did not start. If it may not be read, the error names the cause and the fix. */
gboolean hl_check_readable(guint32 pid, GError **error);

/* Fails if the kernel does not keep the counters that the polling tracker needs. */
gboolean hl_check_counters(GError **error);
