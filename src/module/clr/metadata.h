/* The metadata of a .NET assembly (ECMA-335, partition II, chapter 24) or of a portable PDB, which has the
 * same layout: tables of numbers, and heaps of strings and blobs into which those point.
 *
 * Rows are numbered from 1. What lies outside a table or a heap reads as zero, empty or failed. */
#pragma once

#include "bytes/cursor.h"

#include <glib.h>

typedef enum {
    HL_TABLE_MODULE = 0x00,
    HL_TABLE_TYPE_REF = 0x01,
    HL_TABLE_TYPE_DEF = 0x02,
    HL_TABLE_DOCUMENT = 0x30,
    HL_TABLE_METHOD_DEBUG_INFORMATION = 0x31,
    HL_TABLES = 64,
} HlTable;

/* It borrows the bytes that it was read from. */
typedef struct {
    HlCursor strings;
    HlCursor blobs;
    HlCursor pdb_id; /* empty in an assembly */
    guint8 wide_heaps;
    guint32 row_counts[HL_TABLES];
    HlCursor tables[HL_TABLES]; /* empty for those that could not be found */
} HlMetadata;

gboolean hl_metadata_read(HlMetadata *metadata, HlCursor bytes);

/* How many rows can be read. */
guint32 hl_metadata_rows(const HlMetadata *metadata, HlTable table);

guint32 hl_metadata_cell(const HlMetadata *metadata, HlTable table, guint32 row, guint column);
const char *hl_metadata_string(const HlMetadata *metadata, guint32 offset);
HlCursor hl_metadata_blob(const HlMetadata *metadata, guint32 offset);

/* The compressed integers of blobs. */
guint32 hl_metadata_take_unsigned(HlCursor *blob);
gint32 hl_metadata_take_signed(HlCursor *blob);
