/* Debug files and source from the servers in DEBUGINFOD_URLS. Without that variable nothing is loaded or
 * asked. */
#pragma once

#include "base/sink.h"

/* One module's requests. */
typedef struct {
    HlSink *sink;
    const char *name; /* of the module, for messages */
    gboolean has_given_up;
} HlDebuginfod;

/* These give the path of a file in the client's cache, or NULL. After a server has failed, which is said
 * once, they no longer ask. */
char *hl_debuginfod_debug_file(HlDebuginfod *client, const char *build_id);
char *hl_debuginfod_source(HlDebuginfod *client, const char *build_id, const char *path);
