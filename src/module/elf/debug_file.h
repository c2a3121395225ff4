/* Finds the separate files that hold a module's debug info. One from another build is refused with a warning.
 */
#pragma once

#include "base/context.h"
#include "module/elf/debuginfod.h"
#include "module/elf/file.h"

gboolean hl_elf_has_dwarf(const HlElfFile *file);

/* By build id, by .gnu_debuglink, from debuginfod, or else the MiniDebugInfo inside. NULL if there is none.
 */
HlElfFile *hl_elf_find_debug_file(const HlElfFile *file, HlDebuginfod *debuginfod, const HlContext *context);

/* The file into which dwz moved what `file` shares with others. NULL if it needs none, or with a warning. */
HlElfFile *hl_elf_find_shared_debug_file(const HlElfFile *file, HlDebuginfod *debuginfod,
                                         const HlContext *context);

/* The DWARF package of a program whose debug info is in the file `holder`, which may be the program itself.
 * A package has no build id; its units are checked one by one when they are used. NULL if there is none. */
HlElfFile *hl_elf_find_package(const char *program, const char *holder, const HlContext *context);
