/* The recorder runs a collector beside a program, and passes what that finds to an output: a recording, or a
 * series of windows. A collector is one way of finding things out, such as perf events or the heap agent. */
#pragma once

#include "process/machine.h"
#include "record/subject.h"
#include "store/writer.h"

/* What a collector works with. Its warnings are held back for the recording. */
typedef struct {
    const HlContext *context;
    HlProfile *profile;
    HlMachine *machine;
    HlSubject *subject; /* from `attach` on */
    guint64 start;      /* hl_now() at the profile's time 0 */
    GArray *fds;        /* struct pollfd that wake the recorder; the collector adds them */
    /* If it is not 0, the next drain comes within this long, and `fds` wake nobody until then. */
    guint nap_ms;
    const char *events_folder; /* into which .NET writes its events, if JITs are followed; or NULL */
    gboolean samples_kernel;
    gboolean has_windows; /* the ids of threads and stacks last only until the next `flush` */
    /* The run is over: `drain` must tell the machine of each process that lives on. */
    gboolean seeks_survivors;
    /* If it is set, a CPU sampler's samples go here and not into the profile. */
    void (*take_cpu_sample)(gpointer data, HlSample sample, double weight);
    gpointer cpu_sample_data;
} HlRecording;

static inline void hl_recording_add_cpu_sample(HlRecording *recording, HlSample sample, double weight)
{
    if (recording->take_cpu_sample)
        recording->take_cpu_sample(recording->cpu_sample_data, sample, weight);
    else
        hl_profile_add_sample(recording->profile, sample, &weight);
}

/* A way of getting samples. Each function takes the collector's own state first. */
typedef struct {
    const char *kind; /* of profile */
    HlSamplesMode mode;
    /* Before the fork; may be NULL. It may replace `*environment`, which is the program's. */
    gboolean (*prepare)(gpointer state, HlRecording *recording, const HlProgram *program, GStrv *environment,
                        GError **error);
    /* When the subject exists but, if it is ours, has not begun. The metrics must be added by then. */
    gboolean (*attach)(gpointer state, HlRecording *recording, GError **error);
    /* Takes in what has arrived; called at least every 50 ms. */
    void (*drain)(gpointer state, HlRecording *recording);
    /* Before samples are handed to the writer; may be NULL. FALSE puts that off, unless it is the last time.
     */
    gboolean (*flush)(gpointer state, HlRecording *recording, gboolean is_last);
    /* After the profile's stacks and threads were emptied, so that no id of either may be used again. NULL
     * for a collector that keeps none. */
    void (*start_window)(gpointer state);
    gboolean follows_jits; /* runtimes are asked to log their code */
    /* Gives the program that is started in place of the user's, such as an emulator; may be NULL. */
    const HlProgram *(*wrap)(gpointer state, const HlProgram *program, const HlContext *context,
                             GError **error);
} HlCollector;

/* In place of a file: every `interval` the samples are handed on, as from hl_profile_take_window. */
typedef struct {
    guint64 interval; /* 0 for a file */
    void (*take)(HlProfile *window, gpointer data);
    gpointer data;
} HlWindows;

/* A collector that takes the place of another. All zeros is none. */
typedef struct {
    const HlCollector *collector;
    gpointer state;
} HlStandIn;

typedef struct {
    const HlProgram *program; /* or NULL, with `pid` */
    pid_t pid;
    const char *output; /* or NULL */
    guint64 duration;   /* or 0 */
    gboolean embeds_source;
    HlWindows windows;
    gboolean is_unlisted; /* `output` is a fresh scratch file, of which ./.hotloupe takes no note */
    HlStandIn on_dotnet;  /* for a program that runs on .NET */
} HlRecordOptions;

typedef struct {
    char *path; /* the caller frees it; NULL with windows */
    int exit_code;
    int signal;
    gboolean was_stopped; /* as in HlSubject; the signal is then no longer pending */
    HlRun run;            /* its figures, without its strings */
} HlRecordResult;

gboolean hl_record(const HlCollector *collector, gpointer state, const HlRecordOptions *options,
                   const HlContext *context, HlRecordResult *result, GError **error);
