/* Finds the separate file that holds a stripped module's debug info. */
#pragma once

#include "base/context.h"
#include "module/elf/file.h"

gboolean hl_elf_has_dwarf(const HlElfFile *file);

/* By build id, then by .gnu_debuglink. NULL if there is none; one from another build is refused with a
 * warning. */
HlElfFile *hl_elf_find_debug_file(const HlElfFile *file, const HlContext *context);
