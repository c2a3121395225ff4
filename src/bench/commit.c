/* Checks a commit out through an index of our own: `git worktree` would leave a trace in the repository. */
#include "bench/commit.h"

#include "base/cache.h"
#include "base/files.h"
#include "base/spawn.h"
#include "target/kind.h"

#include <glib/gstdio.h>

#define SUBMODULE "160000 "

static char *ask_git(const char *const *argv, const char *folder, const HlContext *context, GError **error)
{
    g_autoptr(HlSpawned) answer = hl_spawn_checked(&(HlSpawn){argv, NULL, folder}, context->sink, error);
    return answer ? g_strndup(answer->out->str, strcspn(answer->out->str, "\n")) : NULL;
}

/* Writes the files of commit `id` of the repository at `top` into `files`, and those of the submodules that
 * are checked out there. */
static gboolean write_files(const char *top, const char *id, const char *files, const char *index,
                            const HlContext *context, GError **error)
{
    g_autofree char *prefix = g_strdup_printf("--prefix=%s/", files);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "GIT_INDEX_FILE", index, TRUE);
    const char *const steps[][5] = {{"git", "read-tree", id},
                                    {"git", "checkout-index", "--all", prefix},
                                    {"git", "ls-files", "--stage", "-z"}};
    g_autoptr(HlSpawned) answer = NULL;
    for (guint i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_clear_pointer(&answer, hl_spawned_free);
        if (!(answer = hl_spawn_checked(&(HlSpawn){steps[i], environment, top}, context->sink, error)))
            return FALSE;
    }
    g_unlink(index);
    /* "MODE ID STAGE\tPATH" */
    for (const char *at = answer->out->str; at < answer->out->str + answer->out->len; at += strlen(at) + 1) {
        const char *path = g_str_has_prefix(at, SUBMODULE) ? strchr(at, '\t') : NULL;
        if (!path)
            continue;
        g_autofree char *inner_id = g_strndup(at + strlen(SUBMODULE), strcspn(at + strlen(SUBMODULE), " "));
        g_autofree char *inner_top = g_build_filename(top, path + 1, NULL);
        g_autofree char *inner_files = g_build_filename(files, path + 1, NULL);
        g_autofree char *mark = g_build_filename(inner_top, ".git", NULL);
        if (g_file_test(mark, G_FILE_TEST_EXISTS) &&
            !write_files(inner_top, inner_id, inner_files, index, context, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_out(const HlCommit *commit, const char *id, const HlContext *context, GError **error)
{
    g_autofree char *scratch = g_strconcat(commit->checkout, ".XXXXXX", NULL);
    g_autofree char *parent = g_path_get_dirname(scratch);
    if (g_mkdir_with_parents(parent, 0700) != 0 || !g_mkdtemp(scratch))
        return hl_fail_errno(error, "cannot make a folder in %s", parent);
    g_autofree char *index = g_build_filename(scratch, "index", NULL);
    g_autofree char *files = g_build_filename(scratch, "files", NULL);
    gboolean is_done =
        write_files(commit->top, id, files, index, context, error) &&
        (g_rename(files, commit->checkout) == 0 || hl_fail_errno(error, "cannot make %s", commit->checkout));
    hl_remove_tree(scratch);
    return is_done;
}

HlCommit *hl_commit_open(const char *reference, const char *folder, const HlContext *context, GError **error)
{
    g_autoptr(HlCommit) commit = g_new0(HlCommit, 1);
    g_autofree char *wanted = g_strconcat(reference, "^{commit}", NULL);
    commit->top =
        ask_git((const char *[]){"git", "rev-parse", "--show-toplevel", NULL}, folder, context, error);
    if (!commit->top)
        return NULL;
    g_autofree char *id =
        ask_git((const char *[]){"git", "rev-parse", "--verify", "--end-of-options", wanted, NULL}, folder,
                context, NULL);
    if (!id) {
        g_autofree char *word =
            hl_shell_word(g_str_has_prefix(reference, "origin/") ? reference + strlen("origin/") : reference);
        hl_fail(error, HL_ERROR_NOT_FOUND,
                "%s has no commit '%s'\ncheck the name; in a shallow clone, run `git fetch --depth=1 origin "
                "%s` and name FETCH_HEAD",
                commit->top, reference, word);
        return NULL;
    }
    g_autofree char *digest = hl_digest_words((char *[]){commit->top, id, NULL});
    commit->checkout = hl_cache_entry("commits", digest);
    return g_file_test(commit->checkout, G_FILE_TEST_IS_DIR) || check_out(commit, id, context, error)
               ? g_steal_pointer(&commit)
               : NULL;
}

void hl_commit_free(HlCommit *commit)
{
    g_free(commit->top);
    g_free(commit->checkout);
    g_free(commit);
}

char *hl_commit_path(const HlCommit *commit, const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return real && hl_path_is_under(real, commit->top)
               ? g_strconcat(commit->checkout, real + strlen(commit->top), NULL)
               : NULL;
}
