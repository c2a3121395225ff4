/* Opens profiles, and turns options into a query. */
#include "cli/profiles.h"

#include "base/units.h"
#include "formats/formats.h"
#include "profile/activity.h"
#include "profile/warnings.h"

void hl_profile_view_clear(HlProfileView *view)
{
    g_clear_pointer(&view->reading, hl_reading_free);
    g_clear_pointer(&view->profile, hl_profile_free);
    g_clear_pointer(&view->focus_pattern, g_regex_unref);
    g_clear_pointer(&view->hide_pattern, g_regex_unref);
}

void hl_profile_view_add_options(HlProfileView *view, HlCli *cli)
{
    const HlOption options[] = {
        {"frames", 0, "source|own|all|physical",
         "choose the function that each cost is charged to:\n"
         "source: your function, even if it was inlined (the default)\n"
         "own: your function, including its calls into libraries\n"
         "all: the innermost inlined function, even a library's\n"
         "physical: the symbol that holds the instruction",
         HL_OPTION_CHOICE, &view->frames},
        {"metric", 0, "NAME",
         "show this metric if the profile has several, such as a heap profile's bytes or allocations",
         HL_OPTION_TEXT, &view->metric},
        {"focus", 0, "REGEX", "keep only the stacks that contain a matching function", HL_OPTION_TEXT,
         &view->focus},
        {"hide", 0, "REGEX", "charge matching functions to their callers", HL_OPTION_TEXT, &view->hide},
        {"thread", 0, "ID|NAME", "keep only this thread; a name may contain * and ?", HL_OPTION_TEXT,
         &view->thread},
        {"time", 0, "A-B", "keep only this time range, such as 1.5-3, 200ms- or -2s", HL_OPTION_TEXT,
         &view->time},
        {"idle", 0, NULL, "also count the time that threads waited for work", HL_OPTION_FLAG,
         &view->has_idle},
        {"fold-recursion", 0, NULL, "show a recursive function only once on each stack", HL_OPTION_FLAG,
         &view->folds_recursion},
    };
    view->frames = -1;
    hl_cli_add_options(cli, options);
}

void hl_cli_add_embed_option(HlCli *cli, gboolean *withholds)
{
    *withholds = TRUE;
    hl_push(cli->options, HlOption, "embed-source", 0, NULL,
            "also embed the source files that the profile names but does not contain, from this machine",
            HL_OPTION_CONSTANT, withholds, FALSE);
}

static gboolean parse_time_range(const char *text, HlRange *range, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", -1);
    *range = (HlRange){0, G_MAXUINT64};
    if (g_strv_length(ends) != 2)
        return hl_fail(error, HL_ERROR_USAGE, "--time: '%s' is not a time range such as 1.5-3, 200ms- or -2s",
                       text);
    if ((*ends[0] && !hl_parse_time(ends[0], &range->start, error)) ||
        (*ends[1] && !hl_parse_time(ends[1], &range->end, error)))
        return FALSE;
    return range->start < range->end ||
           hl_fail(error, HL_ERROR_USAGE, "--time: '%s' ends before it starts", text);
}

gboolean hl_profile_view_open(HlProfileView *view, HlCli *cli, char *const *files, GError **error)
{
    HlQuery query = {.frames = view->frames < 0 ? HL_FRAMES_SOURCE : (HlFrameMode)view->frames,
                     .metric = view->metric,
                     .thread = view->thread,
                     .has_time = view->time != NULL,
                     .has_idle = view->has_idle,
                     .folds_recursion = view->folds_recursion};
    if (!hl_compile_option("focus", view->focus, &view->focus_pattern, error) ||
        !hl_compile_option("hide", view->hide, &view->hide_pattern, error) ||
        (view->time && !parse_time_range(view->time, &query.time, error)))
        return FALSE;
    query.focus = view->focus_pattern;
    query.hide = view->hide_pattern;
    view->profile = hl_profile_open_all(files, &cli->context, error);
    if (view->frames < 0 && view->profile &&
        ((view->charges_waits_to_user && hl_profile_has_waits(view->profile)) ||
         (view->charges_heap_to_user && view->profile->heap)))
        query.frames = HL_FRAMES_OWN;
    if (view->shows_only_sites) {
        query.frames = HL_FRAMES_ALL;
        query.begins_at_site = TRUE;
    }
    if (!view->metric && view->prefers_running_time && view->profile && hl_profile_has_waits(view->profile))
        query.metric = hl_cpu_metric.name;
    view->reading = view->profile ? hl_reading_new(view->profile, &query, error) : NULL;
    if (view->reading)
        hl_reading_warn(view->reading, view->is_one_of_several ? files[0] : NULL, cli->context.sink);
    return view->reading != NULL;
}
