/* Gets an agent into a program, and knows which programs cannot take one. */
#pragma once

#include "base/error.h"
#include "module/elf/file.h"

#include <stdio.h>

#define HL_CANNOT_PRELOAD                                                                                   \
    "hotloupe's library cannot watch a program that is static, set-user-ID, 32-bit or built for musl, nor " \
    "one "                                                                                                  \
    "that is started without LD_PRELOAD, under a seccomp allow-list or with a `ulimit -f` below 3 MB"

gboolean hl_is_linked_statically(const HlElfFile *file);
gboolean hl_is_built_for_musl(const HlElfFile *file);

/* What must last while programs start. All zeros is nothing. */
typedef struct {
    FILE *held;
    char *copy; /* in a folder of its own */
} HlPreload;

/* Finds the library `name` beside the executable or where it is installed, and adds it to `*environment`.
 * Clear `preload` also after a failure. */
gboolean hl_preload(HlPreload *preload, const char *name, GStrv *environment, GError **error);
void hl_preload_clear(HlPreload *preload);
