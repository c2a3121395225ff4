/* Which functions of a module have which names in them: their own, or that of anything inlined there. */
#pragma once

#include "module/name_parts.h"
#include "module/names.h"

/* A function that holds names. A DIE is not given by its address, as reading the addresses of all functions
 * would take longer than reading their names. */
typedef struct {
    guint32 unit;  /* an index among the DWARF units that have code; HL_NO_ID for a symbol */
    guint64 place; /* the function's node in that unit, or the symbol's address */
} HlNameHolder;

typedef struct HlNameIndexer HlNameIndexer;

HlNameIndexer *hl_name_indexer_new(void);

/* Both give a name's id. The first gives the same id for the same text, and the second is quicker. */
guint32 hl_name_indexer_intern(HlNameIndexer *indexer, const char *name);
guint32 hl_name_indexer_append(HlNameIndexer *indexer, const char *name);

/* The names that are added from now on are those of `holder`. */
void hl_name_indexer_begin(HlNameIndexer *indexer, HlNameHolder holder);
void hl_name_indexer_add(HlNameIndexer *indexer, guint32 name);

/* Frees the indexer, and gives the index. */
GBytes *hl_name_indexer_finish(HlNameIndexer *indexer);

/* The holders (HlNameHolder) of the names that have `word`, in no order. */
GArray *hl_name_index_find(GBytes *index, HlWord word);
