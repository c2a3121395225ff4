/* The library functions that only report a failed check. None of them returns. */
#pragma once

#include <glib.h>

/* Whether a function of this name reports an index that is out of range. */
gboolean hl_is_bounds_report(const char *name);

/* Whether it reports any failed check, those of an index among them. */
gboolean hl_is_failure_report(const char *name);
