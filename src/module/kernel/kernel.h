/* The running kernel's code, as modules: vmlinux and loadable modules where their files are at hand, each
 * JIT-compiled BPF program, and for the rest kallsyms with the bytes of /proc/kcore. */
#pragma once

#include "module/module.h"

/* The path of the module that kallsyms gives. Its build id is that of the boot. */
#define HL_KERNEL_PATH "[kernel]"

typedef struct HlKernel HlKernel;

HlKernel *hl_kernel_open(const HlContext *context);
void hl_kernel_free(HlKernel *kernel);

/* Whether it has that build id, unless that is NULL, and the symbol at that address. */
gboolean hl_kernel_is_the_one(const HlKernel *kernel, const char *build_id, const char *symbol,
                              guint64 address);

/* The module that has a kernel address, which the kernel keeps; and the address within it. */
HlModule *hl_kernel_locate(HlKernel *kernel, guint64 address, guint64 *inside);

/* The module of kallsyms and kcore alone. */
HlModule *hl_kallsyms_module_new(const HlContext *context);

/* 0 if there is no such symbol, or addresses are hidden. */
guint64 hl_kallsyms_find(HlModule *module, const char *name);

/* The name of the loadable module that has an address, or NULL. */
const char *hl_kallsyms_owner(HlModule *module, guint64 address);
