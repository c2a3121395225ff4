/* What .NET leaves: a trace of events, an assembly, or a portable PDB. */
#include "fuzz.h"
#include "module/clr/methods.h"
#include "module/clr/names.h"
#include "module/clr/pdb.h"

#include <unistd.h>

#define FIRST_METHOD 0x06000001
#define MOST_METHODS 16

static void read_events(GBytes *input)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("hotloupe-fuzz-XXXXXX", &path, NULL);
    if (write(fd, g_bytes_get_data(input, NULL), g_bytes_get_size(input)) < 0)
        g_error("cannot write the events");
    HlClrMethods *methods = hl_clr_methods_new(path);
    hl_clr_methods_read(methods);
    hl_clr_methods_free(methods);
    close(fd);
    unlink(path);
}

void fuzz_dotnet(GBytes *input, const HlContext *context)
{
    gsize size;
    const char *bytes = g_bytes_get_data(input, &size);
    if (size == 0)
        return;
    if (bytes[0] == 'N')
        read_events(input);
    g_autofree char *text = g_strndup(bytes, size);
    HlManagedName name = hl_managed_name_parse(text);
    hl_managed_name_clear(&name);

    g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
    g_autoptr(GHashTable) types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(HlAssembly) assembly = hl_assembly_new(input, NULL);
    if (assembly)
        hl_assembly_list_types(assembly, types);
    HlMetadata pdb;
    gboolean is_pdb = hl_metadata_read(&pdb, hl_cursor(bytes, size));
    for (guint32 token = FIRST_METHOD; token < FIRST_METHOD + MOST_METHODS; token++) {
        if (assembly)
            g_array_unref(hl_assembly_sequence_points(assembly, token, strings));
        if (is_pdb)
            g_array_unref(hl_pdb_sequence_points(&pdb, token, strings));
    }
}
