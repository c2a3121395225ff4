/* Windows go through a bounded queue to a thread that resolves and pushes them. */
#include "formats/feed.h"

#include "profile/heap.h"

/* While the server is away, no more windows than this wait; the oldest are dropped. */
#define MAX_WAITING_WINDOWS 6

struct HlFeed {
    HlPusher *pusher;
    HlSink *sink;
    GAsyncQueue *windows; /* HlProfile; the feed itself ends the queue */
    GThread *thread;
    gint is_ending;
    gint dropped;
    guint pushed;
};

HlFeed *hl_feed_new(HlPusher *pusher, HlSink *sink)
{
    HlFeed *feed = g_new(HlFeed, 1);
    *feed = (HlFeed){pusher, sink, g_async_queue_new()};
    return feed;
}

static gboolean push_window(HlFeed *feed, HlProfile *window, GError **error)
{
    hl_profile_resolve(window);
    if (hl_profile_metric(window, 0)->resource == HL_RESOURCE_MEMORY)
        hl_heap_set_apart(window);
    g_autoptr(HlReading) reading = hl_reading_new(window, &(HlQuery){0}, error);
    return reading && hl_push_reading(feed->pusher, reading, error);
}

static gpointer push_windows(gpointer data)
{
    HlFeed *feed = data;
    gboolean is_down = FALSE;
    for (gpointer item; (item = g_async_queue_pop(feed->windows)) != feed;) {
        g_autoptr(HlProfile) window = item;
        g_autoptr(GError) error = NULL;
        gboolean has_given_up = is_down && g_atomic_int_get(&feed->is_ending);
        if (!has_given_up && push_window(feed, window, &error)) {
            if (is_down)
                hl_say(feed->sink, HL_SAY_STATUS, "pushing works again");
            is_down = FALSE;
            feed->pushed++;
            continue;
        }
        if (!is_down)
            hl_say(feed->sink, HL_SAY_STATUS, "%s", error->message);
        is_down = TRUE;
        g_atomic_int_inc(&feed->dropped);
    }
    return NULL;
}

/* The thread starts here, as by now the recorder has blocked the signals that it reads. */
void hl_feed_take(HlProfile *window, gpointer data)
{
    HlFeed *feed = data;
    if (!feed->thread)
        feed->thread = g_thread_new("pusher", push_windows, feed);
    if (g_async_queue_length(feed->windows) >= MAX_WAITING_WINDOWS) {
        g_autoptr(HlProfile) oldest = g_async_queue_try_pop(feed->windows);
        if (oldest)
            g_atomic_int_inc(&feed->dropped);
    }
    g_async_queue_push(feed->windows, window);
}

HlFeedCounts hl_feed_finish(HlFeed *feed)
{
    if (feed->thread) {
        g_atomic_int_set(&feed->is_ending, TRUE);
        hl_pusher_hurry(feed->pusher);
        g_async_queue_push(feed->windows, feed);
        g_thread_join(feed->thread);
    }
    HlFeedCounts counts = {feed->pushed, (guint)feed->dropped};
    g_async_queue_unref(feed->windows);
    g_free(feed);
    return counts;
}

gboolean hl_feed_check(HlFeedCounts counts, GError **error)
{
    if (counts.dropped && !counts.pushed)
        return hl_fail(error, HL_ERROR_FAILED, "none of the %u profiles could be pushed", counts.dropped);
    return TRUE;
}
