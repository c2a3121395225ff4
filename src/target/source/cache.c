/* Runs a compiler only if one of the files that it read last time has changed. */
#include "base/cache.h"
#include "base/files.h"
#include "target/source/private.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

char *hl_cache_folder(const HlTarget *target, char *const *words, GError **error)
{
    const HlSourceBuild *build = target->state;
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    hl_add_words(all, (char *[]){target->file, target->root, NULL});
    hl_add_words(all, build->command);
    hl_add_words(all, words);
    g_auto(GStrv) key = g_strv_builder_end(all);
    g_autofree char *digest = hl_digest_words(key);
    g_autofree char *folder = hl_cache_entry("builds", digest);
    if (g_mkdir_with_parents(folder, 0700) == 0)
        return g_steal_pointer(&folder);
    hl_fail_errno(error, "cannot make %s", folder);
    hl_add_fix(error, HL_ERROR_FAILED, "set XDG_CACHE_HOME to a folder that you may write to");
    return NULL;
}

/* The prerequisites of the first rule. */
static GPtrArray *read_inputs(const HlTarget *target, const char *folder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *rule_file = g_build_filename(folder, "inputs.d", NULL);
    g_autofree char *rule = NULL;
    g_autoptr(GString) word = g_string_new(NULL);
    const char *at = g_file_get_contents(rule_file, &rule, NULL, NULL) ? strstr(rule, ": ") : NULL;
    for (gboolean is_last = !at; !is_last;) {
        char c = *++at;
        is_last = c == '\0' || c == '\n';
        if ((c == '\\' && (at[1] == ' ' || at[1] == '#')) || (c == '$' && at[1] == '$')) {
            g_string_append_c(word, *++at);
        } else if (c == '\\' && at[1] == '\n') {
            at++;
        } else if (c != ' ' && !is_last) {
            g_string_append_c(word, c);
        } else if (word->len) {
            g_ptr_array_add(paths, g_path_is_absolute(word->str)
                                       ? g_strdup(word->str)
                                       : g_build_filename(target->root, word->str, NULL));
            g_string_truncate(word, 0);
        }
    }
    return paths;
}

/* The state of the compiler and of all that it read; NULL if that is not known, or if any of it has changed
 * since `start` (microseconds). */
static char *stamp_inputs(const HlTarget *target, const char *folder, const char *compiler, gint64 start)
{
    const HlSourceBuild *build = target->state;
    g_autoptr(GPtrArray) paths = read_inputs(target, folder);
    g_autofree char *program = g_find_program_in_path(compiler);
    g_autoptr(GString) stamp = g_string_new(g_getenv("RUSTUP_TOOLCHAIN"));
    gboolean is_known = paths->len > 0;
    hl_append_file_stamp(stamp, program ? program : compiler);
    for (guint i = 0; i < paths->len; i++) {
        gint64 changed = hl_append_file_stamp(stamp, paths->pdata[i]);
        is_known &= changed > 0 && (changed < start || changed > g_get_real_time());
        g_hash_table_add(build->inputs, g_strdup(paths->pdata[i]));
    }
    return is_known ? g_strdup(stamp->str) : NULL;
}

/* The compiler's remarks are kept beside its output, for the runs that find that up to date. */
static char *remarks_path(const HlCompilation *compilation)
{
    return g_build_filename(compilation->folder, "remarks", NULL);
}

static gboolean keep_remarks(const HlCompilation *compilation, const GString *remarks, GError **error)
{
    g_autofree char *path = remarks_path(compilation);
    return hl_write_file(path, remarks->str, remarks->len, error);
}

static gboolean collect_remarks(const HlTarget *target, const HlCompilation *compilation, GError **error)
{
    g_autofree char *path = remarks_path(compilation);
    g_autofree char *remarks = NULL;
    if (!g_file_get_contents(path, &remarks, NULL, error))
        return FALSE;
    g_string_append(target->remarks, remarks);
    return TRUE;
}

static gboolean compile(const HlTarget *target, const HlCompilation *compilation, GError **error)
{
    g_auto(GStrv) argv = g_strv_builder_end(compilation->command);
    g_autofree char *stamp_file = g_build_filename(compilation->folder, "stamp", NULL);
    g_autofree char *built_from = NULL;
    g_autofree char *before = stamp_inputs(target, compilation->folder, argv[0], G_MAXINT64);
    if (g_file_get_contents(stamp_file, &built_from, NULL, NULL) && g_strcmp0(before, built_from) == 0 &&
        g_file_test(compilation->output, G_FILE_TEST_EXISTS))
        return TRUE;
    g_unlink(stamp_file);
    /* The old file may be running, or mapped by a listing. */
    g_unlink(compilation->output);
    gint64 start = g_get_real_time();
    HlStream messages = compilation->is_quiet ? HL_STREAM_DISCARD : HL_STREAM_SHOW;
    HlSpawn spawn = {(const char *const *)argv, .folder = target->root, .out = messages, .err = messages};
    gboolean wants_remarks = target->request.build.wants_remarks;
    if (wants_remarks)
        spawn.err = HL_STREAM_CAPTURE;
    g_autoptr(HlSpawned) spawned = hl_spawn(&spawn, target->context->sink, error);
    if (!spawned) {
        hl_add_fix(error, HL_ERROR_FAILED, "install it, or name another compiler in CC, CXX or RUSTC");
        return FALSE;
    }
    if (spawned->status != 0 && wants_remarks && !compilation->is_quiet)
        hl_say_all_but_remarks(target, spawned->err->str);
    if (spawned->status != 0)
        return !compilation->is_quiet &&
               hl_fail(error, HL_ERROR_FAILED, "cannot build %s; %s's message above says why",
                       target->request.name, hl_path_base(argv[0]));
    if (wants_remarks && !keep_remarks(compilation, spawned->err, error))
        return FALSE;
    g_autofree char *after = stamp_inputs(target, compilation->folder, argv[0], start);
    return !after || hl_write_file(stamp_file, after, strlen(after), error);
}

gboolean hl_cache_compile(const HlTarget *target, const HlCompilation *compilation, GError **error)
{
    int lock = open(compilation->folder, O_RDONLY | O_CLOEXEC);
    if (lock < 0)
        return hl_fail_errno(error, "cannot open %s", compilation->folder);
    flock(lock, LOCK_EX);
    gboolean is_built = compile(target, compilation, error);
    if (is_built && target->request.build.wants_remarks)
        is_built = collect_remarks(target, compilation, error);
    close(lock);
    return is_built;
}
