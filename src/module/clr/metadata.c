/* The tables follow one another with no directory, and a column is two or four bytes wide by the size of what
 * it points into. So finding one table takes the columns of all that come before it. */
#include "module/clr/metadata.h"

#define SIGNATURE 0x424a5342 /* "BSJB" */
#define PDB_ID_SIZE 20
#define MOST_COLUMNS 6

enum { WIDE_STRINGS = 1, WIDE_GUIDS = 2, WIDE_BLOBS = 4, HAS_EXTRA_WORD = 0x40 };

typedef enum {
    NO_COLUMN,
    U16,
    U32,
    STRING,
    GUID,
    BLOB,
    /* Rows of one table. */
    FIELD,
    METHOD,
    DOCUMENT,
    /* Coded indexes: a row of one of several tables, which the low bits name. */
    TYPE_DEF_OR_REF,
    RESOLUTION_SCOPE,
    COLUMN_KINDS
} Column;

static const struct {
    guint8 tag_bits;
    guint8 count;
    guint8 tables[4];
} indexes[COLUMN_KINDS] = {
    [FIELD] = {0, 1, {0x04}},
    [METHOD] = {0, 1, {0x06}},
    [DOCUMENT] = {0, 1, {HL_TABLE_DOCUMENT}},
    [TYPE_DEF_OR_REF] = {2, 3, {HL_TABLE_TYPE_DEF, HL_TABLE_TYPE_REF, 0x1b /* TypeSpec */}},
    [RESOLUTION_SCOPE] = {2,
                          4,
                          {HL_TABLE_MODULE, 0x1a /* ModuleRef */, 0x23 /* AssemblyRef */, HL_TABLE_TYPE_REF}},
};

/* The first tables of an assembly, and those of a PDB. */
static const guint8 schemas[HL_TABLES][MOST_COLUMNS + 1] = {
    [HL_TABLE_MODULE] = {U16, STRING, GUID, GUID, GUID},
    [HL_TABLE_TYPE_REF] = {RESOLUTION_SCOPE, STRING, STRING},
    [HL_TABLE_TYPE_DEF] = {U32, STRING, STRING, TYPE_DEF_OR_REF, FIELD, METHOD},
    [HL_TABLE_DOCUMENT] = {BLOB, GUID, BLOB, GUID},
    [HL_TABLE_METHOD_DEBUG_INFORMATION] = {DOCUMENT, BLOB},
};

static gboolean is_wide(const HlMetadata *metadata, Column column)
{
    static const guint8 heap_flags[COLUMN_KINDS] = {
        [STRING] = WIDE_STRINGS, [GUID] = WIDE_GUIDS, [BLOB] = WIDE_BLOBS};
    for (guint i = 0; i < indexes[column].count; i++)
        if (metadata->row_counts[indexes[column].tables[i]] >> (16 - indexes[column].tag_bits) != 0)
            return TRUE;
    return column == U32 || metadata->wide_heaps & heap_flags[column];
}

/* Of the table's first `count` columns, or of all that it has. */
static guint width_of_columns(const HlMetadata *metadata, guint table, guint count)
{
    guint width = 0;
    for (guint i = 0; i < count && schemas[table][i] != NO_COLUMN; i++)
        width += is_wide(metadata, schemas[table][i]) ? 4 : 2;
    return width;
}

static void read_tables(HlMetadata *metadata, HlCursor stream)
{
    hl_cursor_skip(&stream, 6); /* its version */
    metadata->wide_heaps = hl_cursor_u8(&stream);
    hl_cursor_u8(&stream);
    guint64 present = hl_cursor_u64(&stream);
    hl_cursor_u64(&stream); /* which are sorted */
    for (guint table = 0; table < HL_TABLES; table++)
        metadata->row_counts[table] = present >> table & 1 ? hl_cursor_u32(&stream) : 0;
    if (metadata->wide_heaps & HAS_EXTRA_WORD)
        hl_cursor_u32(&stream);
    for (guint table = 0; table < HL_TABLES; table++) {
        guint64 width = width_of_columns(metadata, table, MOST_COLUMNS);
        if (width == 0 && metadata->row_counts[table] > 0)
            return;
        metadata->tables[table] = hl_cursor_slice(&stream, width * metadata->row_counts[table]);
    }
}

gboolean hl_metadata_read(HlMetadata *metadata, HlCursor bytes)
{
    *metadata = (HlMetadata){0};
    HlCursor root = bytes;
    if (hl_cursor_u32(&root) != SIGNATURE)
        return FALSE;
    hl_cursor_skip(&root, 8);
    hl_cursor_skip(&root, hl_cursor_u32(&root)); /* the version, as text */
    hl_cursor_u16(&root);
    for (guint left = hl_cursor_u16(&root); left > 0 && !root.failed; left--) {
        HlCursor start = hl_cursor_at(bytes, hl_cursor_u32(&root));
        HlCursor stream = hl_cursor_slice(&start, hl_cursor_u32(&root));
        const char *name = hl_cursor_string(&root);
        hl_cursor_skip(&root, -root.at % 4);
        if (strcmp(name, "#~") == 0)
            read_tables(metadata, stream);
        else if (strcmp(name, "#Strings") == 0)
            metadata->strings = stream;
        else if (strcmp(name, "#Blob") == 0)
            metadata->blobs = stream;
        else if (strcmp(name, "#Pdb") == 0)
            metadata->pdb_id = hl_cursor_slice(&stream, PDB_ID_SIZE);
    }
    return !root.failed;
}

guint32 hl_metadata_rows(const HlMetadata *metadata, HlTable table)
{
    return metadata->tables[table].size > 0 ? metadata->row_counts[table] : 0;
}

guint32 hl_metadata_cell(const HlMetadata *metadata, HlTable table, guint32 row, guint column)
{
    guint32 rows = hl_metadata_rows(metadata, table);
    if (row == 0 || row > rows)
        return 0;
    guint64 row_start = (row - 1) * (metadata->tables[table].size / rows);
    HlCursor cell =
        hl_cursor_at(metadata->tables[table], row_start + width_of_columns(metadata, table, column));
    return (guint32)hl_cursor_uint(&cell, is_wide(metadata, schemas[table][column]) ? 4 : 2);
}

const char *hl_metadata_string(const HlMetadata *metadata, guint32 offset)
{
    HlCursor text = hl_cursor_at(metadata->strings, offset);
    return hl_cursor_string(&text);
}

HlCursor hl_metadata_blob(const HlMetadata *metadata, guint32 offset)
{
    HlCursor rest = hl_cursor_at(metadata->blobs, offset);
    return hl_cursor_slice(&rest, hl_metadata_take_unsigned(&rest));
}

/* The high bits of the first byte say whether it has 7, 14 or 29 bits. */
static guint32 take_bits(HlCursor *blob, guint *bits)
{
    guint32 value = hl_cursor_u8(blob);
    guint more_bytes = value < 0x80 ? 0 : value < 0xc0 ? 1 : 3;
    *bits = more_bytes == 0 ? 7 : more_bytes == 1 ? 14 : 29;
    for (; more_bytes > 0; more_bytes--)
        value = value << 8 | hl_cursor_u8(blob);
    return value & ((1U << *bits) - 1);
}

guint32 hl_metadata_take_unsigned(HlCursor *blob)
{
    guint bits;
    return take_bits(blob, &bits);
}

/* Two's complement, rotated left by one bit. */
gint32 hl_metadata_take_signed(HlCursor *blob)
{
    guint bits;
    guint32 rotated = take_bits(blob, &bits);
    gint32 magnitude = (gint32)(rotated >> 1);
    return rotated & 1 ? magnitude - (1 << (bits - 1)) : magnitude;
}
