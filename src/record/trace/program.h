/* What is found out about a program before it is started for a trace. */
#pragma once

#include "module/elf/file.h"
#include "target/target.h"

/* Fails, with the reason, if the program in `file` cannot take probes. `file` is NULL for a script. */
gboolean hl_check_traceable(const HlElfFile *file, const char *path, GError **error);

/* Why the code of the file cannot be patched, as a clause about one of its functions; or NULL. */
const char *hl_find_patch_obstacle(const HlElfFile *file);

/* The address of the file's dynamic section, or 0. */
guint64 hl_dynamic_section_address(const HlElfFile *file);

/* Whether it calls a function that loads a library or starts a program. */
gboolean hl_may_load_more_code(const HlElfFile *file);

/* The paths of the libraries that the dynamic loader finds for it, without the loader's own. */
GStrv hl_list_libraries(const HlElfFile *file, const HlProgram *program);
