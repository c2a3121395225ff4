/* Starts the harness, waits for its report, and keeps it alive for its memory. */
#include "base/files.h"
#include "base/units.h"
#include "target/dotnet/private.h"

#include <fcntl.h>
#include <glib/gstdio.h>

/* The harness has shorter limits of its own for the user's code. */
#define PATIENCE (90 * HL_NS_PER_SECOND)
#define POLL_MICROSECONDS 5000
#define LINES_QUOTED 6

static void set(HlProgram *program, const char *variable, const char *value)
{
    program->environment = g_environ_setenv(program->environment, variable, value, TRUE);
}

static void ask_for_code(HlProgram *program, HlDotnetForm form, const char *folder, gboolean is_tiered)
{
    program->environment = hl_dotnet_log_code(program->environment, folder);
    program->environment = hl_dotnet_log_events(program->environment, folder, 0);
    if (is_tiered)
        return;
    set(program, "DOTNET_TieredCompilation", "0");
    /* Without tiers, a method that comes precompiled would never meet the JIT. */
    if (form == HL_DOTNET_ASSEMBLY)
        set(program, "DOTNET_ReadyToRun", "0");
}

static gboolean start(HlHarnessRun *run, HlProgram *program, const HlRuntime *runtime, char *const *words,
                      HlSink *sink, GError **error)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    g_strv_builder_add(all, program->path);
    /* Mono's map leaves out precompiled methods, and calls to them would have no names. */
    if (runtime->is_mono)
        hl_add_words(all, (char *[]){"--debug", "--jitmap", "-O=-aot", NULL});
    hl_add_words(all, program->argv + 1);
    hl_add_words(all, words);
    g_auto(GStrv) argv = g_strv_builder_end(all);
    g_autofree char *command = hl_shell_command(argv);
    hl_say(sink, HL_SAY_DETAIL, "running %s", command);
    /* A runtime that is killed or crashes leaves its sockets and reports behind. */
    set(program, "TMPDIR", run->folder);
    set(program, "MONO_CRASH_NOFILE", "1");
    set(program, "MONO_DEBUG", "no-gdb-backtrace");
    g_autofree char *path = g_build_filename(run->folder, "messages", NULL);
    int messages = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    HlLaunch launch = {program->path,         argv,
                       program->environment,  .fds = {HL_FD_NULL, HL_FD_NULL, messages},
                       .closes_others = TRUE, .dies_with_us = TRUE};
    int cause = hl_process_start(&run->process, &launch);
    if (messages >= 0)
        close(messages);
    return !cause || hl_fail(error, HL_ERROR_FAILED, "cannot run %s: %s", program->path, g_strerror(cause));
}

static gboolean fail_with_ending(const HlHarnessRun *run, const HlRuntime *runtime, HlEnding ending,
                                 GError **error)
{
    g_autofree char *path = g_build_filename(run->folder, "messages", NULL);
    g_autofree char *said = NULL;
    g_auto(GStrv) lines = g_strsplit(g_file_get_contents(path, &said, NULL, NULL) ? g_strstrip(said) : "",
                                     "\n", LINES_QUOTED + 1);
    g_autoptr(GString) text = g_string_new(runtime->title);
    if (ending.signal)
        g_string_append_printf(text, " crashed with signal %d (%s)", ending.signal,
                               g_strsignal(ending.signal));
    else
        g_string_append_printf(text, " exited with status %d", ending.status);
    for (guint i = 0; i < LINES_QUOTED && lines[i]; i++)
        g_string_append_printf(text, "\n%.200s", lines[i]);
    return hl_fail(error, HL_ERROR_CANNOT_RUN, "%s", text->str);
}

static gboolean await(HlHarnessRun *run, const HlRuntime *runtime, const char *report, GError **error)
{
    HlEnding ending;
    for (guint64 deadline = hl_now() + PATIENCE; !g_file_test(report, G_FILE_TEST_EXISTS);
         g_usleep(POLL_MICROSECONDS)) {
        if (hl_process_reap(&run->process, FALSE, &ending)) {
            run->has_ended = TRUE;
            return fail_with_ending(run, runtime, ending, error);
        }
        if (hl_now() > deadline)
            return hl_fail(error, HL_ERROR_CANNOT_RUN, "%s did not answer in %s", runtime->title,
                           hl_format_time(PATIENCE).text);
    }
    run->report = json_object_from_file(report);
    const char *failure =
        run->report ? hl_member_text(run->report, "error") : "the harness's report is damaged";
    return !*failure || hl_fail(error, HL_ERROR_FAILED, "%s", failure);
}

/* Mono knows no other place. */
static char *mono_map(GPid pid)
{
    return g_strdup_printf("/tmp/perf-%d.map", pid);
}

HlHarnessRun *hl_harness_run(HlTarget *target, const HlRuntime *runtime, const char *command,
                             char *const *words, GError **error)
{
    g_autoptr(HlProgram) program = hl_dotnet_harness(target, runtime, error);
    g_autoptr(HlHarnessRun) run = g_new0(HlHarnessRun, 1);
    if (!program || !(run->folder = g_dir_make_tmp("hotloupe-XXXXXX", error)))
        return NULL;
    g_autofree char *report = g_build_filename(run->folder, "report.json", NULL);
    g_autoptr(GStrvBuilder) more = g_strv_builder_new();
    hl_add_words(more, (char *[]){(char *)command, report, NULL});
    hl_add_words(more, words);
    g_auto(GStrv) arguments = g_strv_builder_end(more);
    if (words)
        ask_for_code(program, ((const HlDotnet *)target->state)->form, run->folder,
                     strcmp(command, "run") == 0);
    run->is_mono = runtime->is_mono;
    if (!start(run, program, runtime, arguments, target->context->sink, error) ||
        !await(run, runtime, report, error))
        return NULL;
    /* Threads of the user's must not change what is being read. */
    kill(run->process.pid, SIGSTOP);
    g_autofree char *log = runtime->is_mono
                               ? mono_map(run->process.pid)
                               : g_strdup_printf("%s/jit-%d.dump", run->folder, run->process.pid);
    run->jit = hl_jit_new((guint32)run->process.pid, runtime->name, runtime->arch, target->context);
    hl_jit_follow(run->jit, log, runtime->is_mono ? HL_JIT_PERF_MAP : HL_JIT_DUMP, 0);
    hl_jit_follow_events(run->jit, run->folder);
    hl_jit_advance(run->jit, G_MAXUINT64);
    return g_steal_pointer(&run);
}

void hl_harness_run_free(HlHarnessRun *run)
{
    if (run->process.pid && !run->has_ended)
        hl_process_kill(&run->process);
    g_autofree char *map = mono_map(run->process.pid);
    if (run->process.pid && run->is_mono)
        g_unlink(map);
    if (run->folder)
        hl_remove_tree(run->folder);
    g_clear_pointer(&run->jit, hl_jit_free);
    json_object_put(run->report);
    g_free(run->folder);
    g_free(run);
}
