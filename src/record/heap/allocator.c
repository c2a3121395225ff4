/* Recognises static programs, and allocators that are linked in. */
#include "record/heap/allocator.h"

#include "base/files.h"
#include "module/elf/file.h"
#include "record/agent/preload.h"

#define ONLY_RESIDENT "so its allocations cannot be seen, only its resident memory"

typedef struct {
    const char *allocator; /* a function that shows one */
    gboolean has_rust_allocator;
    gboolean has_rust_default;
} Signs;

static void read_symbols(const HlElfFile *file, const char *table, Signs *signs)
{
    static const char *const allocators[] = {"malloc",    "_rjem_malloc", "_rjem_mallocx",     "je_malloc",
                                             "tc_malloc", "mi_malloc",    "mi_malloc_aligned", NULL};
    const HlElfSection *section = hl_elf_section(file, table);
    Elf_Data *data = section ? elf_getdata(section->handle, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(file->elf, section->header.sh_link, symbol.st_name);
        if (!name || symbol.st_shndx == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        if (g_strv_contains(allocators, name))
            signs->allocator = name;
        signs->has_rust_allocator |= g_str_has_suffix(name, "__rust_alloc");
        signs->has_rust_default |= strstr(name, "__rdl_alloc") && !strstr(name, "error");
    }
}

gboolean hl_warn_of_unwatchable_program(const char *path, HlSink *sink)
{
    g_autoptr(HlElfFile) file = hl_elf_file_open(path, NULL);
    if (!file)
        return FALSE;
    const char *name = hl_path_base(path);
    if (hl_is_linked_statically(file) && hl_elf_section(file, ".go.buildinfo")) {
        hl_warn(sink, "static-program",
                "%s is a Go program, " ONLY_RESIDENT
                "\nwrite a heap profile with Go's runtime/pprof, and open that with `hotloupe report FILE`",
                name);
        return TRUE;
    }
    if (hl_is_linked_statically(file)) {
        hl_warn(sink, "static-program",
                "%s is linked statically, " ONLY_RESIDENT
                "\nlink it dynamically for this run: without -static, or for a -gnu target in Rust",
                name);
        return TRUE;
    }
    if (hl_is_built_for_musl(file)) {
        hl_warn(sink, "musl-program",
                "%s is built for musl, " ONLY_RESIDENT "\nbuild it for glibc for this run", name);
        return TRUE;
    }
    return FALSE;
}

gboolean hl_warn_of_hidden_allocator(const char *path, const char *name, gboolean is_subject, HlSink *sink)
{
    g_autoptr(HlElfFile) file = hl_elf_file_open(path, NULL);
    if (!file)
        return FALSE;
    Signs signs = {0};
    read_symbols(file, ".dynsym", &signs);
    read_symbols(file, ".symtab", &signs);
    if (signs.allocator)
        hl_warn(sink, is_subject ? "own-allocator" : "process-unseen",
                "%s has an allocator linked in (it defines %s), " ONLY_RESIDENT "\n%s", name, signs.allocator,
                signs.has_rust_allocator
                    ? "take out its #[global_allocator] for this run"
                    : "build it without that for this run, or link it as a shared library");
    else if (signs.has_rust_allocator && !signs.has_rust_default)
        hl_warn(sink, "own-allocator",
                "%s sets a #[global_allocator], so only what that passes on to malloc is seen\nunless it "
                "wraps std::alloc::System, take it out for this run",
                name);
    return signs.allocator != NULL;
}
