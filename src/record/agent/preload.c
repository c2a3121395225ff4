/* A program's loader, and the environment that makes it load an agent. */
#include "record/agent/preload.h"

#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

/* NULL if the program names none. */
static const char *loader_of(const HlElfFile *file)
{
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = hl_at(file->segments, GElf_Phdr, i);
        if (segment->p_type != PT_INTERP)
            continue;
        HlCursor path = hl_elf_read(file, segment->p_vaddr);
        return hl_cursor_string(&path);
    }
    return NULL;
}

gboolean hl_is_linked_statically(const HlElfFile *file)
{
    return !loader_of(file) && !g_str_has_prefix(hl_path_base(file->path), "ld-linux");
}

gboolean hl_is_built_for_musl(const HlElfFile *file)
{
    const char *loader = loader_of(file);
    return loader && g_str_has_prefix(hl_path_base(loader), "ld-musl");
}

/* Both variables are lists that are separated by colons. */
static void prepend(GStrv *environment, const char *variable, const char *item)
{
    g_autofree char *list = g_strjoin(":", item, g_environ_getenv(*environment, variable), NULL);
    *environment = g_environ_setenv(*environment, variable, list, TRUE);
}

gboolean hl_preload(const char *name, GStrv *environment, int *held, GError **error)
{
    *held = -1;
    g_autofree char *path = hl_find_agent(name, error);
    if (!path)
        return FALSE;
    /* LD_PRELOAD has no quoting. */
    if (strpbrk(path, " :$")) {
        if ((*held = open(path, O_RDONLY | O_CLOEXEC)) < 0)
            return hl_fail_errno(error, "cannot open %s", path);
        g_free(path);
        path = g_strdup_printf("/proc/%d/fd/%d", getpid(), *held);
    }
    prepend(environment, "LD_PRELOAD", path);
    /* agents/sanitizers.c gives the reason. */
    prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return TRUE;
}
