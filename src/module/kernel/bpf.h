/* The BPF programs that the kernel has compiled, with the source lines of their BTF. Asking takes root. */
#pragma once

#include "module/module.h"

/* A range of kernel addresses that is a module's. */
typedef struct {
    HlRange range;
    guint64 bias; /* a kernel address minus the module's own */
    HlModule *module;
} HlKernelRegion;

/* Appends a region, with a reference to its module, for each function of each program whose id is above
 * `*last_id`. `kallsyms` names what they call. */
void hl_bpf_find_programs(guint32 *last_id, HlModule *kallsyms, GArray *regions);
