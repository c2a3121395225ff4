/* A program's loader, and the environment that makes it load an agent. */
#include "record/agent/preload.h"

#include "base/files.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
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

static gboolean is_open_to_all(const char *path)
{
    g_autofree char *part = realpath(path, NULL);
    struct stat status;
    for (mode_t right = S_IROTH; part && strcmp(part, "/") != 0; right = S_IXOTH) {
        if (stat(part, &status) != 0 || !(status.st_mode & right))
            return FALSE;
        g_autofree char *inner = part;
        part = g_path_get_dirname(inner);
    }
    return TRUE;
}

/* A program that root starts may go on as another user, who must be able to load the library too. NULL if no
 * such copy can be made; that user's programs are then reported as unseen. */
static char *copy_for_all(const char *path)
{
    struct statvfs system;
    g_autofree char *bytes = NULL;
    gsize size;
    if (statvfs(g_get_tmp_dir(), &system) != 0 || system.f_flag & ST_NOEXEC ||
        !g_file_get_contents(path, &bytes, &size, NULL))
        return NULL;
    g_autofree char *folder = g_dir_make_tmp("hotloupe-XXXXXX", NULL);
    if (!folder)
        return NULL;
    char *copy = g_build_filename(folder, hl_path_base(path), NULL);
    if (g_file_set_contents_full(copy, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0644, NULL) &&
        chmod(copy, 0644) == 0 && chmod(folder, 0755) == 0)
        return copy;
    hl_preload_clear(&(HlPreload){.copy = copy});
    return NULL;
}

void hl_preload_clear(HlPreload *preload)
{
    if (preload->held)
        (void)fclose(preload->held);
    if (preload->copy) {
        g_autofree char *folder = g_path_get_dirname(preload->copy);
        unlink(preload->copy);
        rmdir(folder);
    }
    g_free(preload->copy);
    *preload = (HlPreload){0};
}

gboolean hl_preload(HlPreload *preload, const char *name, GStrv *environment, GError **error)
{
    g_autofree char *path = hl_find_agent(name, error);
    if (!path)
        return FALSE;
    /* LD_PRELOAD has no quoting. */
    static const char unquotable[] = " :$";
    if (geteuid() == 0 && (!is_open_to_all(path) || strpbrk(path, unquotable)) &&
        (preload->copy = copy_for_all(path))) {
        g_free(path);
        path = g_strdup(preload->copy);
    }
    if (strpbrk(path, unquotable)) {
        if (!(preload->held = fopen(path, "re")))
            return hl_fail_errno(error, "cannot open %s", path);
        g_free(path);
        path = g_strdup_printf("/proc/%d/fd/%d", getpid(), fileno(preload->held));
    }
    prepend(environment, "LD_PRELOAD", path);
    /* agents/sanitizers.c gives the reason. */
    prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return TRUE;
}
