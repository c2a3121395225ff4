/* Finds and merges the profiles that a command reads. */
#include "formats/formats.h"
#include "store/folder.h"
#include "store/reader.h"

static HlProfile *open_newest(const HlContext *context, GError **error)
{
    g_autoptr(GPtrArray) recordings = hl_store_recordings();
    if (recordings->len == 0 && g_file_test("perf.data", G_FILE_TEST_IS_REGULAR))
        return hl_profile_open("perf.data", context, error);
    if (recordings->len == 0) {
        hl_fail(error, HL_ERROR_NOT_FOUND,
                "there is no recording in this folder yet\nmake one with `hotloupe cpu ./program`, or name a "
                "file");
        return NULL;
    }
    hl_say(context->sink, HL_SAY_DETAIL, "reading the newest recording, %s",
           (const char *)recordings->pdata[0]);
    return hl_recording_read(recordings->pdata[0], context, error);
}

static HlProfile *open_files(const HlContext *context, char *const *files, GError **error)
{
    g_autoptr(HlProfile) merged = NULL;
    for (char *const *file = files; *file; file++) {
        g_autoptr(HlProfile) profile = hl_profile_open(*file, context, error);
        if (!profile)
            return NULL;
        if (!merged) {
            merged = g_steal_pointer(&profile);
        } else if (!hl_profile_merge(merged, profile, error)) {
            g_prefix_error(error, "cannot merge %s: ", *file);
            return NULL;
        }
    }
    return g_steal_pointer(&merged);
}

HlProfile *hl_profile_open_all(char *const *files, const HlContext *context, GError **error)
{
    return *files ? open_files(context, files, error) : open_newest(context, error);
}
