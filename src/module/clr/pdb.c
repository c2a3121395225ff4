/* A method's sequence points are one blob, in which each is given by how it differs from the one before. */
#include "module/clr/pdb.h"

#include "base/arrays.h"

#include <limits.h>

#define METHOD_DEF_TABLE 0x06
#define ROW_BITS 24

/* The columns that are read, of Document and of MethodDebugInformation. */
enum { DOCUMENT_NAME };
enum { METHOD_DOCUMENT, METHOD_POINTS };

/* A path is stored as a separator and a list of parts. */
static const char *path_of_document(const HlMetadata *pdb, guint32 row, GStringChunk *strings)
{
    HlCursor parts = hl_metadata_blob(pdb, hl_metadata_cell(pdb, HL_TABLE_DOCUMENT, row, DOCUMENT_NAME));
    char separator = (char)hl_cursor_u8(&parts);
    g_autoptr(GString) path = g_string_new(NULL);
    for (guint count = 0; hl_cursor_left(&parts) > 0 && path->len < PATH_MAX; count++) {
        HlCursor part = hl_metadata_blob(pdb, hl_metadata_take_unsigned(&parts));
        if (count > 0 && separator)
            g_string_append_c(path, separator);
        if (part.size > 0)
            g_string_append_len(path, (const char *)part.bytes, (gssize)MIN(part.size, PATH_MAX));
    }
    gboolean is_sound =
        !parts.failed && path->len < PATH_MAX && g_utf8_validate_len(path->str, path->len, NULL);
    return is_sound ? g_string_chunk_insert_const(strings, path->str) : NULL;
}

/* Reads what follows a point's offset. FALSE for a hidden point, which has no extent and no place. */
static gboolean take_place(HlCursor *blob, gboolean is_first, guint32 *line)
{
    guint32 more_lines = hl_metadata_take_unsigned(blob);
    guint32 more_columns = hl_metadata_take_unsigned(blob);
    if (more_lines == 0 && more_columns == 0)
        return FALSE;
    *line += is_first ? hl_metadata_take_unsigned(blob) : (guint32)hl_metadata_take_signed(blob);
    hl_metadata_take_unsigned(blob); /* the column */
    return TRUE;
}

GArray *hl_pdb_sequence_points(const HlMetadata *pdb, guint32 token, GStringChunk *strings)
{
    GArray *points = hl_array_new(HlSequencePoint);
    guint32 row = token >> ROW_BITS == METHOD_DEF_TABLE ? token & ((1 << ROW_BITS) - 1) : 0;
    HlTable table = HL_TABLE_METHOD_DEBUG_INFORMATION;
    HlCursor blob = hl_metadata_blob(pdb, hl_metadata_cell(pdb, table, row, METHOD_POINTS));
    hl_metadata_take_unsigned(&blob); /* the signature of its locals */
    guint32 document = hl_metadata_cell(pdb, table, row, METHOD_DOCUMENT);
    HlSequencePoint point = {
        .file = path_of_document(pdb, document ? document : hl_metadata_take_unsigned(&blob), strings)};
    for (gboolean is_first = TRUE; hl_cursor_left(&blob) > 0; is_first = FALSE) {
        guint32 step = hl_metadata_take_unsigned(&blob);
        point.offset += step;
        /* Offsets rise, so a step of 0 can mean that another file begins. */
        if (step == 0 && !is_first)
            point.file = path_of_document(pdb, hl_metadata_take_unsigned(&blob), strings);
        else if (take_place(&blob, points->len == 0, &point.line))
            g_array_append_val(points, point);
    }
    return blob.failed ? g_array_set_size(points, 0) : points;
}
