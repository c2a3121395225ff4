/* hotloupe as a program that Cargo starts: as the wrapper of rustc, or as the runner of what was built. */
#pragma once

#include <glib.h>

/* Flags for rustc that only the members of the workspace get. */
typedef struct {
    GStrv folders; /* of the members' manifests */
    GStrv flags;
} HlMemberFlags;

void hl_member_flags_clear(HlMemberFlags *members);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlMemberFlags, hl_member_flags_clear)

/* These take an environment for Cargo, and give it back changed. `members` may be NULL. With no flags at all
 * there is no wrapper. */
GStrv hl_cargo_helper_as_wrapper(GStrv environment, char *const *rustc_flags, const HlMemberFlags *members);
GStrv hl_cargo_helper_as_runner(GStrv environment, const char *triple);

/* From what Cargo printed, the folder and environment that it gave the runner. */
gboolean hl_cargo_helper_read_launch(const GString *output, const char *triple, char **folder,
                                     GStrv *environment, GError **error);

/* Whether this process was started as a helper. `words` are its arguments. */
gboolean hl_cargo_helper_is_called(char *const *words);

/* As a wrapper, it returns only on failure. */
gboolean hl_cargo_helper_run(char *const *words, GError **error);
