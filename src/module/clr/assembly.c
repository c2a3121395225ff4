/* An assembly is a PE file. Its headers lead to its metadata, and to a debug directory that names its PDB. */
#include "module/clr/assembly.h"

#include "base/arrays.h"
#include "base/files.h"
#include "base/limits.h"
#include "module/clr/pdb.h"

#include <libdeflate.h>

#define LARGEST_FILE ((guint64)1 << 30)

/* The user may rebuild a file while we read it. The large ones are the runtime's own. */
#define MOST_COPIED ((guint64)8 << 20)

#define PE_SIGNATURE 0x4550
#define PE_64_BIT 0x20b
#define SECTION_HEADER_SIZE 40
#define DEBUG_ENTRY_SIZE 28
#define GUID_SIZE 16

enum { DIRECTORY_DEBUG = 6, DIRECTORY_CLI = 14 };
enum { DEBUG_CODEVIEW = 2, DEBUG_EMBEDDED_PDB = 17 };

/* The columns that are read, of TypeDef and TypeRef. */
enum { TYPE_NAME = 1, TYPE_NAMESPACE = 2, TYPE_BASE = 3 };

struct HlAssembly {
    char *path;
    GBytes *image;
    HlCursor directories;
    HlCursor sections;
    HlMetadata metadata;
    gboolean has_sought_symbols;
    GBytes *pdb; /* or NULL */
    HlMetadata symbols;
};

static HlCursor all_of(GBytes *bytes)
{
    return hl_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

/* `directory` is at an address in the loaded image and a size. Gives those bytes of the file. */
static HlCursor follow_directory(const HlAssembly *assembly, HlCursor directory)
{
    guint32 address = hl_cursor_u32(&directory);
    guint32 size = hl_cursor_u32(&directory);
    for (HlCursor sections = assembly->sections; hl_cursor_left(&sections) > 0;) {
        HlCursor section = hl_cursor_at(hl_cursor_slice(&sections, SECTION_HEADER_SIZE), 12);
        guint32 offset = address - hl_cursor_u32(&section);
        if (offset >= hl_cursor_u32(&section))
            continue;
        HlCursor bytes = hl_cursor_at(all_of(assembly->image), (guint64)hl_cursor_u32(&section) + offset);
        return hl_cursor_slice(&bytes, size);
    }
    return (HlCursor){.failed = true};
}

static HlCursor read_directory(const HlAssembly *assembly, guint index)
{
    return follow_directory(assembly, hl_cursor_at(assembly->directories, 8 * index));
}

static gboolean read_headers(HlAssembly *assembly)
{
    HlCursor header = hl_cursor_at(all_of(assembly->image), 0x3c);
    hl_cursor_seek(&header, hl_cursor_u32(&header));
    guint32 signature = hl_cursor_u32(&header);
    hl_cursor_u16(&header); /* the machine */
    guint16 section_count = hl_cursor_u16(&header);
    hl_cursor_skip(&header, 12);
    guint16 optional_size = hl_cursor_u16(&header);
    hl_cursor_u16(&header);
    HlCursor optional = hl_cursor_slice(&header, optional_size);
    hl_cursor_seek(&optional, hl_cursor_u16(&optional) == PE_64_BIT ? 112 : 96);
    assembly->directories = hl_cursor_slice(&optional, hl_cursor_left(&optional));
    assembly->sections = hl_cursor_slice(&header, (guint64)section_count * SECTION_HEADER_SIZE);
    HlCursor metadata = follow_directory(assembly, hl_cursor_at(read_directory(assembly, DIRECTORY_CLI), 8));
    return signature == PE_SIGNATURE && hl_metadata_read(&assembly->metadata, metadata);
}

HlAssembly *hl_assembly_new(GBytes *image, const char *path)
{
    g_autoptr(HlAssembly) assembly = g_new0(HlAssembly, 1);
    assembly->path = g_strdup(path);
    assembly->image = g_bytes_ref(image);
    return read_headers(assembly) ? g_steal_pointer(&assembly) : NULL;
}

HlAssembly *hl_assembly_open(const char *path)
{
    g_autoptr(GBytes) image = hl_load_file(path, LARGEST_FILE, MOST_COPIED, NULL, NULL);
    return image ? hl_assembly_new(image, path) : NULL;
}

void hl_assembly_free(HlAssembly *assembly)
{
    g_clear_pointer(&assembly->pdb, g_bytes_unref);
    g_bytes_unref(assembly->image);
    g_free(assembly->path);
    g_free(assembly);
}

static const char *text_at(const HlMetadata *metadata, HlTable table, guint32 row, guint column)
{
    return hl_metadata_string(metadata, hl_metadata_cell(metadata, table, row, column));
}

/* The low two bits of `base` say whether it is a row of TypeDef or of TypeRef. */
static gboolean is_base_of_value_types(const HlMetadata *metadata, guint32 base)
{
    HlTable table = base & 1 ? HL_TABLE_TYPE_REF : HL_TABLE_TYPE_DEF;
    const char *name = text_at(metadata, table, base >> 2, TYPE_NAME);
    return !(base & 2) && (strcmp(name, "ValueType") == 0 || strcmp(name, "Enum") == 0) &&
           strcmp(text_at(metadata, table, base >> 2, TYPE_NAMESPACE), "System") == 0;
}

void hl_assembly_list_types(const HlAssembly *assembly, GHashTable *kinds)
{
    const HlMetadata *metadata = &assembly->metadata;
    for (guint32 type = hl_metadata_rows(metadata, HL_TABLE_TYPE_DEF); type > 0; type--) {
        const char *space = text_at(metadata, HL_TABLE_TYPE_DEF, type, TYPE_NAMESPACE);
        char *name = g_strconcat(space, *space ? "." : "",
                                 text_at(metadata, HL_TABLE_TYPE_DEF, type, TYPE_NAME), NULL);
        guint32 base = hl_metadata_cell(metadata, HL_TABLE_TYPE_DEF, type, TYPE_BASE);
        guint kind = is_base_of_value_types(metadata, base) ? HL_VALUE_TYPE : HL_REFERENCE_TYPE;
        guint known = GPOINTER_TO_UINT(g_hash_table_lookup(kinds, name));
        g_hash_table_insert(kinds, name, GUINT_TO_POINTER(known | kind));
    }
}

/* Takes `pdb`, which may be NULL. With a `guid`, it must be the PDB of that build. */
static gboolean adopt_symbols(HlAssembly *assembly, GBytes *pdb, const guint8 *guid)
{
    g_autoptr(GBytes) owned = pdb;
    HlMetadata *symbols = &assembly->symbols;
    if (!pdb || !hl_metadata_read(symbols, all_of(pdb)) || symbols->pdb_id.size < GUID_SIZE)
        return FALSE;
    if (guid && memcmp(symbols->pdb_id.bytes, guid, GUID_SIZE) != 0)
        return FALSE;
    assembly->pdb = g_steal_pointer(&owned);
    return TRUE;
}

/* The PDB is looked for beside the assembly, and then where the compiler wrote it, perhaps on Windows. */
static void find_pdb_file(HlAssembly *assembly, HlCursor entry)
{
    hl_cursor_u32(&entry); /* "RSDS" */
    const guint8 *guid = hl_cursor_take(&entry, GUID_SIZE);
    hl_cursor_u32(&entry); /* its age */
    g_autofree char *written = g_strdelimit(g_strdup(hl_cursor_string(&entry)), "\\", '/');
    if (entry.failed || !assembly->path)
        return;
    g_autofree char *folder = g_path_get_dirname(assembly->path);
    g_autofree char *beside = g_build_filename(folder, hl_path_base(written), NULL);
    if (!adopt_symbols(assembly, hl_load_file(beside, LARGEST_FILE, LARGEST_FILE, NULL, NULL), guid))
        adopt_symbols(assembly, hl_load_file(written, LARGEST_FILE, LARGEST_FILE, NULL, NULL), guid);
}

static GBytes *inflate_pdb(HlCursor entry)
{
    hl_cursor_u32(&entry); /* "MPDB" */
    guint32 size = hl_cursor_u32(&entry);
    HlCursor packed = hl_cursor_slice(&entry, hl_cursor_left(&entry));
    if (packed.size == 0 || size == 0 || size > MIN(LARGEST_FILE, hl_expansion_limit(packed.size)))
        return NULL;
    g_autofree guint8 *pdb = g_malloc(size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    gboolean is_whole = inflater && libdeflate_deflate_decompress(inflater, packed.bytes, packed.size, pdb,
                                                                  size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole ? g_bytes_new_take(g_steal_pointer(&pdb), size) : NULL;
}

gboolean hl_assembly_has_symbols(HlAssembly *assembly)
{
    if (assembly->has_sought_symbols)
        return assembly->pdb != NULL;
    assembly->has_sought_symbols = TRUE;
    HlCursor entries = read_directory(assembly, DIRECTORY_DEBUG);
    while (!assembly->pdb && hl_cursor_left(&entries) > 0) {
        HlCursor header = hl_cursor_at(hl_cursor_slice(&entries, DEBUG_ENTRY_SIZE), 12);
        guint32 kind = hl_cursor_u32(&header);
        guint32 size = hl_cursor_u32(&header);
        hl_cursor_u32(&header); /* its address when loaded */
        HlCursor start = hl_cursor_at(all_of(assembly->image), hl_cursor_u32(&header));
        HlCursor entry = hl_cursor_slice(&start, size);
        if (kind == DEBUG_CODEVIEW)
            find_pdb_file(assembly, entry);
        else if (kind == DEBUG_EMBEDDED_PDB)
            adopt_symbols(assembly, inflate_pdb(entry), NULL);
    }
    return assembly->pdb != NULL;
}

GArray *hl_assembly_sequence_points(HlAssembly *assembly, guint32 token, GStringChunk *strings)
{
    return hl_assembly_has_symbols(assembly) ? hl_pdb_sequence_points(&assembly->symbols, token, strings)
                                             : hl_array_new(HlSequencePoint);
}
