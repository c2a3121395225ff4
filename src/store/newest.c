/* Looks only at each recording's table of the run. */
#include "store/newest.h"

#include "base/files.h"
#include "store/reader.h"

static char *advise_naming(const HlProfile *old, char *const *files)
{
    g_autofree char *old_word = hl_shell_word(files[HL_OLD]);
    g_autofree char *new_word = hl_shell_word(files[HL_NEW]);
    return g_strdup_printf("\nagainst `%s`: hotloupe diff %s %s", old->run.command ? old->run.command : "",
                           old_word, new_word);
}

gboolean hl_store_choose_pair(GPtrArray *recordings, char **files, GError **error)
{
    if (recordings->len == 0)
        return hl_fail(
            error, HL_ERROR_NOT_FOUND,
            "there is no recording in this folder yet\nrun `hotloupe cpu ./program` before and after "
            "a change, or name two files");
    files[HL_NEW] = recordings->pdata[0];
    g_autoptr(HlProfile) newest = hl_recording_peek(files[HL_NEW], error);
    if (!newest)
        return FALSE;
    g_autofree char *nearest = NULL;
    for (guint i = 1; i < recordings->len; i++) {
        files[HL_OLD] = recordings->pdata[i];
        g_autoptr(HlProfile) other = hl_recording_peek(files[HL_OLD], NULL);
        if (!other || g_strcmp0(other->run.kind, newest->run.kind) != 0)
            continue;
        if (g_strcmp0(other->run.command, newest->run.command) == 0)
            return TRUE;
        if (!nearest)
            nearest = advise_naming(other, files);
    }
    return hl_fail(
        error, HL_ERROR_NOT_FOUND,
        "there is only one %s recording of `%s` here\nrecord it again after your change, or name two files%s",
        newest->run.kind, newest->run.command ? newest->run.command : "", nearest ? nearest : "");
}
