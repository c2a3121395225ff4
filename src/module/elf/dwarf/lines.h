/* A unit's line table. We read it ourselves: libdw mixes the rows of discarded functions in among the
 * live ones, and does not give the files' checksums. */
#pragma once

#include "base/ids.h"
#include "module/elf/dwarf/forms.h"
#include "module/elf/dwarf/sections.h"

/* Holds up to the next row's address. */
typedef struct {
    guint64 address;
    guint32 file; /* HL_NO_ID where a sequence ends */
    guint32 line;
} HlLineRow;

typedef struct HlLineTable HlLineTable;

/* What the tables of one module share. */
typedef struct {
    GStringChunk *strings;
    GHashTable *checksums; /* the 16 bytes of a file's MD5, by the address of its path */
    HlRange code;          /* rows outside are those of discarded functions */
} HlLinePool;

/* Never NULL: a damaged table gives what precedes the damage. `folder` is the unit's, or NULL. */
HlLineTable *hl_line_table_new(const HlDwarfSections *sections, guint64 offset, const char *folder,
                               HlLinePool *pool);
void hl_line_table_free(HlLineTable *table);

/* NULL for a number that the table does not have. */
const char *hl_line_table_file(HlLineTable *table, guint64 number);

/* HlLineRow, by address. */
GArray *hl_line_table_rows(HlLineTable *table);

/* 0 if there is none. The first call runs the table's program again, as the rows leave columns out. */
guint32 hl_line_table_column(HlLineTable *table, guint64 address);

/* `name` joined to `folder` unless it is absolute, without "." and ".." parts. */
char *hl_source_path(const char *folder, const char *name);
