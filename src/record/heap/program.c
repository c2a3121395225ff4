/* Recognises programs that load no library of ours. */
#include "record/heap/program.h"

#include "base/files.h"
#include "module/elf/file.h"
#include "record/agent/preload.h"

#define ONLY_RESIDENT "so its allocations cannot be seen, only its resident memory"

gboolean hl_warn_of_unwatchable_program(const char *path, HlSink *sink)
{
    g_autoptr(HlElfFile) file = hl_elf_file_peek(path);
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
