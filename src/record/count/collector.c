/* Nothing arrives while the program runs. */
#include "record/count/collector.h"

#include "record/count/stacks.h"
#include "record/jits.h"

#include <errno.h>
#include <unistd.h>

void hl_counting_clear(HlCounting *counting)
{
    g_clear_pointer(&counting->valgrind, hl_valgrind_free);
    g_clear_error(&counting->failure);
}

static const HlProgram *wrap(gpointer state, const HlProgram *program, const HlContext *context,
                             GError **error)
{
    HlCounting *counting = state;
    if (access(program->path, X_OK) != 0) {
        hl_fail(error, HL_ERROR_CANNOT_RUN, "cannot run %s: %s", program->path, g_strerror(errno));
        return NULL;
    }
    hl_warn_of_unseen_jit(program, "count", context->sink);
    counting->valgrind = hl_valgrind_new(program, (HlValgrindOptions){0}, context, error);
    return counting->valgrind ? counting->valgrind->program : NULL;
}

static gboolean attach(gpointer state, HlRecording *recording, GError **error)
{
    hl_profile_add_metric(recording->profile, hl_instructions_metric);
    return TRUE;
}

static void drain(gpointer state, HlRecording *recording)
{
}

static gboolean flush(gpointer state, HlRecording *recording, gboolean is_last)
{
    HlCounting *counting = state;
    if (!is_last)
        return FALSE;
    HlSink *sink = recording->context->sink;
    guint lost = 0;
    gboolean has_run = hl_valgrind_check(counting->valgrind, &counting->failure);
    g_autoptr(HlCallgrind) data =
        hl_valgrind_read(counting->valgrind, 0, &lost, has_run ? &counting->failure : NULL);
    if (counting->failure)
        hl_warn(sink, "not-watched", "%s", counting->failure->message);
    else if (lost)
        hl_warn(
            sink, "process-lost",
            "the instructions of %u process%s are missing\nCallgrind writes them when a process ends, and "
            "cannot after SIGKILL",
            lost, lost == 1 ? "" : "es");
    g_auto(HlPlaces) places = {data, recording->profile, recording->context};
    if (data)
        hl_callgrind_add_samples(&places);
    return TRUE;
}

const HlCollector hl_count_collector = {
    .kind = "count",
    .mode = HL_SAMPLES_ADD,
    .attach = attach,
    .drain = drain,
    .flush = flush,
    .wrap = wrap,
};
