/* Reads a program's headers, and asks its dynamic loader. */
#include "record/trace/program.h"

#include "base/files.h"
#include "record/agent/preload.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static const GElf_Phdr *find_segment(const HlElfFile *file, guint32 type)
{
    for (guint i = 0; i < file->segments->len; i++)
        if (hl_at(file->segments, GElf_Phdr, i)->p_type == type)
            return hl_at(file->segments, GElf_Phdr, i);
    return NULL;
}

guint64 hl_dynamic_section_address(const HlElfFile *file)
{
    const GElf_Phdr *segment = find_segment(file, PT_DYNAMIC);
    return segment ? segment->p_vaddr : 0;
}

static gboolean has_text_relocations(const HlElfFile *file)
{
    HlCursor entries = hl_elf_section_raw(file, hl_elf_section(file, ".dynamic"));
    while (!entries.failed) {
        guint64 tag = hl_cursor_u64(&entries);
        guint64 value = hl_cursor_u64(&entries);
        if (tag == DT_TEXTREL || (tag == DT_FLAGS && value & DF_TEXTREL))
            return TRUE;
    }
    return FALSE;
}

const char *hl_find_patch_obstacle(const HlElfFile *file)
{
    if (file->header.e_machine != EM_X86_64 || file->word_size != sizeof(guint64))
        return "its code is not for x86-64, the only architecture that has probes";
    if (hl_elf_section(file, ".go.buildinfo"))
        return "it is Go code, whose stacks have no room for probes";
    if (has_text_relocations(file))
        return "its code is changed by the dynamic loader (text relocations); build it with -fPIC";
    return NULL;
}

/* The dynamic loader preloads nothing into a program that gains rights when it starts. */
static gboolean gains_rights(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return FALSE;
    return (status.st_mode & S_ISUID && status.st_uid != getuid()) ||
           (status.st_mode & S_ISGID && status.st_gid != getgid()) ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

gboolean hl_check_traceable(const HlElfFile *file, const char *path, GError **error)
{
#ifndef __x86_64__
    return hl_fail(error, HL_ERROR_FAILED,
                   "`trace` works only on x86-64 machines\n`hotloupe cpu` and `hotloupe wall` work here too");
#endif
    if (!file)
        return TRUE;
    const char *name = hl_path_base(path);
    const char *obstacle = hl_find_patch_obstacle(file);
    if (obstacle)
        return hl_fail(error, HL_ERROR_FAILED, "cannot trace %s: %s\n`hotloupe cpu` needs no probes", name,
                       obstacle);
    if (hl_is_linked_statically(file))
        return hl_fail(
            error, HL_ERROR_FAILED,
            "cannot trace %s: it is linked statically, so it cannot load hotloupe's library\nlink it "
            "dynamically for this run: without -static, or for a -gnu target in Rust",
            name);
    if (hl_is_built_for_musl(file))
        return hl_fail(error, HL_ERROR_FAILED,
                       "cannot trace %s: it is built for musl\nbuild it for glibc for this run", name);
    if (gains_rights(path))
        return hl_fail(error, HL_ERROR_FAILED,
                       "cannot trace %s: it is set-user-ID, set-group-ID or has capabilities, so it cannot "
                       "load hotloupe's library\n"
                       "trace a plain copy of it",
                       name);
    return TRUE;
}

gboolean hl_may_load_more_code(const HlElfFile *file)
{
    static const char *const names[] = {"dlopen", "dlmopen", "execl",       "execle",      "execlp",
                                        "execv",  "execve",  "execvp",      "execvpe",     "fexecve",
                                        "popen",  "system",  "posix_spawn", "posix_spawnp"};
    const HlElfSection *section = hl_elf_section(file, ".dynstr");
    if (!section)
        return TRUE;
    HlCursor strings = hl_elf_section_raw(file, section);
    for (guint i = 0; i < G_N_ELEMENTS(names); i++)
        if (memmem(strings.bytes, strings.size, names[i], strlen(names[i]) + 1))
            return TRUE;
    return FALSE;
}

/* With --list the loader maps the libraries, runs none of their code, and prints `NAME => PATH (ADDRESS)`. */
GStrv hl_list_libraries(const HlElfFile *file, const HlProgram *program)
{
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    const GElf_Phdr *segment = find_segment(file, PT_INTERP);
    HlCursor name = segment ? hl_elf_read(file, segment->p_vaddr) : (HlCursor){.failed = TRUE};
    g_autofree char *absolute = g_canonicalize_filename(program->path, NULL);
    const char *argv[] = {hl_cursor_string(&name), "--list", absolute, NULL};
    g_autofree char *output = NULL;
    if (name.failed || !g_spawn_sync(program->folder, (char **)argv, program->environment,
                                     G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL, NULL, NULL))
        return g_strv_builder_end(paths);
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *arrow = strstr(*line, " => ");
        char *address = g_strrstr(*line, " (0x");
        if (!arrow || !address || address <= arrow)
            continue;
        *address = '\0';
        g_autofree char *path = g_canonicalize_filename(arrow + strlen(" => "), program->folder);
        g_strv_builder_add(paths, path);
    }
    return g_strv_builder_end(paths);
}
