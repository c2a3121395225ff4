/* Polls, which works with every editor's way of saving and on every file system. */
#include "base/watch.h"

#include "base/files.h"

#include <string.h>

#define POLL_MICROSECONDS 150000

/* `*newest` gets the time of the latest change that is not in the future. */
static char *stamp_of(GPtrArray *paths, gint64 *newest)
{
    GString *stamp = g_string_new(NULL);
    for (guint i = 0; i < paths->len; i++) {
        gint64 changed = hl_append_file_stamp(stamp, paths->pdata[i]);
        *newest = changed > *newest && changed <= g_get_real_time() ? changed : *newest;
    }
    return g_string_free(stamp, FALSE);
}

void hl_wait_for_change(GPtrArray *paths, gint64 start)
{
    gint64 newest = 0;
    g_autofree char *last = stamp_of(paths, &newest);
    for (gboolean has_changed = newest > start;;) {
        g_usleep(POLL_MICROSECONDS);
        char *now = stamp_of(paths, &newest);
        gboolean is_still = strcmp(now, last) == 0;
        g_free(last);
        last = now;
        if (has_changed && is_still)
            return;
        has_changed |= !is_still;
    }
}
