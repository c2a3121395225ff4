/* Sends profiles to Pyroscope, as pprof in its push.v1 protocol. Credentials come from the environment. */
#pragma once

#include "profile/reading.h"

typedef struct {
    const char *url; /* of the server */
    const char *service;
    GPtrArray *labels;   /* "name=value" */
    const char *tenant;  /* or NULL */
    const char *ca_file; /* or NULL, for the system's */
    guint64 interval;    /* between two windows of a run that is pushed as it goes */
    guint64 timeout;     /* of each attempt */
    guint retries;
} HlPushOptions;

typedef struct HlPusher HlPusher;

/* Checks the options, which it borrows, and loads libcurl. Nothing is sent. */
HlPusher *hl_pusher_new(const HlPushOptions *options, HlSink *sink, GError **error);
void hl_pusher_free(HlPusher *pusher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPusher, hl_pusher_free)

/* Tries again, after growing pauses, where that can help. The server files a profile under its time, so one
 * that has none is given the present. */
gboolean hl_push_reading(HlPusher *pusher, const HlReading *reading, GError **error);

/* From now on it tries only once. May be called from another thread. */
void hl_pusher_hurry(HlPusher *pusher);
