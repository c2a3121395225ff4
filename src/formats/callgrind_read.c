/* Imports the files of Callgrind and Cachegrind, and of other tools that write their format. */
#include "formats/import.h"
#include "record/count/stacks.h"

/* Enough for a header with a description of each cache. */
#define LINES_EXAMINED 100

/* The line that marks the format is optional, but "events:" is not, and only a header comes before it. */
static gboolean recognises(HlCursor bytes)
{
    g_autoptr(GString) line = g_string_new(NULL);
    gboolean has_events = FALSE;
    for (guint i = 0; i < LINES_EXAMINED && hl_take_line(&bytes, line); i++) {
        const char *text = line->str;
        char separator = text[strspn(text, G_CSET_a_2_z)];
        if (!*text || *text == '#')
            continue;
        if (separator != ':')
            return has_events && separator == '=';
        has_events |= g_str_has_prefix(text, "events:");
    }
    return has_events;
}

static guint32 locate_by_name(const HlCallgrindPlace *place, const HlCallgrindFunction *function,
                              gpointer import)
{
    /* Callgrind calls the second level of a recursion f'2. */
    const char *level = strrchr(function->name, '\'');
    gboolean has_level = level && level[1] && level[1 + strspn(level + 1, G_CSET_DIGITS)] == '\0';
    g_autofree char *name = has_level ? g_strndup(function->name, (gsize)(level - function->name)) : NULL;
    /* A function is known by its file, so lines that were inlined from another have no number. */
    HlNamedFrame frame = {name ? name : function->name, function->object, place->function_file,
                          place->file == place->function_file ? place->line : 0, .is_demangled = TRUE};
    return hl_import_location(import, &frame, 1);
}

static void describe_run(HlProfile *profile, const HlCallgrind *data)
{
    profile->run.kind = "count";
    profile->run.command = hl_intern(profile->strings, data->command);
    for (guint i = 0; i < data->events->len; i++) {
        const char *event = data->events->pdata[i];
        HlMetric metric = strcmp(event, "Ir") == 0 ? hl_instructions_metric : hl_event_metric(event);
        metric.is_exact |= data->is_from_valgrind;
        metric.sample_weight = metric.is_exact ? 0 : 1;
        hl_profile_add_metric(profile, metric);
    }
}

static gboolean read_callgrind(HlImport *import, GError **error)
{
    g_autoptr(HlCallgrind) data = hl_callgrind_new();
    for (char *line; (line = hl_import_line(import));) {
        if (hl_callgrind_add_line(data, line, error))
            continue;
        if (*error)
            return FALSE;
        hl_import_reject_line(import);
    }
    if (!hl_callgrind_end_file(data))
        hl_import_cut_off(import);
    describe_run(import->profile, data);
    /* A file from a pipe has no time, so nothing shows that today's objects are those that it counted. */
    gint64 written = MAX(import->modified, 1);
    g_auto(HlPlaces) places = {data, import->profile, import->context, written, locate_by_name, import};
    hl_callgrind_add_samples(&places);
    return TRUE;
}

const HlImporter hl_callgrind_importer = {"Callgrind", recognises, read_callgrind, .is_distinctive = TRUE};
