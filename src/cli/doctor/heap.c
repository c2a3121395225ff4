/* The check of what `heap` needs. */
#include "base/units.h"
#include "cli/doctor/checks.h"
#include "record/heap/collector.h"
#include "store/reader.h"

#include <unistd.h>

static HlProfile *record_shell(const char *path, const HlContext *context, GError **error)
{
    g_auto(GStrv) argv = g_strsplit("/bin/sh -c x=1", " ", -1);
    HlProgram program = {.path = argv[0], .argv = argv, .command = argv[0]};
    g_autoptr(HlHeapCollector) collector = hl_heap_collector_new(FALSE);
    HlRecordResult result;
    if (!hl_record(&hl_heap_collector, collector, &(HlRecordOptions){&program, .output = path}, context,
                   &result, error))
        return NULL;
    g_free(result.path);
    return hl_recording_read(path, context, error);
}

static char *check_heap(const HlContext *context, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("hotloupe-XXXXXX", error);
    if (!folder)
        return NULL;
    g_autofree char *path = g_build_filename(folder, "heap.loupe", NULL);
    g_autoptr(HlSink) quiet = hl_sink_new(NULL, NULL);
    HlContext inner = {quiet, context->settings};
    g_autoptr(HlProfile) profile = record_shell(path, &inner, error);
    unlink(path);
    rmdir(folder);
    if (!profile)
        return NULL;
    const HlRun *run = &profile->run;
    if (run->samples > run->truncated)
        return g_strdup_printf("saw %u allocation%s of /bin/sh, %u with a whole stack", (guint)run->samples,
                               hl_plural(run->samples), (guint)(run->samples - run->truncated));
    const HlWarning *cause = hl_sink_warning(quiet, 0);
    hl_fail(error, HL_ERROR_FAILED, "%s",
            cause ? cause->text : "no allocation of /bin/sh was seen with a whole stack");
    return NULL;
}

const HlCheck hl_heap_check = {"heap profiling", TRUE, check_heap};
