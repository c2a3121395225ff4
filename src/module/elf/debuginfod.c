/* Asks through elfutils' client library, which keeps the cache that gdb and perf use too. */
#include "module/elf/debuginfod.h"

#include "base/library.h"
#include "base/units.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* A request is dropped when nothing has arrived for this long, unless DEBUGINFOD_TIMEOUT says otherwise. */
#define PATIENCE_SECONDS 15
#define PROGRESS_INTERVAL (2 * HL_NS_PER_SECOND)

typedef struct {
    void *(*begin)(void);
    void (*end)(void *session);
    void (*set_progress)(void *session, int (*progress)(void *session, long done, long whole));
    void (*set_data)(void *session, void *data);
    void *(*get_data)(void *session);
    int (*find_debug_file)(void *session, const char *build_id, int length, char **path);
    int (*find_source)(void *session, const char *build_id, int length, const char *name, char **path);
} Api;

typedef struct {
    const HlDebuginfod *client;
    const char *what;
    guint64 patience;
    long done;
    guint64 last_arrival;
    guint64 last_report;
    gboolean has_timed_out;
} Request;

static gboolean load_api(Api *api)
{
    static const char *const names[] = {"debuginfod_begin",          "debuginfod_end",
                                        "debuginfod_set_progressfn", "debuginfod_set_user_data",
                                        "debuginfod_get_user_data",  "debuginfod_find_debuginfo",
                                        "debuginfod_find_source",    NULL};
    void *library = hl_library_open((const char *[]){"libdebuginfod.so.1", NULL}, NULL);
    return library && hl_library_bind(library, names, api, NULL);
}

static int follow_progress(void *session, long done, long whole)
{
    Api api;
    if (!load_api(&api))
        return TRUE;
    Request *request = api.get_data(session);
    guint64 now = hl_now();
    /* Until a server answers, `done` only counts rounds of waiting, and `whole` is 0. */
    if (whole != 0 && done != request->done)
        request->last_arrival = now;
    request->done = done;
    if (now - request->last_report >= PROGRESS_INTERVAL) {
        request->last_report = now;
        hl_say(request->client->sink, HL_SAY_STATUS, "fetching %s of %s from debuginfod: %s", request->what,
               request->client->name,
               whole > 0 ? hl_format_share((double)done, (double)whole).text : "waiting");
    }
    return request->has_timed_out = now - request->last_arrival > request->patience;
}

static char *ask(HlDebuginfod *client, const char *build_id, const char *source)
{
    const char *servers = g_getenv("DEBUGINFOD_URLS");
    if (!servers || !servers[strspn(servers, " ")] || !build_id || client->has_given_up)
        return NULL;
    Api api;
    void *session = load_api(&api) ? api.begin() : NULL;
    if (!session) {
        client->has_given_up = TRUE;
        hl_warn(client->sink, "debuginfod",
                "DEBUGINFOD_URLS is set, but its client library is not installed\non Debian: apt install "
                "libdebuginfod1");
        return NULL;
    }
    const char *setting = g_getenv("DEBUGINFOD_TIMEOUT");
    guint64 seconds = setting ? g_ascii_strtoull(setting, NULL, 10) : PATIENCE_SECONDS;
    Request request = {client, source ? "source" : "the debug info",
                       seconds && seconds < G_MAXINT ? seconds * HL_NS_PER_SECOND : G_MAXUINT64,
                       .last_arrival = hl_now(), .last_report = hl_now() - PROGRESS_INTERVAL / 2};
    api.set_data(session, &request);
    api.set_progress(session, follow_progress);
    char *path = NULL;
    int result = source ? api.find_source(session, build_id, 0, source, &path)
                        : api.find_debug_file(session, build_id, 0, &path);
    api.end(session);
    if (result >= 0) {
        close(result);
        return path;
    }
    if (result == -ENOENT && !request.has_timed_out) {
        hl_say(client->sink, HL_SAY_DETAIL, "debuginfod does not have %s of %s",
               source ? source : request.what, client->name);
        return NULL;
    }
    client->has_given_up = TRUE;
    hl_warn(client->sink, "debuginfod",
            "going on without debuginfod: %s\ncheck the server, and DEBUGINFOD_URLS",
            request.has_timed_out || result == -ETIME ? "it did not answer in time" : g_strerror(-result));
    return NULL;
}

char *hl_debuginfod_debug_file(HlDebuginfod *client, const char *build_id)
{
    return ask(client, build_id, NULL);
}

char *hl_debuginfod_source(HlDebuginfod *client, const char *build_id, const char *path)
{
    return path[0] == '/' ? ask(client, build_id, path) : NULL;
}
