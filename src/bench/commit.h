/* The files of another commit, laid out in the cache so that they can be built there. */
#pragma once

#include "base/context.h"

typedef struct {
    char *top;      /* of the work tree */
    char *checkout; /* the same folder in that commit */
} HlCommit;

/* Of the repository that holds `folder`. Neither the work tree nor anything in .git is changed. */
HlCommit *hl_commit_open(const char *reference, const char *folder, const HlContext *context, GError **error);
void hl_commit_free(HlCommit *commit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlCommit, hl_commit_free)

/* Where `path` is in that commit's files; NULL if it lies outside the work tree. */
char *hl_commit_path(const HlCommit *commit, const char *path);
