/* A search is for any part of a name, so it reads all names, and nothing is gained by sorting them. An index
 * is therefore written in the order in which it is made:
 *
 *     u32      the size of the rows
 *     rows     for each holder, a Row and then the offset of each of its names in the text, as u32
 *     text     the names, each ended by a NUL
 *
 * A search finds the word in the text, and then reads the rows for the offsets of those names. */
#include "module/elf/name_index.h"

#include "base/arrays.h"
#include "bytes/cursor.h"
#include "module/name_parts.h"

typedef struct {
    guint32 name_count;
    guint32 unit;
    guint64 place;
} __attribute__((packed)) Row;

typedef struct {
    guint32 offset;   /* in the text */
    guint32 last_row; /* the last one that has it, or 0 */
} Name;

struct HlNameIndexer {
    GByteArray *index; /* without its text */
    GByteArray *text;
    GArray *names;   /* Name, by id */
    guint32 row;     /* the offset in `index` of the last one */
    GHashTable *ids; /* of the names that were interned */
    GStringChunk *strings;
};

static void append_u32(GByteArray *bytes, guint32 number)
{
    g_byte_array_append(bytes, (const guint8 *)&number, sizeof number);
}

HlNameIndexer *hl_name_indexer_new(void)
{
    HlNameIndexer *indexer = g_new(HlNameIndexer, 1);
    *indexer = (HlNameIndexer){g_byte_array_new(), g_byte_array_new(), hl_array_new(Name),
                               .ids = g_hash_table_new(g_str_hash, g_str_equal),
                               .strings = g_string_chunk_new(65536)};
    append_u32(indexer->index, 0);
    return indexer;
}

guint32 hl_name_indexer_append(HlNameIndexer *indexer, const char *name)
{
    hl_push(indexer->names, Name, indexer->text->len);
    g_byte_array_append(indexer->text, (const guint8 *)name, (guint)strlen(name) + 1);
    return indexer->names->len - 1;
}

guint32 hl_name_indexer_intern(HlNameIndexer *indexer, const char *name)
{
    gpointer known;
    if (g_hash_table_lookup_extended(indexer->ids, name, NULL, &known))
        return GPOINTER_TO_UINT(known);
    guint32 id = hl_name_indexer_append(indexer, name);
    g_hash_table_insert(indexer->ids, g_string_chunk_insert(indexer->strings, name), GUINT_TO_POINTER(id));
    return id;
}

void hl_name_indexer_begin(HlNameIndexer *indexer, HlNameHolder holder)
{
    Row row = {0, holder.unit, holder.place};
    indexer->row = indexer->index->len;
    g_byte_array_append(indexer->index, (const guint8 *)&row, sizeof row);
}

void hl_name_indexer_add(HlNameIndexer *indexer, guint32 name)
{
    Name *entry = hl_at(indexer->names, Name, name);
    if (entry->last_row == indexer->row)
        return;
    entry->last_row = indexer->row;
    append_u32(indexer->index, entry->offset);
    ((Row *)(indexer->index->data + indexer->row))->name_count++;
}

GBytes *hl_name_indexer_finish(HlNameIndexer *indexer)
{
    GByteArray *index = indexer->index;
    guint32 rows_size = index->len - (guint32)sizeof rows_size;
    memcpy(index->data, &rows_size, sizeof rows_size);
    g_byte_array_append(index, indexer->text->data, indexer->text->len);
    g_byte_array_unref(indexer->text);
    g_array_unref(indexer->names);
    g_hash_table_unref(indexer->ids);
    g_string_chunk_free(indexer->strings);
    g_free(indexer);
    return g_byte_array_free_to_bytes(index);
}

/* A bit for each offset in the text, which is set where a name starts that has the word. */
static guint8 *mark_names(HlCursor text, HlWord word)
{
    guint8 *marks = g_malloc0(text.size / 8 + 1);
    while (hl_cursor_left(&text) > 0) {
        const guint8 *rest = text.bytes + text.at;
        const guint8 *found = memmem(rest, hl_cursor_left(&text), word.text, strlen(word.text));
        if (!found)
            break;
        const guint8 *end_of_previous = memrchr(rest, '\0', (gsize)(found - rest));
        gsize start = end_of_previous ? (gsize)(end_of_previous + 1 - text.bytes) : text.at;
        hl_cursor_seek(&text, start);
        if (hl_name_has(hl_cursor_string(&text), word))
            marks[start / 8] |= 1U << start % 8;
    }
    return marks;
}

static gboolean has_marked_name(HlCursor offsets, const guint8 *marks, gsize text_size)
{
    while (hl_cursor_left(&offsets) > 0) {
        guint32 offset = hl_cursor_u32(&offsets);
        if (offset < text_size && (marks[offset / 8] & 1U << offset % 8))
            return TRUE;
    }
    return FALSE;
}

GArray *hl_name_index_find(GBytes *index, HlWord word)
{
    HlCursor rest = hl_cursor(g_bytes_get_data(index, NULL), g_bytes_get_size(index));
    HlCursor rows = hl_cursor_slice(&rest, hl_cursor_u32(&rest));
    HlCursor text = hl_cursor_slice(&rest, hl_cursor_left(&rest));
    g_autofree guint8 *marks = mark_names(text, word);
    GArray *holders = hl_array_new(HlNameHolder);
    while (hl_cursor_left(&rows) > 0) {
        guint64 name_count = hl_cursor_u32(&rows);
        HlNameHolder holder = {.unit = hl_cursor_u32(&rows)};
        holder.place = hl_cursor_u64(&rows);
        if (has_marked_name(hl_cursor_slice(&rows, name_count * sizeof(guint32)), marks, text.size))
            g_array_append_val(holders, holder);
    }
    return holders;
}
