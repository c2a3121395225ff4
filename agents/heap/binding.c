/* Finds the functions that the agent stands in for, and has every library bound to the agent's. */
#include "heap/calls.h"
#include "text.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

HlNextFunctions hl_next;

/* Any function that only the C library has. */
static const void *libc_code;

void *hl_find_symbol(void *handle, const char *name)
{
    HlPlace outer = hl_place;
    hl_place = HL_IN_ALLOCATOR;
    void *symbol = dlsym(handle, name);
    /* The first call hands out the message, and the second frees it. */
    while (!symbol && dlerror())
        continue;
    hl_place = outer;
    return symbol;
}

/* libc has all these, and dlsym allocates only when it fails. */
void hl_find_next_functions(void)
{
#define FIND(name) hl_next.name = hl_find_symbol(RTLD_NEXT, #name);
    HL_MALLOC_FAMILY(FIND)
    FIND(malloc_usable_size)
    FIND(mmap)
    FIND(munmap)
    FIND(mremap)
    FIND(exit)
    FIND(_exit)
    libc_code = hl_find_symbol(RTLD_NEXT, "__libc_start_main");
}

/* NULL if `code` is in no module. */
static const struct link_map *module_of(const void *code)
{
    struct dl_find_object module;
    return _dl_find_object && _dl_find_object((void *)code, &module) == 0 ? module.dlfo_link_map : NULL;
}

bool hl_is_of_allocator(const void *code)
{
    return module_of(code) && module_of(code) == module_of(hl_next.malloc);
}

bool hl_is_of_libc(const void *code)
{
    return module_of(code) && module_of(code) == module_of(libc_code);
}

/* Where the dynamic section is read-only, the loader leaves its addresses as they are in the file. */
static uint64_t dynamic_address(const struct link_map *module, int64_t tag)
{
    for (const ElfW(Dyn) *entry = module->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_ptr < module->l_addr ? entry->d_un.d_ptr + module->l_addr
                                                      : entry->d_un.d_ptr;
    return 0;
}

/* NULL unless the agent stands in for the function of that name and address. */
static const void *stand_in_for(const char *name, uint64_t address)
{
#define MATCH(function)                                                            \
    if (address == (uint64_t)hl_next.function && hl_is_same_text(name, #function)) \
        return hl_own_##function;
    HL_MALLOC_FAMILY(MATCH)
    return NULL;
}

/* That segment has the symbols, and with some linkers the code too. */
static long protection_of_first_segment(const struct link_map *library)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)library->l_addr;
    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(library->l_addr + header->e_phoff);
    while (segment->p_type != PT_LOAD)
        segment++;
    return segment->p_flags & PF_X ? PROT_READ | PROT_EXEC : PROT_READ;
}

/* A library that is opened with RTLD_DEEPBIND looks in its own dependencies first, and so finds libc's malloc
 * before ours. So the entries of libc's symbol table, in this process's private copy, are made to give ours.
 * That is left alone if malloc leads to another library, which may itself look up libc's. */
void hl_redirect_libc_symbols(void)
{
    if (!hl_is_of_libc(hl_next.malloc))
        return;
    const struct link_map *libc = module_of(libc_code);
    uint64_t symbols = dynamic_address(libc, DT_SYMTAB);
    uint64_t names = dynamic_address(libc, DT_STRTAB);
    uint64_t first_page = symbols & ~(getauxval(AT_PAGESZ) - 1);
    /* The names follow the symbols. */
    long size = (long)(names - first_page);
    long protection = protection_of_first_segment(libc);
    if (!symbols || names <= symbols ||
        HL_SYSTEM_CALL(mprotect, (long)first_page, size, protection | PROT_WRITE) != 0)
        return;
    for (ElfW(Sym) *symbol = (ElfW(Sym) *)symbols; (uint64_t)(symbol + 1) <= names; symbol++) {
        const void *ours =
            stand_in_for((const char *)names + symbol->st_name, libc->l_addr + symbol->st_value);
        if (ours)
            symbol->st_value = (uint64_t)ours - libc->l_addr;
    }
    HL_SYSTEM_CALL(mprotect, (long)first_page, size, protection);
}
