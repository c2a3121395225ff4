/* speedscope's format: a sampled profile for each thread. The long lists of numbers are written directly. */
#include "formats/calls.h"
#include "formats/formats.h"
#include "formats/tracks.h"

static void put_track(GString *out, HlCalls *calls, const HlReading *reading, const HlTrack *track)
{
    static const char *const units[HL_UNITS] = {
        [HL_UNIT_COUNT] = "none", [HL_UNIT_NS] = "nanoseconds", [HL_UNIT_BYTES] = "bytes"};
    g_autofree char *name =
        track->thread ? g_strdup_printf("%s (%u)", hl_track_name(reading, track), track->thread->tid)
                      : g_strdup(hl_track_name(reading, track));
    g_autoptr(GArray) frames = hl_array_new(guint32);
    g_autoptr(GString) weights = g_string_new(NULL);
    double total = 0;
    hl_json_append(g_string_append(out, "{\"type\":\"sampled\",\"name\":"), hl_json_string(name));
    g_string_append(out, ",\"samples\":[");
    for (guint i = 0; i < track->samples->len; i++) {
        guint sample = *hl_at(track->samples, guint, i);
        hl_calls_frames(
            calls, hl_calls_node(calls, reading, hl_at(reading->profile->samples, HlSample, sample)->stack),
            frames);
        g_string_append(out, i ? ",[" : "[");
        for (guint j = frames->len; j-- > 0;)
            g_string_append_printf(out, "%u%c", *hl_at(frames, guint32, j), j ? ',' : ']');
        g_string_append_printf(weights, "%s%.15g", i ? "," : "", hl_reading_sample_value(reading, sample));
        total += hl_reading_sample_value(reading, sample);
    }
    g_string_append_printf(out, "],\"weights\":[%s],\"unit\":\"%s\",\"startValue\":0,\"endValue\":%.15g}",
                           weights->str, units[reading->metric->unit], total);
}

/* A frame there is a function: with a line each, one function would fall apart into many. */
static gboolean write_speedscope(const HlReading *reading, GString *out, HlSink *sink, GError **error)
{
    g_auto(HlCalls) calls = hl_calls_new(HL_CALLS_BY_FUNCTION);
    g_autoptr(GArray) tracks = hl_tracks(reading);
    const char *command = reading->profile->run.command;
    g_string_append(out, "{\"$schema\":\"https://www.speedscope.app/"
                         "file-format-schema.json\",\"exporter\":\"hotloupe " HL_VERSION "\",\"name\":");
    hl_json_append(out, hl_json_string(command ? command : "profile"));
    g_string_append(out, ",\"profiles\":[");
    for (guint i = 0; i < tracks->len; i++)
        put_track(g_string_append(out, i ? "," : ""), &calls, reading, hl_at(tracks, HlTrack, i));
    json_object *frames = json_object_new_array();
    for (guint i = 0; i < calls.frames->len; i++) {
        guint32 id = hl_at(calls.frames, HlPathNode, i)->function;
        const HlFunction *function = hl_profile_function(reading->profile, id);
        json_object *frame = json_object_new_object();
        json_object_object_add(frame, "name", hl_json_string(hl_reading_name(reading, id)));
        if (function->file)
            json_object_object_add(frame, "file", hl_json_string(function->file));
        if (function->line)
            json_object_object_add(frame, "line", json_object_new_int64(function->line));
        json_object_array_add(frames, frame);
    }
    hl_json_append(g_string_append(out, "],\"shared\":{\"frames\":"), frames);
    g_string_append(out, "}}\n");
    return TRUE;
}

const HlExport hl_speedscope_export = {"speedscope", ".speedscope.json", FALSE, write_speedscope};
