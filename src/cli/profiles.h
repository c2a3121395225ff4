/* For commands that show a profile: the FILE operands and the options of a query. */
#pragma once

#include "cli/options.h"
#include "profile/reading.h"

typedef struct {
    int frames;                     /* negative unless the user chose */
    gboolean charges_waits_to_user; /* for a wall profile, the default is --frames own */
    gboolean charges_heap_to_user;  /* likewise for a heap profile */
    gboolean prefers_running_time;  /* for a wall profile, the default is --metric cpu */
    gboolean shows_only_sites;      /* of a heap profile, so their callers need not be read */
    const char *metric;
    const char *focus;
    const char *hide;
    const char *thread;
    const char *time;
    gboolean has_idle;
    gboolean folds_recursion;
    gboolean is_one_of_several; /* so its warnings name its file */

    GRegex *focus_pattern;
    GRegex *hide_pattern;
    HlProfile *profile;
    HlReading *reading;
} HlProfileView;

void hl_profile_view_clear(HlProfileView *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlProfileView, hl_profile_view_clear)

void hl_profile_view_add_options(HlProfileView *view, HlCli *cli);

/* --embed-source, for a command that writes a page or a recording. Without it, `*withholds` is TRUE. */
void hl_cli_add_embed_option(HlCli *cli, gboolean *withholds);

/* Merges `files`, or takes the newest recording if there are none; reads it, and gives its warnings. */
gboolean hl_profile_view_open(HlProfileView *view, HlCli *cli, char *const *files, GError **error);
