/* Knows these functions by their names. */
#include "module/failures.h"

#include "base/spelling.h"

gboolean hl_is_bounds_report(const char *name)
{
    static const char *const names[] = {"core::panicking::panic_bounds_check", "core::slice::*_fail*",
                                        "core::str::slice_error_fail*", "std::__throw_out_of_range*", NULL};
    return hl_any_wildcard_matches(names, name);
}

gboolean hl_is_failure_report(const char *name)
{
    static const char *const names[] = {"core::panicking::*",     "std::panicking::begin_panic*",
                                        "core::*::unwrap_failed", "core::*::expect_failed",
                                        "core::cell::panic_*",    "std::__throw_*",
                                        "__assert_fail*",         NULL};
    return hl_is_bounds_report(name) || hl_any_wildcard_matches(names, name);
}
