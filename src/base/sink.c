/* Collects warnings, and passes messages on. */
#include "base/sink.h"

struct HlSink {
    HlShowFunc show;
    gpointer data;
    GMutex lock;
    GPtrArray *warnings;
    GHashTable *said;
};

static void free_warning(gpointer data)
{
    HlWarning *warning = data;
    g_free(warning->kind);
    g_free(warning->text);
    g_free(warning);
}

HlSink *hl_sink_new(HlShowFunc show, gpointer data)
{
    HlSink *sink = g_new0(HlSink, 1);
    sink->show = show;
    sink->data = data;
    g_mutex_init(&sink->lock);
    sink->warnings = g_ptr_array_new_with_free_func(free_warning);
    sink->said = g_hash_table_new(g_str_hash, g_str_equal);
    return sink;
}

static void pass_on(HlSayLevel level, const char *text, gpointer parent)
{
    if (level != HL_SAY_WARNING)
        hl_say(parent, level, "%s", text);
}

HlSink *hl_sink_new_holding(HlSink *parent)
{
    return hl_sink_new(pass_on, parent);
}

void hl_sink_free(HlSink *sink)
{
    g_hash_table_unref(sink->said);
    g_ptr_array_unref(sink->warnings);
    g_mutex_clear(&sink->lock);
    g_free(sink);
}

void hl_warn(HlSink *sink, const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_mutex_lock(&sink->lock);
    if (!g_hash_table_contains(sink->said, text)) {
        HlWarning *warning = g_new(HlWarning, 1);
        *warning = (HlWarning){g_strdup(kind), g_strdup(text)};
        g_hash_table_add(sink->said, warning->text);
        g_ptr_array_add(sink->warnings, warning);
        if (sink->show)
            sink->show(HL_SAY_WARNING, text, sink->data);
    }
    g_mutex_unlock(&sink->lock);
}

void hl_say(HlSink *sink, HlSayLevel level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (sink->show)
        sink->show(level, text, sink->data);
}

const HlWarning *hl_sink_warning(HlSink *sink, guint index)
{
    g_mutex_lock(&sink->lock);
    const HlWarning *warning = index < sink->warnings->len ? sink->warnings->pdata[index] : NULL;
    g_mutex_unlock(&sink->lock);
    return warning;
}
