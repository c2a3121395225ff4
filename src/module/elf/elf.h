/* The Module of an ELF file. Opening is quick: symbols and debug info are read on first use. */
#pragma once

#include "module/elf/symbols.h"
#include "module/module.h"

/* A program, library, object file or kernel module; or an archive of object files. */
HlModule *hl_elf_module_open(const char *path, const HlContext *context, GError **error);

/* The same for a file that is read from `path` but known as `name`, as through /proc. */
HlModule *hl_elf_module_open_as(const char *path, const char *name, const HlContext *context, GError **error);

/* Right after opening a file of a process in a container; see HlModule. Borrows `root`. */
void hl_elf_module_set_root(HlModule *module, const char *root);

/* The running kernel's vDSO, from this process's own copy. */
HlModule *hl_elf_module_open_vdso(const HlContext *context, GError **error);

/* The rest is for a module that is one ELF file. */

const HlElfFile *hl_elf_module_file(const HlModule *module);

/* The best symbol that covers `address`, or NULL. */
const HlSymbol *hl_elf_module_symbol(HlModule *module, guint64 address);

/* The DWARF number of the register that holds a parameter, or its `member` if that is not NULL, at a
 * function's `entry`. Positions count from 0, as in the source. -1 if the debug info does not tell. */
int hl_elf_module_parameter_register(HlModule *module, guint64 entry, guint position, const char *member);

/* The addresses of its .text section. */
HlRange hl_elf_module_text(const HlModule *module);
