/* The files are those that the target has listed in the program. */
#include "bench/assemblies.h"

#include "base/files.h"

#include <glib/gstdio.h>

static GBytes *read_part(const HlProgram *program, const char *name, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(program->assembly);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return hl_map_file(path, G_MAXUINT64, NULL, error);
}

char *hl_assemblies_checksum(const HlProgram *program)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    for (char **name = program->parts; *name; name++) {
        g_autoptr(GBytes) bytes = read_part(program, *name, NULL);
        g_checksum_update(checksum, (const guchar *)*name, (gssize)strlen(*name) + 1);
        if (bytes && g_bytes_get_size(bytes) > 0)
            g_checksum_update(checksum, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
    }
    return g_strdup(g_checksum_get_string(checksum));
}

static gboolean copy_part(const HlProgram *program, const char *name, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    if (g_mkdir_with_parents(parent, 0777) != 0)
        return hl_fail_errno(error, "cannot make %s", parent);
    g_autoptr(GBytes) bytes = read_part(program, name, error);
    return bytes && hl_write_file(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

gboolean hl_assemblies_copy(const HlProgram *program, const char *folder, GError **error)
{
    g_autofree char *draft = g_strdup_printf("%s.%08x", folder, g_random_int());
    gboolean is_whole = TRUE;
    for (char **name = program->parts; is_whole && *name; name++)
        is_whole = copy_part(program, *name, draft, error);
    if (is_whole && g_rename(draft, folder) != 0)
        is_whole = hl_fail_errno(error, "cannot make %s", folder);
    if (!is_whole)
        hl_remove_tree(draft);
    return is_whole;
}

HlProgram *hl_program_from_copy(const HlProgram *program, const char *folder)
{
    HlProgram *copy = hl_program_with(program, NULL);
    g_free(copy->assembly);
    copy->assembly = g_build_filename(folder, hl_path_base(program->assembly), NULL);
    char **word = copy->argv;
    while (strcmp(*word, program->assembly) != 0)
        word++;
    g_free(*word);
    *word = g_strdup(copy->assembly);
    return copy;
}

HlTarget *hl_assembly_target_open(const char *path, const char *variant, const HlContext *context,
                                  GError **error)
{
    HlTargetRequest request = {path, .purpose = HL_PURPOSE_BENCH, .build.runtime = variant};
    return hl_target_open(&request, context, error);
}
