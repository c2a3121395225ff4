/* What the heap agent's two files share. */
#pragma once

#include "export.h"

#include <stdbool.h>

/* Like dlsym, but what that allocates is not the program's, and it leaves no error behind. */
void *hl_find_symbol(void *handle, const char *name);

/* Whether `function` is part of the library that malloc is forwarded to. */
bool hl_is_of_allocator(void *function);

/* Looks up where C++'s operators lead. That takes more stack than a thread may have when it first calls one.
 */
void hl_find_operators(void);
