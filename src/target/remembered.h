/* How the programs that were recorded on this machine were built, so that `explain` can build them again.
 *
 * A recording may come from a stranger, and so may a project's .hotloupe folder. Nothing in either is ever
 * run. What is known here was written by this user's own hotloupe, into their own cache folder, and a
 * recording only supplies the path by which it is looked up. */
#pragma once

#include "target/target.h"

typedef struct {
    HlTargetRequest request; /* without arguments */
    const char *folder;      /* in which the request was made */
    GStrv variables;         /* NAME=value: those of the environment that chose the compiler and its flags */
    GStringChunk *strings;
} HlRememberedTarget;

/* Notes that `request`, made in the current folder, gave the program at `path`. It does nothing for a file
 * that hotloupe did not build, and a cache that cannot be written is no error. */
void hl_target_remember(const HlTargetRequest *request, const char *path);

/* NULL if hotloupe has not built a program at that path. */
HlRememberedTarget *hl_target_recall(const char *path);
void hl_remembered_target_free(HlRememberedTarget *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlRememberedTarget, hl_remembered_target_free)

/* Changes this process's folder and environment to those of the request. */
gboolean hl_remembered_target_enter(const HlRememberedTarget *target, GError **error);

/* Adds the options as they would be typed, each as one word. */
void hl_build_options_spell(const HlBuildOptions *options, GStrvBuilder *words);
