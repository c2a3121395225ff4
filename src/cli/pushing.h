/* For `push`, and for `cpu --push`. */
#pragma once

#include "cli/recording.h"
#include "formats/push.h"

/* All but the option that gives the URL. */
void hl_push_options_add(HlPushOptions *options, HlCli *cli);

/* The same, after --push and --every. */
void hl_push_options_add_for_windows(HlPushOptions *options, HlCli *cli);
void hl_push_options_clear(HlPushOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlPushOptions, hl_push_options_clear)

/* Records as hl_cli_record does, but keeps no file: each `interval` is pushed. */
gboolean hl_cli_record_and_push(HlCli *cli, const HlRecordingOptions *recording, const HlPushOptions *push,
                                const HlCollector *collector, gpointer state, GError **error);
