/* SQLite would do this itself, but in the file; and it deletes any other file that the journal names. */
#include "store/journal.h"

#include "bytes/cursor.h"

#define MAGIC G_GUINT64_CONSTANT(0xd9d505f920a163d7)
#define CHECKSUM_STRIDE 200
#define SMALLEST_PAGE 512

/* A header: magic, the count of pages that follow, the checksums' seed, the old size in pages, and the sizes
 * of a sector and of a page. It fills a sector. The recorder's journals have one, as it does not sync. */
GBytes *hl_journal_undo(GBytes *database, GBytes *journal)
{
    HlCursor log = hl_cursor(g_bytes_get_data(journal, NULL), g_bytes_get_size(journal));
    log.big_endian = true;
    guint64 magic = hl_cursor_u64(&log);
    guint32 count = hl_cursor_u32(&log);
    guint32 seed = hl_cursor_u32(&log);
    guint64 old_pages = hl_cursor_u32(&log);
    guint32 sector_size = hl_cursor_u32(&log);
    guint64 page_size = hl_cursor_u32(&log);
    hl_cursor_seek(&log, sector_size);
    if (magic != MAGIC || log.failed || page_size < SMALLEST_PAGE)
        return g_bytes_ref(database);
    gsize size = MIN(g_bytes_get_size(database), old_pages * page_size);
    guint8 *bytes = g_memdup2(g_bytes_get_data(database, NULL), size);
    for (; count > 0; count--) {
        guint64 number = hl_cursor_u32(&log);
        const guint8 *page = hl_cursor_take(&log, page_size);
        guint32 checksum = hl_cursor_u32(&log);
        for (gint64 at = (gint64)page_size - CHECKSUM_STRIDE; !log.failed && at > 0; at -= CHECKSUM_STRIDE)
            checksum -= page[at];
        if (log.failed || checksum != seed || number == 0)
            break;
        if (number * page_size <= size)
            memcpy(bytes + (number - 1) * page_size, page, page_size);
    }
    return g_bytes_new_take(bytes, size);
}
