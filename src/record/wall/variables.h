/* Names the global or static variable at an address of a running process. */
#pragma once

#include "process/machine.h"

typedef struct HlVariables HlVariables;

/* Borrows `machine`. */
HlVariables *hl_variables_new(HlMachine *machine);
void hl_variables_free(HlVariables *variables);

/* The variable that holds the address, as the source spells it. The caller frees it. NULL for the heap, for
 * stacks, and in a file without symbols. */
char *hl_variables_name(HlVariables *variables, guint32 pid, guint64 address);
