/* The build of a C# program: its assembly, and the files beside it that it needs to run. */
#pragma once

#include "target/target.h"

/* It differs whenever one of the files does. */
char *hl_assemblies_checksum(const HlProgram *program);

/* `folder` must not exist. It does so only once it is whole. */
gboolean hl_assemblies_copy(const HlProgram *program, const char *folder, GError **error);

/* The same program, run from such a copy. */
HlProgram *hl_program_from_copy(const HlProgram *program, const char *folder);

/* Opens one assembly as a target on the runtime `variant`. Borrows all that it is given. */
HlTarget *hl_assembly_target_open(const char *path, const char *variant, const HlContext *context,
                                  GError **error);
