/* An overlay is a scratch folder that mirrors the file system around a few files, which it replaces.
 *
 * A program that runs from it finds its neighbours as usual, by $ORIGIN, argv[0] or /proc/self/exe: the
 * folders above a replaced file are real, and hold a link to each entry of the folders that they mirror. */
#pragma once

#include <glib.h>

/* Gives `root` followed by `path`, where there is then no file. `path` must be absolute, and its folders free
 * of links. hl_remove_tree removes the overlay. */
char *hl_overlay_make_room(const char *root, const char *path, GError **error);
