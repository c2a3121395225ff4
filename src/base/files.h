/* Reading and writing whole files, and showing their paths. */
#pragma once

#include <glib.h>
#include <sys/uio.h>

/* Maps a regular file of at most `limit` bytes. The mapping is private and may be written to.
 * `modified` may be NULL; it gets the file's time in nanoseconds. */
GBytes *hl_map_file(const char *path, guint64 limit, gint64 *modified, GError **error);

typedef struct {
    gint64 modified;
    gboolean is_mapped; /* the bytes are no copy */
} HlLoadFacts;

/* The same, but a file of up to `most_copied` bytes is copied, so that it may be rewritten meanwhile. `facts`
 * may be NULL. */
GBytes *hl_load_file(const char *path, guint64 limit, guint64 most_copied, HlLoadFacts *facts,
                     GError **error);

/* Replaces `path` only once all of `data` is on disk. "-" is standard output. */
gboolean hl_write_file(const char *path, const void *data, gsize size, GError **error);

/* The same for a regular file whose contents are in several parts. FALSE with errno set. */
gboolean hl_replace_file(const char *file, const struct iovec *parts, guint count);

/* Removes a file, or a folder with all in it, as far as it can. Links are not followed. */
void hl_remove_tree(const char *path);

/* Appends a line that differs whenever the file has been written or replaced. Gives the time of that in
 * microseconds, or 0 if there is no such file. */
gint64 hl_append_file_stamp(GString *stamp, const char *path);

/* The path of one of the files that hotloupe brings to run inside other programs. */
char *hl_find_agent(const char *name, GError **error);

/* Whether the file is one of our agents, wherever those are installed. */
gboolean hl_is_agent(const char *path);

/* Whether `path` is `folder` or lies under it, going by their text. */
gboolean hl_path_is_under(const char *path, const char *folder);

/* The part of `path` after its last slash. */
const char *hl_path_base(const char *path);

/* The tail of `path` that a reader needs: from its package's folder for a dependency
 * (`memchr-2.7.4/src/lib.rs`), from the current folder if it lies under that, else its last two parts. */
const char *hl_path_short(const char *path);

/* `word` as it must be typed into a shell. */
char *hl_shell_word(const char *word);
char *hl_shell_command(char *const *argv);

/* Whether both exist and are one file. */
gboolean hl_is_same_file(const char *path, const char *other_path);

/* FALSE also if one of them cannot be read. */
gboolean hl_have_same_contents(const char *path, const char *other_path);
