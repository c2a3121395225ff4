/* One unary call of the Connect protocol: a POST of a PushRequest, which is answered with 200 or an error. */
#include "formats/push.h"

#include "base/compressed.h"
#include "base/library.h"
#include "base/units.h"
#include "formats/pprof_parts.h"
#include "formats/protobuf.h"

#include <curl/curl.h>

#define METHOD "/push.v1.PusherService/Push"
#define FIRST_PAUSE_US 500000
#define LONGEST_PAUSE_US ((gint64)30 * G_USEC_PER_SEC)
#define MAX_ANSWER 300
#define BYTES_PER_SECOND (2U << 20)
#define OLDEST_US ((gint64)3600 * G_USEC_PER_SEC)

enum {
    REQUEST_SERIES = 1,
    SERIES_LABELS = 1,
    SERIES_SAMPLES = 2,
    LABEL_NAME = 1,
    LABEL_VALUE = 2,
    SAMPLE_PROFILE = 1,
    SAMPLE_ID = 2
};

typedef struct {
    CURL *(*init)(void);
    CURLcode (*set)(CURL *curl, CURLoption option, ...);
    CURLcode (*perform)(CURL *curl);
    CURLcode (*get)(CURL *curl, CURLINFO info, ...);
    void (*cleanup)(CURL *curl);
    struct curl_slist *(*append)(struct curl_slist *list, const char *text);
    void (*free_list)(struct curl_slist *list);
} Api;

struct HlPusher {
    const HlPushOptions *options;
    HlSink *sink;
    Api api;
    CURL *curl;
    struct curl_slist *headers;
    GString *answer;
    char cause[CURL_ERROR_SIZE];
    gint is_hurried;
    gint64 next_send; /* the earliest time, by the monotonic clock */
};

static size_t keep_answer(char *bytes, size_t size, size_t count, void *data)
{
    GString *answer = data;
    g_string_append_len(answer, bytes, (gssize)MIN(size * count, MAX_ANSWER - answer->len));
    return size * count;
}

static gboolean check_options(const HlPushOptions *options, GError **error)
{
    if (g_ascii_strncasecmp(options->url, "http://", 7) != 0 &&
        g_ascii_strncasecmp(options->url, "https://", 8) != 0)
        return hl_fail(error, HL_ERROR_USAGE, "the server's URL must start with http:// or https://");
    if (!*options->service || !g_utf8_validate(options->service, -1, NULL))
        return hl_fail(error, HL_ERROR_USAGE, "--service needs a name");
    for (guint i = 0; i < options->labels->len; i++) {
        const char *label = options->labels->pdata[i];
        size_t length = strspn(label, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.");
        if (length == 0 || label[length] != '=' || !label[length + 1] || g_ascii_isdigit(*label) ||
            !g_utf8_validate(label, -1, NULL))
            return hl_fail(error, HL_ERROR_USAGE,
                           "'%s' is not a label such as region=eu\n"
                           "a name may have letters, digits and _, and must not start with a digit",
                           label);
        if (g_str_has_prefix(label, "__") || g_str_has_prefix(label, "service_name="))
            return hl_fail(error, HL_ERROR_USAGE, "the label '%.*s' is reserved for hotloupe or the server",
                           (int)length, label);
        for (guint j = 0; j < i; j++)
            if (strncmp(options->labels->pdata[j], label, length + 1) == 0)
                return hl_fail(error, HL_ERROR_USAGE, "the label '%.*s' is given twice", (int)length, label);
    }
    return TRUE;
}

static gboolean add_header(HlPusher *pusher, const char *start, const char *value, GError **error)
{
    if (!value || !*value)
        return TRUE;
    for (const char *at = value; *at; at++)
        if (g_ascii_iscntrl(*at))
            return hl_fail(error, HL_ERROR_USAGE,
                           "the tenant and the token must not hold a line break or other control character");
    g_autofree char *header = g_strconcat(start, value, NULL);
    pusher->headers = pusher->api.append(pusher->headers, header);
    return TRUE;
}

static gboolean configure(HlPusher *pusher, GError **error)
{
    const HlPushOptions *options = pusher->options;
    if (!add_header(pusher, "Content-Type: ", "application/proto", error) ||
        !add_header(pusher, "Connect-Protocol-Version: ", "1", error) ||
        !add_header(pusher, "X-Scope-OrgID: ",
                    options->tenant ? options->tenant : g_getenv("PYROSCOPE_TENANT_ID"), error) ||
        !add_header(pusher, "Authorization: Bearer ", g_getenv("PYROSCOPE_AUTH_TOKEN"), error))
        return FALSE;
    pusher->headers = pusher->api.append(pusher->headers, "Expect:");
    g_autoptr(GString) url = g_string_new(options->url);
    while (g_str_has_suffix(url->str, "/"))
        g_string_truncate(url, url->len - 1);
    g_string_append(url, g_str_has_suffix(url->str, METHOD) ? "" : METHOD);
    CURL *curl = pusher->curl;
    pusher->api.set(curl, CURLOPT_URL, url->str);
    pusher->api.set(curl, CURLOPT_HTTPHEADER, pusher->headers);
    pusher->api.set(curl, CURLOPT_USERAGENT, "hotloupe/" HL_VERSION);
    pusher->api.set(curl, CURLOPT_TIMEOUT_MS, (long)CLAMP(options->timeout / HL_NS_PER_MS, 1, G_MAXINT));
    pusher->api.set(curl, CURLOPT_NOSIGNAL, 1L);
    pusher->api.set(curl, CURLOPT_ERRORBUFFER, pusher->cause);
    pusher->api.set(curl, CURLOPT_WRITEFUNCTION, keep_answer);
    pusher->api.set(curl, CURLOPT_WRITEDATA, pusher->answer);
    if (options->ca_file)
        pusher->api.set(curl, CURLOPT_CAINFO, options->ca_file);
    if (g_getenv("PYROSCOPE_BASIC_AUTH_USER")) {
        pusher->api.set(curl, CURLOPT_USERNAME, g_getenv("PYROSCOPE_BASIC_AUTH_USER"));
        pusher->api.set(curl, CURLOPT_PASSWORD, g_getenv("PYROSCOPE_BASIC_AUTH_PASSWORD"));
    }
    return TRUE;
}

HlPusher *hl_pusher_new(const HlPushOptions *options, HlSink *sink, GError **error)
{
    static const char *const names[] = {
        "curl_easy_init",    "curl_easy_setopt",  "curl_easy_perform",   "curl_easy_getinfo",
        "curl_easy_cleanup", "curl_slist_append", "curl_slist_free_all", NULL};
    if (!check_options(options, error))
        return NULL;
    g_autoptr(HlPusher) pusher = g_new(HlPusher, 1);
    *pusher = (HlPusher){options, sink, .answer = g_string_new(NULL)};
    void *library = hl_library_open((const char *[]){"libcurl.so.4", "libcurl-gnutls.so.4", NULL}, NULL);
    if (!library || !hl_library_bind(library, names, &pusher->api, NULL) ||
        !(pusher->curl = pusher->api.init())) {
        hl_fail(error, HL_ERROR_FAILED,
                "pushing needs libcurl, which is not installed\non Debian: apt install libcurl4");
        return NULL;
    }
    return configure(pusher, error) ? g_steal_pointer(&pusher) : NULL;
}

void hl_pusher_free(HlPusher *pusher)
{
    if (pusher->curl) {
        pusher->api.cleanup(pusher->curl);
        pusher->api.free_list(pusher->headers);
    }
    g_string_free(pusher->answer, TRUE);
    g_free(pusher);
}

void hl_pusher_hurry(HlPusher *pusher)
{
    g_atomic_int_set(&pusher->is_hurried, TRUE);
}

static void put_label(GString *series, const char *name, gsize length, const char *value)
{
    g_autoptr(GString) label = g_string_new(NULL);
    hl_put_bytes(label, LABEL_NAME, name, length);
    hl_put_bytes(label, LABEL_VALUE, value, strlen(value));
    hl_put_message(series, SERIES_LABELS, label);
}

static GString *make_request(const HlPusher *pusher, const HlReading *reading, GBytes *part)
{
    g_autoptr(GString) profile = g_string_new(NULL);
    hl_append_gzip(profile, g_bytes_get_data(part, NULL), g_bytes_get_size(part));
    g_autoptr(GString) series = g_string_new(NULL);
    g_autoptr(GString) sample = g_string_new(NULL);
    g_autofree char *id = g_uuid_string_random();
    gboolean is_heap = reading->metric->resource == HL_RESOURCE_MEMORY;
    put_label(series, "__name__", strlen("__name__"), is_heap ? "memory" : "process_cpu");
    put_label(series, "service_name", strlen("service_name"), pusher->options->service);
    for (guint i = 0; i < pusher->options->labels->len; i++) {
        const char *label = pusher->options->labels->pdata[i];
        put_label(series, label, strcspn(label, "="), strchr(label, '=') + 1);
    }
    hl_put_message(sample, SAMPLE_PROFILE, profile);
    hl_put_bytes(sample, SAMPLE_ID, id, strlen(id));
    hl_put_message(series, SERIES_SAMPLES, sample);
    GString *request = g_string_new(NULL);
    hl_put_message(request, REQUEST_SERIES, series);
    return request;
}

/* Sets `*pause` to how long the server asks us to wait, or to -1 if trying again cannot help. */
static gboolean attempt(HlPusher *pusher, gint64 *pause, GError **error)
{
    g_string_truncate(pusher->answer, 0);
    CURLcode outcome = pusher->api.perform(pusher->curl);
    gboolean is_untrusted = outcome == CURLE_PEER_FAILED_VERIFICATION || outcome == CURLE_SSL_CACERT_BADFILE;
    *pause = is_untrusted || outcome == CURLE_URL_MALFORMAT ? -1 : 0;
    if (outcome != CURLE_OK)
        return hl_fail(error, HL_ERROR_FAILED, "%s\n%s", pusher->cause,
                       is_untrusted
                           ? "if its certificate is from an authority of your own, name that with --ca-file"
                           : "check the URL, and that the server is up");
    long status = 0;
    curl_off_t seconds = 0;
    pusher->api.get(pusher->curl, CURLINFO_RESPONSE_CODE, &status);
    pusher->api.get(pusher->curl, CURLINFO_RETRY_AFTER, &seconds);
    *pause = status == 429 || status == 408 || status >= 500 ? CLAMP(seconds, 0, 3600) * G_USEC_PER_SEC : -1;
    const char *fix =
        status == 401 || status == 403 ? "\nset PYROSCOPE_BASIC_AUTH_USER and PYROSCOPE_BASIC_AUTH_PASSWORD, "
                                         "or PYROSCOPE_AUTH_TOKEN; and check --tenant"
        : status == 404 || status / 100 == 3 ? "\ngive the address of the Pyroscope server itself"
                                             : "";
    return status / 100 == 2 || hl_fail(error, HL_ERROR_FAILED, "the server answered %ld: %s%s", status,
                                        g_strdelimit(g_strstrip(pusher->answer->str), "\r\n", ' '), fix);
}

static gboolean send_request(HlPusher *pusher, const GString *request, GError **error)
{
    pusher->api.set(pusher->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->len);
    pusher->api.set(pusher->curl, CURLOPT_POSTFIELDS, request->str);
    gint64 backoff = FIRST_PAUSE_US;
    for (guint tries = 1;; tries++, backoff = MIN(2 * backoff, LONGEST_PAUSE_US)) {
        g_autoptr(GError) cause = NULL;
        gint64 pause;
        if (attempt(pusher, &pause, &cause))
            return TRUE;
        if (pause < 0 || tries > pusher->options->retries || g_atomic_int_get(&pusher->is_hurried))
            return hl_fail(error, HL_ERROR_FAILED, "the profile was not pushed, after %u attempt%s: %s",
                           tries, hl_plural(tries), cause->message);
        /* At random, or a fleet would come back all at once. */
        pause =
            MIN(MAX(pause, (gint64)((double)backoff * g_random_double_range(0.75, 1.25))), LONGEST_PAUSE_US);
        hl_say(pusher->sink, HL_SAY_DETAIL, "trying again in %s: %s",
               hl_format_time(1e3 * (double)pause).text, cause->message);
        for (gint64 end = g_get_monotonic_time() + pause;
             g_get_monotonic_time() < end && !g_atomic_int_get(&pusher->is_hurried);)
            g_usleep(20000);
    }
}

/* The server lets a tenant send 4 MB a second, unpacked. Half of that is left for other senders. */
static void keep_pace(HlPusher *pusher, gsize size)
{
    gint64 now = g_get_monotonic_time();
    if (pusher->next_send > now)
        g_usleep((gulong)(pusher->next_send - now));
    pusher->next_send = MAX(now, pusher->next_send) + (gint64)(size * G_USEC_PER_SEC / BYTES_PER_SECOND);
}

gboolean hl_push_reading(HlPusher *pusher, const HlReading *reading, GError **error)
{
    HlRun *run = &reading->profile->run;
    if (!run->started)
        run->started = (guint64)g_get_real_time() * 1000;
    g_autoptr(GPtrArray) parts = hl_pprof_parts(reading, pusher->sink);
    for (guint i = 0; i < parts->len; i++) {
        g_autoptr(GString) request = make_request(pusher, reading, parts->pdata[i]);
        keep_pace(pusher, g_bytes_get_size(parts->pdata[i]));
        if (send_request(pusher, request, error))
            continue;
        gint64 age = g_get_real_time() - (gint64)(run->started / 1000);
        if (age > OLDEST_US && strstr(pusher->answer->str, "ingestion window"))
            hl_add_fix(error, HL_ERROR_FAILED,
                       "this profile is %s old, and by default Pyroscope refuses profiles that are older "
                       "than an hour; push it sooner, or raise the server's validation.reject-older-than",
                       hl_format_time(1e3 * (double)age).text);
        if (i > 0)
            g_prefix_error(error, "only %u of its %u parts arrived: ", i, parts->len);
        return FALSE;
    }
    return TRUE;
}
