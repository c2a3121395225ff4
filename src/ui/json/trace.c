/* Calls and their durations as JSON. */
#include "ui/json/trace.h"

static void add_optional_number(json_object *object, const char *key, gboolean is_known, double number)
{
    hl_json_set(object, key, is_known ? hl_json_new_number(number) : NULL);
}

static void add_call(json_object *list, const HlCallTable *table, const HlCall *call)
{
    const HlProfile *profile = table->reading->profile;
    const HlThread *thread = hl_at(profile->threads, HlThread, call->thread);
    json_object *item = hl_json_item(list);
    hl_json_number(item, "duration", (double)call->duration);
    hl_json_number(item, "start", (double)call->start);
    hl_json_number(item, "thread", thread->tid);
    hl_json_text(item, "thread_name", thread->name);
    json_object *names = hl_json_list(item, "callers");
    g_autoptr(GArray) callers = hl_call_callers(profile, table->stats, call);
    for (guint i = 0; i < callers->len; i++) {
        g_autofree char *name =
            g_utf8_make_valid(hl_reading_name(table->reading, *hl_at(callers, guint32, i)), -1);
        json_object_array_add(names, json_object_new_string(name));
    }
}

void hl_json_calls(json_object *function, const HlCallTable *table, const HlCallRow *row)
{
    const HlCallStats *stats = row->stats;
    gboolean is_timed = stats->timed_calls > 0;
    add_optional_number(function, "calls", stats->is_traced, row->calls);
    add_optional_number(function, "median", is_timed, (double)stats->median);
    add_optional_number(function, "p99", is_timed, (double)stats->p99);
    add_optional_number(function, "max", is_timed, (double)stats->longest);
    hl_json_flag(function, "is_partial", (stats->flags & HL_CALLS_PARTIAL) != 0);
    hl_json_flag(function, "is_too_short", stats->is_too_short);
    hl_json_flag(function, "is_incomplete", (stats->flags & HL_CALLS_INCOMPLETE) != 0);
    json_object *slowest = hl_json_list(function, "slowest");
    for (guint i = 0; i < stats->slowest_count; i++)
        if (hl_reading_has_call(table->reading, stats->slowest[i]))
            add_call(slowest, table, stats->slowest[i]);
}

void hl_json_trace(json_object *result, const HlCallTable *table)
{
    const HlTrace *trace = table->reading->profile->trace;
    json_object *list = hl_json_list(result, "untraced");
    guint without_probes = 0;
    for (guint i = 0; i < trace->untraced->len; i++) {
        const HlUntraced *untraced = hl_at(trace->untraced, HlUntraced, i);
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", untraced->name);
        hl_json_text(item, "file", untraced->file);
        hl_json_text(item, "reason", untraced->reason);
        hl_json_flag(item, "is_partial", untraced->is_partial);
        without_probes += !untraced->is_partial;
    }
    json_object *summary = json_object_new_object();
    hl_json_number(summary, "calls", table->calls);
    hl_json_number(summary, "probe_cost", trace->probe_cost);
    hl_json_number(summary, "kept_calls", trace->calls->len);
    hl_json_number(summary, "call_limit", (double)trace->call_limit);
    hl_json_number(summary, "traced_functions", (double)trace->probed_functions);
    hl_json_number(summary, "untraced_functions", without_probes);
    hl_json_set(result, "trace", summary);
    hl_json_flag(result, "rebuilt", trace->is_rebuilt);
}
