/* Optional libraries, loaded when they are first needed. */
#pragma once

#include <glib.h>

/* The first of `names` that loads, or NULL. It stays loaded. `found` may be NULL. */
void *hl_library_open(const char *const *names, const char **found);

/* Fills `functions`, a struct of nothing but function pointers, with those of `names`, in order. */
gboolean hl_library_bind(void *library, const char *const *names, void *functions, GError **error);
