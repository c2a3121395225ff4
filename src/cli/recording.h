/* For commands that record a program: TARGET, the common options, and the run itself. */
#pragma once

#include "cli/profiles.h"
#include "record/recorder.h"
#include "search/program.h"

typedef struct {
    const char *output;
    const char *build; /* a shell command */
    guint64 duration;
    gboolean omits_source;
    guint pid;  /* for the commands that offer --pid */
    guint runs; /* for those that offer --repeat */
    HlProgramChoice program;
    HlWindows windows;
    HlRun *run;          /* gets the figures of the run, if it is not NULL */
    HlStandIn on_dotnet; /* as in HlRecordOptions */
} HlRecordingOptions;

void hl_recording_options_add(HlRecordingOptions *options, HlCli *cli);

/* --pid and --repeat, for the commands that sample. */
void hl_recording_options_add_subjects(HlRecordingOptions *options, HlCli *cli);

/* Records, opens the result in `view` unless it goes to windows, and sets the exit status to the program's.
 */
gboolean hl_cli_record(HlCli *cli, const HlRecordingOptions *options, const HlCollector *collector,
                       gpointer state, HlProfileView *view, GError **error);
