/* The loop that all collectors and outputs share. */
#include "record/recorder.h"

#include "base/units.h"
#include "process/live.h"
#include "profile/warnings.h"
#include "record/jits.h"
#include "store/folder.h"

#define POLL_INTERVAL_MS 50

/* Often at first, so that debug info is read while even a short program still runs. */
#define FIRST_SUBMIT_INTERVAL (10 * HL_NS_PER_MS)
#define SUBMIT_INTERVAL (100 * HL_NS_PER_MS)

typedef struct Recorder Recorder;

/* Where the samples go. The interval between two hand-overs doubles until it is the longest. */
typedef struct {
    guint64 first_interval;
    guint64 longest_interval;
    /* Takes the samples out of the profile. FALSE if they could not be kept. */
    gboolean (*take)(Recorder *recorder);
} Output;

struct Recorder {
    const HlCollector *collector;
    gpointer state;
    HlRecording *recording;
    HlWriter *writer; /* NULL with windows */
    const HlWindows *windows;
    HlRun before_window; /* the run's figures when this window began */
};

static char *describe_runs(const HlProgram *program)
{
    return program->runs > 1 ? g_strdup_printf("%u × %s", program->runs, program->command)
                             : g_strdup(program->command);
}

static HlSubject *make_subject(const HlCollector *collector, gpointer state, const HlRecordOptions *options,
                               HlRecording *recording, GError **error)
{
    const HlProgram *program = options->program;
    g_auto(GStrv) environment =
        program && program->environment ? g_strdupv(program->environment) : g_get_environ();
    if (collector->prepare && !collector->prepare(state, recording, program, &environment, error))
        return NULL;
    g_autofree char *command = program ? describe_runs(program) : hl_live_command((guint32)options->pid);
    recording->profile->run.command = hl_intern(recording->profile->strings, command);
    if (collector->wrap && !(program = collector->wrap(state, program, recording->context, error)))
        return NULL;
    return program ? hl_subject_spawn(program, environment, error) : hl_subject_attach(options->pid, error);
}

static HlDestination *make_destination(const HlRecordOptions *options, const char *kind, GError **error)
{
    return options->is_unlisted ? hl_destination_new_unlisted(options->output)
                                : hl_destination_new(options->output, kind, error);
}

static gboolean write_samples(Recorder *recorder)
{
    return hl_writer_submit(recorder->writer, recorder->collector->mode);
}

static gboolean end_window(Recorder *recorder)
{
    HlRecording *recording = recorder->recording;
    const HlRun *run = &recording->profile->run;
    HlRun before = recorder->before_window;
    recorder->before_window = *run;
    if (recording->profile->samples->len == 0)
        return TRUE;
    HlProfile *window = hl_profile_take_window(recording->profile);
    hl_machine_forget_thread_ids(recording->machine);
    if (recorder->collector->start_window)
        recorder->collector->start_window(recorder->state);
    window->run.duration = run->duration - before.duration;
    window->run.started = (guint64)g_get_real_time() * 1000 - window->run.duration;
    window->run.samples = run->samples - before.samples;
    window->run.lost = run->lost - before.lost;
    window->run.truncated = run->truncated - before.truncated;
    recorder->windows->take(window, recorder->windows->data);
    return TRUE;
}

/* FALSE when the run is over. */
static gboolean wait_for_work(HlRecording *recording, guint64 longest)
{
    int timeout_ms = (int)MIN(longest / HL_NS_PER_MS, POLL_INTERVAL_MS);
    if (recording->nap_ms == 0)
        return hl_subject_wait(recording->subject, recording->fds, timeout_ms);
    g_autoptr(GArray) no_fds = hl_array_new(struct pollfd);
    return hl_subject_wait(recording->subject, no_fds, MIN(timeout_ms, (int)recording->nap_ms));
}

/* Goes on draining when the output has failed: a collector may hold the program up otherwise. */
static void follow(Recorder *recorder, const Output *output)
{
    const HlCollector *collector = recorder->collector;
    HlRecording *recording = recorder->recording;
    HlSubject *subject = recording->subject;
    HlRun *run = &recording->profile->run;
    guint64 interval = output->first_interval;
    guint64 next_hand_over = interval;
    for (gboolean is_last = FALSE; !is_last;) {
        is_last = !wait_for_work(recording, interval);
        run->duration = hl_now() - recording->start;
        collector->drain(recorder->state, recording);
        if (!is_last && run->duration < next_hand_over)
            continue;
        interval = MIN(2 * interval, output->longest_interval);
        next_hand_over = run->duration + interval;
        gboolean is_ready = !collector->flush || collector->flush(recorder->state, recording, is_last);
        if (!is_ready && !is_last)
            continue;
        gboolean is_kept = output->take(recorder);
        if (!is_kept && !subject->is_ours)
            break;
    }
    run->kernel_time = recording->samples_kernel ? 0 : subject->kernel_time;
    run->exit_code = subject->was_stopped ? 0 : (guint64)subject->exit_code;
    run->complete = TRUE;
}

static gboolean follow_into_file(Recorder *recorder, HlDestination *destination,
                                 const HlRecordOptions *options, GError **error)
{
    const HlRecording *recording = recorder->recording;
    recorder->writer =
        hl_writer_new(destination, recording->profile, options->embeds_source, recording->context);
    follow(recorder, &(Output){FIRST_SUBMIT_INTERVAL, SUBMIT_INTERVAL, write_samples});
    if (hl_writer_finish(recorder->writer, error))
        return TRUE;
    if (destination->is_kept && !g_file_test(destination->path, G_FILE_TEST_EXISTS)) {
        g_clear_error(error);
        return hl_fail(error, HL_ERROR_FAILED,
                       "%s was moved or removed during the run\nrecord elsewhere with -o FILE",
                       destination->path);
    }
    hl_add_fix(error, HL_ERROR_FAILED, "%s; make room, or record elsewhere with -o FILE",
               destination->is_kept ? "the file holds the run up to then" : "nothing was recorded");
    return FALSE;
}

gboolean hl_record(const HlCollector *collector, gpointer state, const HlRecordOptions *asked,
                   const HlContext *context, HlRecordResult *result, GError **error)
{
    if (asked->program && asked->on_dotnet.collector &&
        hl_jit_runtime_of_program(asked->program) == HL_ON_DOTNET) {
        collector = asked->on_dotnet.collector;
        state = asked->on_dotnet.state;
    }
    g_autoptr(HlSink) held = hl_sink_new_holding(context->sink);
    HlContext inner = {held, context->settings};
    /* Windows outlive this call, and have no file to keep warnings in. */
    gboolean has_file = asked->windows.interval == 0;
    const HlContext *used = has_file ? &inner : context;
    g_autoptr(HlProfile) profile = hl_profile_new(collector->kind);
    g_autoptr(HlMachine) machine = hl_machine_new(profile, hl_live_open_module, (gpointer)used);
    g_autoptr(GArray) fds = hl_array_new(struct pollfd);
    HlRecording recording = {used, profile, machine, .fds = fds, .has_windows = !has_file};
    HlRecordOptions adjusted = *asked;
    const HlRecordOptions *options = &adjusted;
    g_autoptr(HlJitLaunch) jits =
        collector->follows_jits ? hl_jit_launch_new(&adjusted.program, machine, used) : NULL;
    recording.events_folder = jits ? hl_jit_launch_events_folder(jits) : NULL;

    g_autoptr(HlSubject) subject = recording.subject =
        make_subject(collector, state, options, &recording, error);
    g_autoptr(HlDestination) destination =
        subject && has_file ? make_destination(options, collector->kind, error) : NULL;
    recording.start = hl_now();
    if (!subject || (has_file && !destination) || !collector->attach(state, &recording, error))
        return FALSE;
    profile->run.started = (guint64)g_get_real_time() * 1000;
    if (!hl_subject_start(subject, options->duration, error))
        return FALSE;

    Recorder recorder = {collector, state, &recording, .windows = &options->windows};
    if (!has_file) {
        follow(&recorder, &(Output){options->windows.interval, options->windows.interval, end_window});
        hl_run_warn_of_losses(&profile->run, context->sink);
    } else if (!follow_into_file(&recorder, destination, options, error)) {
        return FALSE;
    }
    hl_subject_wait(subject, fds, 0);
    *result = (HlRecordResult){has_file ? g_strdup(destination->path) : NULL, subject->exit_code,
                               subject->signal, subject->was_stopped, profile->run};
    result->run.kind = result->run.command = result->run.event = NULL;
    return TRUE;
}
