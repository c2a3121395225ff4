/* An index is a row of names, each followed by the number of its addresses and by those. A search is for any
 * part of a name, so it reads them all. */
#include "module/elf/name_index.h"

#include "base/arrays.h"
#include "base/ids.h"
#include "bytes/cursor.h"
#include "module/name_parts.h"

typedef struct {
    const char *text;
    guint32 count;
    guint32 last; /* of its uses */
} Name;

typedef struct {
    guint64 address;
    guint32 previous; /* of the same name */
} Use;

struct HlNameIndexer {
    GStringChunk *strings;
    GHashTable *ids;
    GArray *names;
    GArray *uses;
};

HlNameIndexer *hl_name_indexer_new(void)
{
    HlNameIndexer *indexer = g_new(HlNameIndexer, 1);
    *indexer = (HlNameIndexer){g_string_chunk_new(65536), g_hash_table_new(g_str_hash, g_str_equal),
                               hl_array_new(Name), hl_array_new(Use)};
    return indexer;
}

guint32 hl_name_indexer_intern(HlNameIndexer *indexer, const char *name)
{
    gpointer known;
    if (g_hash_table_lookup_extended(indexer->ids, name, NULL, &known))
        return GPOINTER_TO_UINT(known);
    char *text = g_string_chunk_insert(indexer->strings, name);
    g_hash_table_insert(indexer->ids, text, GUINT_TO_POINTER(indexer->names->len));
    hl_push(indexer->names, Name, text, 0, HL_NO_ID);
    return indexer->names->len - 1;
}

void hl_name_indexer_add(HlNameIndexer *indexer, guint32 name, guint64 address)
{
    Name *entry = hl_at(indexer->names, Name, name);
    if (entry->count && hl_at(indexer->uses, Use, entry->last)->address == address)
        return;
    hl_push(indexer->uses, Use, address, entry->last);
    entry->last = indexer->uses->len - 1;
    entry->count++;
}

GBytes *hl_name_indexer_finish(HlNameIndexer *indexer)
{
    gsize size = indexer->uses->len * sizeof(guint64);
    for (guint i = 0; i < indexer->names->len; i++)
        size += strlen(hl_at(indexer->names, Name, i)->text) + 1 + sizeof(guint32);
    char *index = g_malloc(size);
    char *end = index;
    for (guint i = 0; i < indexer->names->len; i++) {
        const Name *name = hl_at(indexer->names, Name, i);
        end = mempcpy(stpcpy(end, name->text) + 1, &name->count, sizeof name->count);
        for (guint32 use = name->last; use != HL_NO_ID; use = hl_at(indexer->uses, Use, use)->previous)
            end = mempcpy(end, &hl_at(indexer->uses, Use, use)->address, sizeof(guint64));
    }
    g_array_unref(indexer->uses);
    g_array_unref(indexer->names);
    g_hash_table_unref(indexer->ids);
    g_string_chunk_free(indexer->strings);
    g_free(indexer);
    return g_bytes_new_take(index, size);
}

GArray *hl_name_index_find(GBytes *index, HlWord word)
{
    GArray *addresses = hl_array_new(guint64);
    HlCursor rest = hl_cursor(g_bytes_get_data(index, NULL), g_bytes_get_size(index));
    while (hl_cursor_left(&rest) > 0) {
        const char *name = hl_cursor_string(&rest);
        guint32 count = hl_cursor_u32(&rest);
        const guint8 *own = hl_cursor_take(&rest, (guint64)count * sizeof(guint64));
        if (own && hl_name_has(name, word))
            g_array_append_vals(addresses, own, count);
    }
    hl_array_sort(addresses, NULL);
    return addresses;
}
