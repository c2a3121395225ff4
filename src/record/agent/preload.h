/* Gets an agent into a program, and knows which programs cannot take one. */
#pragma once

#include "base/error.h"
#include "module/elf/file.h"

#define HL_CANNOT_PRELOAD                                                                                   \
    "hotloupe's library cannot watch a program that is static, set-user-ID, 32-bit or built for musl, nor " \
    "one "                                                                                                  \
    "that is started without LD_PRELOAD, under a seccomp allow-list or with a `ulimit -f` below 3 MB"

gboolean hl_is_linked_statically(const HlElfFile *file);
gboolean hl_is_built_for_musl(const HlElfFile *file);

/* Finds the library `name` beside the executable or where it is installed, and adds it to `*environment`.
 * Sets
 * `*held` to a descriptor that must stay open while programs start, or to -1. */
gboolean hl_preload(const char *name, GStrv *environment, int *held, GError **error);
