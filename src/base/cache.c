/* An entry's time of modification is that of its last use. Stored bytes are followed by their CRC, so they
 * need not be forced to disk. */
#include "base/cache.h"

#include "base/arrays.h"
#include "base/files.h"

#include <fcntl.h>
#include <fts.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define CATEGORY_BYTES ((guint64)1000 * 1000 * 1000)
#define CATEGORY_ENTRIES 1000
#define BYTES_CATEGORY "debug-info"

/* Another hotloupe may be at work in a folder that is younger. */
#define BUSY_SECONDS 3600

typedef struct {
    guint64 used;
    guint64 size;
    char *path;
    gboolean is_busy;
} Entry;

static void clear_entry(gpointer data)
{
    g_free(((Entry *)data)->path);
}

/* Gives their total size. */
static guint64 list_entries(char *category, GArray *entries)
{
    guint64 total = 0;
    FTS *walk = fts_open((char *[]){category, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    for (const FTSENT *file; walk && (file = fts_read(walk));) {
        if (file->fts_level == 0 || (file->fts_info != FTS_F && file->fts_info != FTS_D))
            continue;
        const struct stat *status = file->fts_statp;
        if (file->fts_level == 1)
            hl_push(entries, Entry, (guint64)status->st_mtime, 0, g_strdup(file->fts_path),
                    file->fts_info == FTS_D && status->st_mtime > time(NULL) - BUSY_SECONDS);
        hl_last(entries, Entry)->size += (guint64)status->st_size;
        total += (guint64)status->st_size;
    }
    if (walk)
        fts_close(walk);
    return total;
}

static void make_room(char *category, guint64 wanted)
{
    g_autoptr(GArray) entries = hl_array_new(Entry);
    g_array_set_clear_func(entries, clear_entry);
    guint64 total = wanted + list_entries(category, entries);
    g_array_sort(entries, hl_compare_keys);
    for (guint i = 0, count = entries->len;
         i < entries->len && (total > CATEGORY_BYTES || count >= CATEGORY_ENTRIES); i++) {
        const Entry *entry = hl_at(entries, Entry, i);
        /* Under its own name, a folder that is half removed would pass for a whole one. */
        g_autofree char *doomed = g_strconcat(entry->path, "~", NULL);
        if (entry->is_busy || rename(entry->path, doomed) != 0)
            continue;
        hl_remove_tree(doomed);
        total -= entry->size;
        count--;
    }
}

static char *category_path(const char *category)
{
    return g_build_filename(g_get_user_cache_dir(), "hotloupe", category, NULL);
}

static gboolean touch(const char *path)
{
    return utimensat(AT_FDCWD, path, NULL, 0) == 0;
}

char *hl_cache_entry(const char *category, const char *name)
{
    g_autofree char *folder = category_path(category);
    char *path = g_build_filename(folder, name, NULL);
    if (!touch(path))
        make_room(folder, 0);
    return path;
}

/* Under sudo the home may still be the user's, who could not use folders that root made there. */
static gboolean is_borrowed(void)
{
    g_autofree char *parent = g_path_get_dirname(g_get_user_cache_dir());
    struct stat status;
    return geteuid() == 0 &&
           ((stat(g_get_user_cache_dir(), &status) != 0 && stat(parent, &status) != 0) || status.st_uid != 0);
}

static char *path_for_bytes(const char *key)
{
    g_autofree char *folder = category_path(BYTES_CATEGORY);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_build_filename(folder, name, NULL);
}

static guint32 checksum(const char *key, const void *data, gsize size)
{
    return libdeflate_crc32(libdeflate_crc32(0, key, strlen(key)), data, size);
}

GBytes *hl_cache_load(const char *key)
{
    g_autofree char *path = path_for_bytes(key);
    g_autoptr(GBytes) stored = is_borrowed() ? NULL : hl_map_file(path, CATEGORY_BYTES, NULL, NULL);
    if (!stored || g_bytes_get_size(stored) < sizeof(guint32))
        return NULL;
    const guint8 *data = g_bytes_get_data(stored, NULL);
    gsize size = g_bytes_get_size(stored) - sizeof(guint32);
    guint32 expected = checksum(key, data, size);
    if (memcmp(data + size, &expected, sizeof expected) != 0)
        return NULL;
    touch(path);
    return g_bytes_new_from_bytes(stored, 0, size);
}

void hl_cache_store(const char *key, GBytes *bytes)
{
    gsize size;
    const void *data = g_bytes_get_data(bytes, &size);
    guint32 sum = checksum(key, data, size);
    g_autofree char *folder = category_path(BYTES_CATEGORY);
    if (size > CATEGORY_BYTES / 2 || is_borrowed() || g_mkdir_with_parents(folder, 0700) != 0)
        return;
    make_room(folder, size);
    g_autofree char *path = path_for_bytes(key);
    const struct iovec parts[] = {{(void *)data, size}, {&sum, sizeof sum}};
    hl_replace_file(path, parts, G_N_ELEMENTS(parts));
}
