/* A feed pushes the windows of a running recorder on a thread of its own, so that a slow server costs no
 * samples. */
#pragma once

#include "formats/push.h"

typedef struct HlFeed HlFeed;

typedef struct {
    guint pushed;
    guint dropped;
} HlFeedCounts;

/* Borrows both. */
HlFeed *hl_feed_new(HlPusher *pusher, HlSink *sink);

/* Takes `window`, which need not be resolved. `feed` is the HlFeed. */
void hl_feed_take(HlProfile *window, gpointer feed);

/* Tries once more for the windows that wait, and frees the feed. */
HlFeedCounts hl_feed_finish(HlFeed *feed);

/* A feed has failed if it dropped windows, and pushed none. */
gboolean hl_feed_check(HlFeedCounts counts, GError **error);
