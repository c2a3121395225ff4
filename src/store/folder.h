/* Where recordings go: the folder ./.hotloupe, or the file that the user named. */
#pragma once

#include "base/context.h"

#define HL_STORE_FOLDER ".hotloupe"

/* A place for a recording that is about to be made. */
typedef struct {
    char *path;
    gboolean is_named; /* by the user */
    gboolean is_unlisted;
    gboolean has_moved_old;
    gboolean is_kept;
    int fd; /* holds the lock that tells other recorders to leave the file alone; or -1 */
} HlDestination;

/* Makes ./.hotloupe, which ignores itself in git, if it is not there. */
gboolean hl_store_make_folder(GError **error);

/* Checks that a recording can be written, and changes no existing file. `named` may be NULL. */
HlDestination *hl_destination_new(const char *named, const char *kind, GError **error);

/* For a fresh scratch file, which needs no claim and of which ./.hotloupe takes no note. */
HlDestination *hl_destination_new_unlisted(const char *path);

/* Call once there is something to record: moves what is in the way to FILE.old, and leaves an empty file. */
gboolean hl_destination_claim(HlDestination *destination, GError **error);

/* Call once the file is a recording: notes it in the folder, and prunes that. */
void hl_destination_keep(HlDestination *destination, const HlContext *context);

/* Undoes the claim, unless the file is kept. */
void hl_destination_free(HlDestination *destination);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlDestination, hl_destination_free)

/* The paths of the folder's recordings, newest first. A recording written elsewhere with -o is among them
 * for as long as it exists. */
GPtrArray *hl_store_recordings(void);
