/* The Trace Event format of Chrome and Perfetto: for each thread, its stacks over time as nested slices.
 *
 * Slices on a thread must nest, but our intervals may overlap: those that sum short waits each span a whole
 * slice of the recording. So a thread's intervals are laid end to end, each as long as its value and no
 * earlier than its start. Durations are then exact, and times are right to within such a slice. A wait has an
 * innermost slice of its own, which is named after its reason.
 *
 * Of a trace, each single call that was kept is a slice. It lasts as long as the call did by the clock, with
 * the probes, so that slices nest. */
#include "formats/calls.h"
#include "formats/formats.h"
#include "formats/tracks.h"
#include "profile/calls.h"
#include "profile/waits.h"

#define NS_PER_US 1000

/* The samples of a busy thread are about one value apart. After a longer gap, the thread was not running. */
#define LONGEST_GAP_IN_VALUES 2

typedef struct {
    GString *out;
    const HlReading *reading;
    HlCalls calls;
    const HlThread *thread;
    GArray *open; /* guint32: the frames of the slices that have begun, outermost first */
} Writer;

/* Leaves the event's object open. */
static void start_event(Writer *writer, char phase, const char *name)
{
    GString *out = writer->out;
    g_string_append(out, out->str[out->len - 1] == '[' ? "\n" : ",\n");
    g_string_append_printf(out, "{\"ph\":\"%c\",\"pid\":%u,\"tid\":%u,\"name\":", phase, writer->thread->pid,
                           writer->thread->tid);
    hl_json_append(out, hl_json_string(name));
}

static void put_microseconds(GString *out, const char *key, guint64 time)
{
    g_string_append_printf(out, ",\"%s\":%" G_GUINT64_FORMAT ".%03u", key, time / NS_PER_US,
                           (guint)(time % NS_PER_US));
}

static void put_name(Writer *writer, const char *kind, const char *name)
{
    if (!name)
        return;
    start_event(writer, 'M', kind);
    hl_json_append(g_string_append(writer->out, ",\"args\":{\"name\":"), hl_json_string(name));
    g_string_append(writer->out, "}}");
}

static void put_edge(Writer *writer, char phase, const char *name, guint64 time)
{
    start_event(writer, phase, name);
    put_microseconds(writer->out, "ts", time);
    g_string_append_c(writer->out, '}');
}

static const char *frame_name(const Writer *writer, guint32 frame)
{
    return hl_reading_name(writer->reading, hl_at(writer->calls.frames, HlPathNode, frame)->function);
}

static void close_slices(Writer *writer, guint depth, guint64 time)
{
    while (writer->open->len > depth) {
        put_edge(writer, 'E', frame_name(writer, *hl_last(writer->open, guint32)), time);
        g_array_set_size(writer->open, writer->open->len - 1);
    }
}

/* Keeps the slices that the stack shares with the last one. `frames` is innermost first. */
static void enter_stack(Writer *writer, GArray *frames, guint64 time)
{
    guint depth = 0;
    while (depth < MIN(frames->len, writer->open->len) &&
           *hl_at(writer->open, guint32, depth) == *hl_at(frames, guint32, frames->len - 1 - depth))
        depth++;
    close_slices(writer, depth, time);
    for (; depth < frames->len; depth++) {
        guint32 frame = *hl_at(frames, guint32, frames->len - 1 - depth);
        g_array_append_val(writer->open, frame);
        put_edge(writer, 'B', frame_name(writer, frame), time);
    }
}

static void put_wait(Writer *writer, guint sample, HlRange time)
{
    const HlProfile *profile = writer->reading->profile;
    const HlWait *wait = hl_profile_wait(profile, hl_profile_interval(profile, sample).wait);
    g_autofree char *name =
        g_strdup_printf("[%s]", hl_shade_name(hl_activity_shade(hl_profile_activity(profile, sample))));
    start_event(writer, 'B', name);
    put_microseconds(writer->out, "ts", time.start);
    json_object *arguments = json_object_new_object();
    if (wait->object)
        json_object_object_add(arguments, "object", hl_json_string(wait->object));
    if (wait->holder)
        json_object_object_add(arguments, "holder", json_object_new_int64(wait->holder));
    hl_json_append(g_string_append(writer->out, ",\"cat\":\"wait\",\"args\":"), arguments);
    g_string_append_c(writer->out, '}');
    put_edge(writer, 'E', name, time.end);
}

static void put_track(Writer *writer, const HlTrack *track)
{
    const HlReading *reading = writer->reading;
    g_autoptr(GArray) frames = hl_array_new(guint32);
    guint64 now = 0;
    for (guint i = 0; i < track->samples->len; i++) {
        guint index = *hl_at(track->samples, guint, i);
        const HlSample *sample = hl_at(reading->profile->samples, HlSample, index);
        guint64 length = (guint64)CLAMP(hl_reading_sample_value(reading, index), 0, (double)G_MAXINT64);
        guint64 start = MAX(sample->time, reading->query.has_time ? reading->query.time.start : 0);
        gboolean is_interval = hl_profile_interval(reading->profile, index).duration > 0;
        if (i == 0 || start > now + (is_interval ? NS_PER_US : LONGEST_GAP_IN_VALUES * length)) {
            close_slices(writer, 0, now);
            now = start;
        }
        hl_calls_frames(&writer->calls, hl_calls_node(&writer->calls, reading, sample->stack), frames);
        enter_stack(writer, frames, now);
        if (hl_profile_activity(reading->profile, index).is_waiting)
            put_wait(writer, index, (HlRange){now, now + length});
        now += length;
    }
    close_slices(writer, 0, now);
}

static void begin_thread(Writer *writer, const HlThread *thread)
{
    writer->thread = thread;
    put_name(writer, "process_name", thread->process);
    put_name(writer, "thread_name", thread->name);
}

static void put_samples(GString *out, const HlReading *asked)
{
    static const HlThread only_thread = {1, 1};
    g_autoptr(HlReading) reading = hl_reading_of_lifetimes(asked, asked->query.frames);
    g_autoptr(GArray) tracks = hl_tracks(reading);
    g_autoptr(GArray) open = hl_array_new(guint32);
    Writer writer = {out, reading, hl_calls_new(HL_CALLS_BY_FUNCTION), .open = open};
    for (guint i = 0; i < tracks->len; i++) {
        const HlTrack *track = hl_at(tracks, HlTrack, i);
        begin_thread(&writer, track->thread ? track->thread : &only_thread);
        put_track(&writer, track);
    }
    hl_calls_clear(&writer.calls);
}

static void put_single_calls(GString *out, const HlReading *reading, HlSink *sink)
{
    const HlProfile *profile = reading->profile;
    g_autoptr(GArray) calls = hl_reading_single_calls(reading);
    Writer writer = {out, reading};
    for (guint i = 0; i < calls->len; i++) {
        const HlCall *call = hl_at(calls, HlCall, i);
        if (i == 0 || call->thread != call[-1].thread)
            begin_thread(&writer, hl_at(profile->threads, HlThread, call->thread));
        start_event(&writer, 'X', hl_reading_name(reading, hl_called_function(profile, call->stack)));
        put_microseconds(out, "ts", call->start);
        put_microseconds(out, "dur", call->extent);
        g_string_append_printf(out, ",\"args\":{\"ns_without_probes\":%" G_GUINT64_FORMAT "}}",
                               call->duration);
    }
    if (profile->trace->kept_from > 0)
        hl_say(sink, HL_SAY_STATUS,
               "a trace keeps only its longest calls; most calls of %s or less are missing",
               hl_format_time((double)profile->trace->kept_from).text);
}

static gboolean write_chrome(const HlReading *asked, GString *out, HlSink *sink, GError **error)
{
    const HlProfile *profile = asked->profile;
    if (!profile->trace && (!profile->run.has_times || asked->metric->unit != HL_UNIT_NS))
        return hl_fail(error, HL_ERROR_FAILED,
                       "a Chrome trace shows time as it passes, and this profile %s\n"
                       "choose another format, such as speedscope or pprof",
                       profile->run.has_times ? "does not measure time" : "has no times for its samples");
    g_string_append(out, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[");
    if (profile->trace)
        put_single_calls(out, asked, sink);
    else
        put_samples(out, asked);
    g_string_append(out, "\n]}\n");
    return TRUE;
}

const HlExport hl_chrome_export = {"chrome", ".trace.json", FALSE, write_chrome};
