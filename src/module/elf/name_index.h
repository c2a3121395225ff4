/* Which functions of a module have which names in them: their own, or that of anything inlined there. */
#pragma once

#include "module/name_parts.h"
#include "module/names.h"

typedef struct HlNameIndexer HlNameIndexer;

HlNameIndexer *hl_name_indexer_new(void);

/* The same id for the same text. */
guint32 hl_name_indexer_intern(HlNameIndexer *indexer, const char *name);

/* Notes that the function at `address` holds the name. */
void hl_name_indexer_add(HlNameIndexer *indexer, guint32 name, guint64 address);

/* Frees the indexer, and gives the index. */
GBytes *hl_name_indexer_finish(HlNameIndexer *indexer);

/* The addresses noted for the names that have `word`: guint64, sorted, perhaps repeated. */
GArray *hl_name_index_find(GBytes *index, HlWord word);
