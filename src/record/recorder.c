/* The loop that all collectors share. */
#include "record/recorder.h"

#include "base/units.h"
#include "process/live.h"
#include "record/jits.h"
#include "record/survivors.h"
#include "store/folder.h"

#define POLL_INTERVAL_MS 50

/* Often at first, so that debug info is read while even a short program still runs. */
#define FIRST_SUBMIT_INTERVAL (10 * HL_NS_PER_MS)
#define SUBMIT_INTERVAL (100 * HL_NS_PER_MS)

static HlSubject *make_subject(const HlCollector *collector, gpointer state, const HlRecordOptions *options,
                               HlRecording *recording, GError **error)
{
    const HlProgram *program = options->program;
    g_auto(GStrv) environment =
        program && program->environment ? g_strdupv(program->environment) : g_get_environ();
    if (collector->prepare && !collector->prepare(state, recording, program, &environment, error))
        return NULL;
    g_autofree char *command = program ? g_strdup(program->command) : hl_live_command((guint32)options->pid);
    recording->profile->run.command = hl_intern(recording->profile->strings, command);
    return program ? hl_subject_spawn(program, environment, error) : hl_subject_attach(options->pid, error);
}

/* Goes on draining when the writer has failed: a collector may hold the program up otherwise. */
static void follow(const HlCollector *collector, gpointer state, HlRecording *recording, HlWriter *writer)
{
    HlRun *run = &recording->profile->run;
    guint64 interval = FIRST_SUBMIT_INTERVAL;
    guint64 next_submit = interval;
    for (gboolean goes_on = TRUE; goes_on;) {
        goes_on = hl_subject_wait(recording->subject, recording->fds,
                                  (int)MIN(interval / HL_NS_PER_MS, POLL_INTERVAL_MS));
        run->duration = hl_now() - recording->start;
        collector->drain(state, recording);
        if (!goes_on && strcmp(collector->kind, "cpu") == 0)
            hl_warn_of_survivors(collector, state, recording);
        if (goes_on && run->duration < next_submit)
            continue;
        interval = MIN(2 * interval, SUBMIT_INTERVAL);
        next_submit = run->duration + interval;
        if (collector->flush && !collector->flush(state, recording, !goes_on) && goes_on)
            continue;
        gboolean is_written = writer && hl_writer_submit(writer, collector->mode);
        if (!is_written)
            hl_profile_drop_samples(recording->profile);
        goes_on &= is_written || recording->subject->is_ours;
    }
    run->kernel_time = recording->samples_kernel ? 0 : recording->subject->kernel_time;
    run->complete = TRUE;
}

static void follow_in_windows(const HlCollector *collector, gpointer state, HlRecording *recording,
                              const HlWindows *windows)
{
    guint64 start = recording->start;
    for (gboolean goes_on = TRUE; goes_on;) {
        goes_on = hl_subject_wait(recording->subject, recording->fds, POLL_INTERVAL_MS);
        collector->drain(state, recording);
        guint64 now = hl_now();
        if (goes_on && now - start < windows->interval)
            continue;
        if (collector->flush)
            collector->flush(state, recording, !goes_on);
        if (recording->profile->samples->len > 0) {
            HlProfile *window = hl_profile_take_window(recording->profile);
            hl_machine_forget_thread_ids(recording->machine);
            window->run.duration = now - start;
            window->run.started = (guint64)g_get_real_time() * 1000 - window->run.duration;
            windows->take(window, windows->data);
        }
        start = now;
    }
}

gboolean hl_record(const HlCollector *collector, gpointer state, const HlRecordOptions *asked,
                   const HlContext *context, HlRecordResult *result, GError **error)
{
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
    G_GNUC_UNUSED g_autoptr(HlJitLaunch) jits =
        strcmp(collector->kind, "cpu") == 0 ? hl_jit_launch_new(&adjusted.program, machine, used) : NULL;

    g_autoptr(HlSubject) subject = recording.subject =
        make_subject(collector, state, options, &recording, error);
    g_autoptr(HlDestination) destination =
        subject && has_file ? hl_destination_new(options->output, collector->kind, error) : NULL;
    recording.start = hl_now();
    if (!subject || (has_file && !destination) || !collector->attach(state, &recording, error))
        return FALSE;
    profile->run.started = (guint64)g_get_real_time() * 1000;
    if (!hl_subject_start(subject, options->duration, error))
        return FALSE;

    if (!has_file) {
        follow_in_windows(collector, state, &recording, &options->windows);
        *result = (HlRecordResult){NULL, subject->exit_code, subject->signal};
        return TRUE;
    }
    HlWriter *writer = options->is_unlisted || hl_destination_claim(destination, error)
                           ? hl_writer_new(destination->path, profile, options->embeds_source, &inner, error)
                           : NULL;
    if (writer && !options->is_unlisted)
        hl_destination_keep(destination, &inner);
    follow(collector, state, &recording, writer);
    if (!writer || !hl_writer_finish(writer, error)) {
        hl_add_cure(error, HL_ERROR_FAILED, "%s; make room, or record elsewhere with -o FILE",
                    writer ? "the file holds the run up to then" : "nothing was recorded");
        return FALSE;
    }
    hl_subject_wait(subject, fds, 0);
    *result = (HlRecordResult){g_strdup(destination->path), subject->exit_code, subject->signal,
                               subject->was_stopped};
    return TRUE;
}
