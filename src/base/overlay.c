/* Nothing is ever written through a link: each folder on the way is first made a real one. */
#include "base/overlay.h"

#include "base/error.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* Programs look at most this far up, as with $ORIGIN/../../lib. Higher folders, such as /tmp, may be large.
 */
#define MIRRORED_LEVELS 3

static void link_entries(const char *root, const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *entry = g_build_filename(folder, name, NULL);
        g_autofree char *link = g_strconcat(root, entry, NULL);
        /* An entry that is there already is replaced, or a folder on the way to one that is. */
        (void)!symlink(entry, link);
    }
}

static gboolean make_folder(const char *root, const char *folder, guint level, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    g_autofree char *mirror = g_strconcat(root, folder, NULL);
    if (strcmp(parent, folder) != 0 && !make_folder(root, parent, level + 1, error))
        return FALSE;
    if (g_file_test(mirror, G_FILE_TEST_IS_SYMLINK) && unlink(mirror) != 0)
        return hl_fail_errno(error, "cannot replace %s", mirror);
    if (mkdir(mirror, 0700) != 0 && errno != EEXIST)
        return hl_fail_errno(error, "cannot make %s", mirror);
    if (level < MIRRORED_LEVELS)
        link_entries(root, folder);
    return TRUE;
}

char *hl_overlay_make_room(const char *root, const char *path, GError **error)
{
    g_autofree char *plain = g_canonicalize_filename(path, "/");
    g_autofree char *folder = g_path_get_dirname(plain);
    if (!make_folder(root, folder, 0, error))
        return NULL;
    char *place = g_strconcat(root, plain, NULL);
    unlink(place);
    return place;
}
