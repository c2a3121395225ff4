/* The program's loaded modules: their call-frame rows, and telling the recorder where their code lies. */
#pragma once

#include "unwind/cfi.h"

#include <dlfcn.h>

/* Tells the recorder of all modules that are loaded by now. The connection must be open. */
bool hl_modules_set_up(void);

/* Tells the recorder of the module, if it is new. `row` points to `cfi`, which is filled in too. */
bool hl_modules_find_row(uint64_t address, HlCfi *cfi, HlUnwindRow *row);

/* Code that the recorder has been told of; a failed cursor if the range is not all code. */
HlCursor hl_modules_code(uint64_t address, size_t size);

/* Changes when a module is unloaded: rows found before then are void. */
uint32_t hl_modules_generation(void);

extern struct dl_find_object hl_loader_module;

static inline bool hl_is_in_loader(uint64_t address)
{
    return address >= (uint64_t)hl_loader_module.dlfo_map_start &&
           address < (uint64_t)hl_loader_module.dlfo_map_end;
}

/* The loader frees a module's record after unmapping it and before it loads another, also where libc unloads
 * without dlclose. So each of the loader's frees is shown to this. */
void hl_modules_notice_free(const void *block);

/* For an agent that sees no frees: any module may have been unloaded. */
void hl_modules_forget(void);
