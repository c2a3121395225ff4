/* Writes a draft beside the file, and renames it. */
#include "store/export.h"

#include "store/folder.h"
#include "store/writer.h"

#include <stdio.h>
#include <unistd.h>

/* The user knows nothing of the draft, so an error names the file that it was to become. */
static gboolean finish_draft(HlWriter *writer, const char *draft, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (hl_writer_finish(writer, &cause))
        return TRUE;
    g_autoptr(GString) message = g_string_new(cause->message);
    g_string_replace(message, draft, path, 0);
    return hl_fail(error, HL_ERROR_FAILED, "%s", message->str);
}

gboolean hl_recording_export(HlProfile *profile, const char *path, gboolean embeds_source, HlContext *context,
                             GError **error)
{
    g_autoptr(HlDestination) destination = hl_destination_new(path, profile->run.kind, error);
    if (!destination)
        return FALSE;
    /* The inputs are read until the end, and one of them may be the output. */
    g_autofree char *draft = g_strdup_printf("%s.%d.part", path, getpid());
    g_autoptr(HlSink) quiet = hl_sink_new_holding(context->sink);
    /* The writer withholds the text in the modules' place, as it keeps the checksum. */
    HlContext writers = {quiet, context->settings, context->withholds_local_source};
    context->withholds_local_source = FALSE;
    unlink(draft);
    g_autoptr(HlDestination) scratch = hl_destination_new_unlisted(draft);
    HlWriter *writer = hl_writer_new(scratch, profile, embeds_source, &writers);
    gboolean is_written = finish_draft(writer, draft, path, error) &&
                          hl_destination_claim(destination, error) &&
                          (rename(draft, path) == 0 || hl_fail_errno(error, "cannot write %s", path));
    unlink(draft);
    if (is_written)
        hl_destination_keep(destination, context);
    const HlWarning *warning;
    for (guint i = 0; (warning = hl_sink_warning(quiet, i)); i++)
        hl_warn(context->sink, warning->kind, "%s", warning->text);
    return is_written;
}
