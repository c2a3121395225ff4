/* Names, lists and prunes recordings. The folder knows a recording made elsewhere by a symbolic link, so
 * that `report` finds the newest wherever it went; pruning removes only the link. */
#include "store/folder.h"

#include "base/files.h"
#include "base/spelling.h"
#include "store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_PATTERN \
    "20??????"       \
    "-??????.??????" \
    "-*.loupe"

#define OLD_SUFFIX ".old"

#define TURN_WAIT_MS 100

/* A byte far from those that SQLite locks. */
#define RECORDER_LOCK ((struct flock){.l_type = F_WRLCK, .l_start = G_MAXINT32, .l_len = 1})

static gboolean create_locked(HlDestination *destination)
{
    destination->fd = open(destination->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (destination->fd >= 0)
        fcntl(destination->fd, F_OFD_SETLK, &RECORDER_LOCK);
    return destination->fd >= 0;
}

static gboolean is_being_recorded(const char *path)
{
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return FALSE;
    struct flock lock = RECORDER_LOCK;
    gboolean is_locked = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_locked;
}

static gboolean check_free(const char *path, GError **error)
{
    return !is_being_recorded(path) ||
           hl_fail(error, HL_ERROR_FAILED, "another hotloupe is recording to %s", path);
}

/* A killed recorder's file needs its journal, and another file must not get that. NULL for `to` removes. */
static gboolean move_recording(const char *from, const char *to)
{
    g_autofree char *journal = g_strconcat(from, HL_JOURNAL_SUFFIX, NULL);
    g_autofree char *new_journal = to ? g_strconcat(to, HL_JOURNAL_SUFFIX, NULL) : NULL;
    if ((to ? rename(from, to) : unlink(from)) != 0)
        return FALSE;
    if (!to || rename(journal, new_journal) != 0)
        unlink(to ? new_journal : journal);
    return TRUE;
}

gboolean hl_store_make_folder(GError **error)
{
    static const char ignore_all[] = "*\n";
    if (mkdir(HL_STORE_FOLDER, 0777) == 0)
        return hl_write_file(HL_STORE_FOLDER "/.gitignore", ignore_all, strlen(ignore_all), error);
    return errno == EEXIST || hl_fail_errno(error, "cannot make the folder " HL_STORE_FOLDER " here");
}

/* In UTC, so that names sort by age whatever the clocks do. */
static char *fresh_path(const char *kind)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%d-%H%M%S");
    return g_strdup_printf(HL_STORE_FOLDER "/%s.%06d-%s.loupe", stamp, g_date_time_get_microsecond(now),
                           kind);
}

static gboolean reserve_in_folder(HlDestination *destination, const char *kind, GError **error)
{
    if (!hl_store_make_folder(error))
        return FALSE;
    do {
        g_free(destination->path);
        destination->path = fresh_path(kind);
    } while (!create_locked(destination) && errno == EEXIST);
    return destination->fd >= 0 || hl_fail_errno(error, "cannot write in the folder " HL_STORE_FOLDER);
}

static gboolean check_named(const char *path, GError **error)
{
    struct stat status;
    if (!*path || strcmp(path, "-") == 0 || (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return hl_fail(error, HL_ERROR_FAILED, "cannot record to '%s': a recording must be a regular file",
                       path);
    g_autofree char *old = g_strconcat(path, OLD_SUFFIX, NULL);
    if (lstat(path, &status) == 0 && lstat(old, &status) == 0 && S_ISDIR(status.st_mode))
        return hl_fail(error, HL_ERROR_FAILED, "cannot keep %s as %s, which is a folder", path, old);
    g_autofree char *folder = g_path_get_dirname(path);
    return access(folder, W_OK | X_OK) == 0 ? check_free(path, error)
                                            : hl_fail_errno(error, "cannot write %s", path);
}

HlDestination *hl_destination_new(const char *named, const char *kind, GError **error)
{
    g_autoptr(HlDestination) destination = g_new(HlDestination, 1);
    *destination = (HlDestination){g_strdup(named), named != NULL, .fd = -1};
    if (named ? check_named(named, error) : reserve_in_folder(destination, kind, error))
        return g_steal_pointer(&destination);
    hl_add_fix(error, HL_ERROR_FAILED, "name a file in a folder that you can write to, with -o FILE");
    return NULL;
}

HlDestination *hl_destination_new_unlisted(const char *path)
{
    HlDestination *destination = g_new(HlDestination, 1);
    *destination = (HlDestination){g_strdup(path), .is_unlisted = TRUE, .fd = -1};
    return destination;
}

static int newest_first(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

/* Only what bears a name of our own making. */
static GPtrArray *list_folder(void)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) folder = g_dir_open(HL_STORE_FOLDER, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        if (hl_wildcard_matches(NAME_PATTERN, name))
            g_ptr_array_add(paths, g_build_filename(HL_STORE_FOLDER, name, NULL));
    g_ptr_array_sort(paths, newest_first);
    return paths;
}

GPtrArray *hl_store_recordings(void)
{
    g_autoptr(GPtrArray) entries = list_folder();
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *target = g_file_read_link(entries->pdata[i], NULL);
        const char *path = target ? target : entries->pdata[i];
        struct stat status;
        if (stat(path, &status) == 0 && status.st_size > 0 &&
            !g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
            g_ptr_array_add(paths, g_strdup(path));
    }
    return paths;
}

/* Recordings and links are counted apart, so that -o never pushes a recording out. */
static void prune(guint keep)
{
    g_autoptr(GPtrArray) paths = list_folder();
    guint counts[2] = {0};
    for (guint i = 0; i < paths->len; i++)
        if (++counts[g_file_test(paths->pdata[i], G_FILE_TEST_IS_SYMLINK)] > keep &&
            !is_being_recorded(paths->pdata[i]))
            move_recording(paths->pdata[i], NULL);
}

static gboolean make_way(HlDestination *destination, GError **error)
{
    g_autofree char *old = g_strconcat(destination->path, OLD_SUFFIX, NULL);
    destination->has_moved_old = move_recording(destination->path, old);
    if (!destination->has_moved_old && errno != ENOENT)
        return hl_fail_errno(error, "cannot keep %s as %s", destination->path, old);
    return create_locked(destination) || hl_fail_errno(error, "cannot write %s", destination->path);
}

gboolean hl_destination_claim(HlDestination *destination, GError **error)
{
    if (!destination->is_named)
        return TRUE;
    /* Recorders that start at the same moment take turns. */
    g_autofree char *parent = g_path_get_dirname(destination->path);
    int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (guint tries = 0;
         flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && tries < TURN_WAIT_MS; tries++)
        g_usleep(1000);
    gboolean is_claimed = check_free(destination->path, error) && make_way(destination, error);
    if (folder >= 0)
        close(folder);
    return is_claimed;
}

void hl_destination_keep(HlDestination *destination, const HlContext *context)
{
    destination->is_kept = TRUE;
    if (destination->is_unlisted)
        return;
    if (destination->is_named) {
        g_autofree char *target = g_canonicalize_filename(destination->path, NULL);
        g_autofree char *link = fresh_path("named");
        if (!hl_store_make_folder(NULL) || symlink(target, link) != 0)
            hl_say(context->sink, HL_SAY_DETAIL,
                   "cannot note %s in " HL_STORE_FOLDER ": pass its name to later commands",
                   destination->path);
    }
    prune(hl_settings_get_count(context->settings, "store.keep"));
}

void hl_destination_free(HlDestination *destination)
{
    if (destination->fd >= 0 && !destination->is_kept)
        move_recording(destination->path, NULL);
    if (destination->has_moved_old && !destination->is_kept) {
        g_autofree char *old = g_strconcat(destination->path, OLD_SUFFIX, NULL);
        move_recording(old, destination->path);
    }
    if (destination->fd >= 0)
        close(destination->fd);
    g_free(destination->path);
    g_free(destination);
}
