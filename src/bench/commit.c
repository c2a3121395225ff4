/* Checks a commit out through an index of our own: `git worktree` would leave a trace in the repository. */
#include "bench/commit.h"

#include "base/cache.h"
#include "base/files.h"
#include "base/spawn.h"
#include "target/kind.h"

#include <glib/gstdio.h>

static char *ask_git(const char *const *argv, const char *folder, char *const *environment,
                     const HlContext *context, GError **error)
{
    g_autoptr(HlSpawned) answer =
        hl_spawn_checked(&(HlSpawn){argv, environment, folder}, context->sink, error);
    return answer ? g_strndup(answer->out->str, strcspn(answer->out->str, "\n")) : NULL;
}

static gboolean check_out(const HlCommit *commit, const char *id, const HlContext *context, GError **error)
{
    g_autofree char *scratch = g_strconcat(commit->aside, ".XXXXXX", NULL);
    g_autofree char *parent = g_path_get_dirname(scratch);
    if (g_mkdir_with_parents(parent, 0700) != 0 || !g_mkdtemp(scratch))
        return hl_fail_errno(error, "cannot make a folder in %s", parent);
    g_autofree char *index = g_build_filename(scratch, "index", NULL);
    g_autofree char *files = g_build_filename(scratch, "files", NULL);
    g_autofree char *prefix = g_strdup_printf("--prefix=%s/", files);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "GIT_INDEX_FILE", index, TRUE);
    g_autofree char *read =
        ask_git((const char *[]){"git", "read-tree", id, NULL}, commit->top, environment, context, error);
    g_autofree char *written = read
                                   ? ask_git((const char *[]){"git", "checkout-index", "--all", prefix, NULL},
                                             commit->top, environment, context, error)
                                   : NULL;
    gboolean is_done = written && (g_rename(files, commit->aside) == 0 ||
                                   hl_fail_errno(error, "cannot make %s", commit->aside));
    hl_remove_tree(scratch);
    return is_done;
}

HlCommit *hl_commit_open(const char *reference, const char *folder, const HlContext *context, GError **error)
{
    g_autoptr(HlCommit) commit = g_new0(HlCommit, 1);
    g_autofree char *wanted = g_strconcat(reference, "^{commit}", NULL);
    commit->top =
        ask_git((const char *[]){"git", "rev-parse", "--show-toplevel", NULL}, folder, NULL, context, error);
    if (!commit->top)
        return NULL;
    g_autofree char *id =
        ask_git((const char *[]){"git", "rev-parse", "--verify", "--end-of-options", wanted, NULL}, folder,
                NULL, context, NULL);
    if (!id) {
        hl_fail(error, HL_ERROR_NOT_FOUND,
                "%s has no commit '%s'\ncheck the name; a shallow clone may have to fetch it first",
                commit->top, reference);
        return NULL;
    }
    g_autofree char *digest = hl_digest_words((char *[]){commit->top, id, NULL});
    commit->aside = hl_cache_entry("commits", digest);
    return g_file_test(commit->aside, G_FILE_TEST_IS_DIR) || check_out(commit, id, context, error)
               ? g_steal_pointer(&commit)
               : NULL;
}

void hl_commit_free(HlCommit *commit)
{
    g_free(commit->top);
    g_free(commit->aside);
    g_free(commit);
}

char *hl_commit_path(const HlCommit *commit, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return real && hl_path_is_under(real, commit->top)
               ? g_strconcat(commit->aside, real + strlen(commit->top), NULL)
               : NULL;
}
