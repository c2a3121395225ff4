/* hotloupe push: sends a profile to Pyroscope; and the same without end, for `cpu --push` and `heap --push`.
 */
#include "base/units.h"
#include "cli/pushing.h"
#include "ui/json/report.h"

#define DEFAULT_TIMEOUT (10 * HL_NS_PER_SECOND)
#define DEFAULT_INTERVAL (10 * HL_NS_PER_SECOND)
#define DEFAULT_RETRIES 3

void hl_push_options_add(HlPushOptions *options, HlCli *cli)
{
    *options =
        (HlPushOptions){.labels = g_ptr_array_new(), .timeout = DEFAULT_TIMEOUT, .retries = DEFAULT_RETRIES};
    const HlOption table[] = {
        {"service", 0, "NAME", "file the profile under this service name in Pyroscope", HL_OPTION_TEXT,
         &options->service},
        {"label", 0, "NAME=VALUE", "add this label to the profile; may be repeated", HL_OPTION_LIST,
         options->labels},
        {"tenant", 0, "ID", "push as this tenant, if the server has several", HL_OPTION_TEXT,
         &options->tenant},
        {"ca-file", 0, "FILE", "trust these certificates instead of the system's", HL_OPTION_TEXT,
         &options->ca_file},
        {"timeout", 0, "SECONDS", "give up an attempt to push after this long (default: 10)", HL_OPTION_TIME,
         &options->timeout},
        {"retries", 0, "N", "retry a failed push up to N times (default: 3)", HL_OPTION_COUNT,
         &options->retries},
    };
    hl_cli_add_options(cli, table);
}

void hl_push_options_add_for_windows(HlPushOptions *options, HlCli *cli)
{
    const HlOption table[] = {
        {"push", 0, "URL", "send the profile to this Pyroscope server while recording, and keep no file",
         HL_OPTION_TEXT, &options->url},
        {"every", 0, "SECONDS", "push at this interval (default: 10)", HL_OPTION_TIME, &options->interval},
    };
    hl_cli_add_options(cli, table);
    hl_push_options_add(options, cli);
    options->interval = DEFAULT_INTERVAL;
}

void hl_push_options_clear(HlPushOptions *options)
{
    g_clear_pointer(&options->labels, g_ptr_array_unref);
}

gboolean hl_cli_record_and_push(HlCli *cli, const HlRecordingOptions *recording, const HlPushOptions *push,
                                const HlCollector *collector, gpointer state, GError **error)
{
    if (!push->service || recording->output || push->interval < 100 * HL_NS_PER_MS)
        return hl_fail(error, HL_ERROR_USAGE,
                       !push->service      ? "--push needs --service NAME"
                       : recording->output ? "--push keeps no file, so it cannot be combined with -o"
                                           : "--every must be at least 100ms");
    g_autoptr(HlPusher) pusher = hl_pusher_new(push, cli->context.sink, error);
    if (!pusher)
        return FALSE;
    HlFeed *feed = hl_feed_new(pusher, cli->context.sink);
    HlRecordingOptions options = *recording;
    options.windows = (HlWindows){push->interval, hl_feed_take, feed};
    HlRun recorded = {0};
    options.run = &recorded;
    gboolean is_recorded = hl_cli_record(cli, &options, collector, state, NULL, error);
    HlFeedCounts counts = hl_feed_finish(feed);
    if (!is_recorded)
        return FALSE;
    if (cli->json) {
        hl_json_push(cli->json, counts);
        hl_json_sample_counts(cli->json, &recorded);
    }
    if (!hl_feed_check(counts, error))
        return FALSE;
    hl_say(cli->context.sink, HL_SAY_STATUS, "pushed %u profile%s, and lost %u", counts.pushed,
           hl_plural(counts.pushed), counts.dropped);
    return TRUE;
}

static gboolean run(HlCli *cli, GError **error)
{
    g_auto(HlPushOptions) options = {0};
    g_auto(HlProfileView) view = {0};
    const HlOption own[] = {{"url", 0, "URL", "send the profile to the Pyroscope server at this address",
                             HL_OPTION_TEXT, &options.url}};
    hl_cli_add_options(cli, own);
    hl_push_options_add(&options, cli);
    hl_profile_view_add_options(&view, cli);
    if (!hl_cli_parse(cli, G_MAXUINT, error))
        return FALSE;
    if (!options.url || !options.service)
        return hl_fail(error, HL_ERROR_USAGE, "both --url and --service are needed");
    g_autoptr(HlPusher) pusher = hl_pusher_new(&options, cli->context.sink, error);
    if (!pusher || !hl_profile_view_open(&view, cli, cli->operands, error))
        return FALSE;
    if (!hl_push_reading(pusher, view.reading, error))
        return FALSE;
    if (cli->json)
        hl_json_push(cli->json, (HlFeedCounts){.pushed = 1});
    hl_say(cli->context.sink, HL_SAY_STATUS, "pushed the profile (%s %s) as the service %s",
           hl_format_value(view.reading->total, view.reading->metric->unit).text,
           view.reading->metric->wording, options.service);
    return TRUE;
}

const HlCommand hl_push_command = {
    .name = "push",
    .operands = "[FILE...]",
    .summary = "send a profile to a Pyroscope server",
    .examples = "hotloupe push --url http://localhost:4040 --service shop\n"
                "hotloupe push run.loupe --url https://profiles.example --service shop --label region=eu\n"
                "hotloupe cpu --pid 1234 --push http://localhost:4040 --service shop   # continuously",
    .run = run,
};
