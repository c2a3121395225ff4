/* Interns frames by name, and hands out lines. */
#include "formats/import.h"

#include "base/units.h"
#include "module/names.h"
#include "module/origin.h"

#include <sys/mman.h>

#define LINE_PIECE 1024
#define RELEASED_AT_ONCE (4L << 20)

static guint32 module_of(HlImport *import, const char *path)
{
    guint32 id = path ? GPOINTER_TO_UINT(g_hash_table_lookup(import->modules, path)) : 0;
    if (path && !id) {
        g_autoptr(HlModule) module = hl_module_new_opaque(path, NULL, import->context);
        id = hl_profile_add_module(import->profile, module) + 1;
        g_hash_table_insert(import->modules, module->path, GUINT_TO_POINTER(id));
    }
    return id - 1;
}

/* Rust's first mangling ends a name with a hash, which some demanglers keep. */
static char *without_hash(const char *name)
{
    const char *hash = g_strrstr(name, "::h");
    return hash && strlen(hash) == 19 && strspn(hash + 3, "0123456789abcdef") == 16
               ? g_strndup(name, (gsize)(hash - name))
               : NULL;
}

static HlFunction name_function(HlImport *import, const HlNamedFrame *frame)
{
    GStringChunk *strings = import->profile->strings;
    HlFunction function = {frame->name, frame->name, .file = frame->file, .line = frame->first_line};
    g_autofree char *bare = frame->is_demangled ? without_hash(frame->name) : NULL;
    if (g_str_has_prefix(frame->name, "_Z") || g_str_has_prefix(frame->name, "_R")) {
        hl_name_from_symbol(&function, frame->name, strings);
    } else if (frame->is_demangled && strstr(frame->name, "::")) {
        function.language = bare || frame->name[0] == '<' || strstr(frame->name, "{closure")
                                ? HL_LANGUAGE_RUST
                                : HL_LANGUAGE_CXX;
        hl_name_from_text(&function, bare ? bare : frame->name, strings);
    }
    g_auto(GStrv) include = hl_settings_get_list(import->context->settings, "own.include");
    g_auto(GStrv) exclude = hl_settings_get_list(import->context->settings, "own.exclude");
    function.origin = (guint8)hl_origin_of(
        &function,
        &(HlOriginFacts){frame->module ? frame->module : "",
                         .is_executable = frame->module && g_strcmp0(frame->module, import->program) == 0,
                         .include = include, .exclude = exclude});
    if (!frame->module && strcmp(frame->name, "[unknown]") == 0)
        function.origin = HL_ORIGIN_LIBRARY;
    /* Go inlines little, and its users expect to see every function of its runtime. */
    if (frame->file && g_str_has_suffix(frame->file, ".go"))
        function.origin = HL_ORIGIN_OWN;
    return function;
}

static void append_key(HlImport *import, const char *text)
{
    if (import->refusal || !hl_check_name(text, &import->refusal))
        return;
    gsize length = text ? strlen(text) : 0;
    g_string_append_c(g_string_append_len(import->key, text, (gssize)length), '\n');
    if ((import->expanded += length + 1) > hl_expansion_limit(import->bytes.size))
        hl_fail_expansion(import->bytes.size, &import->refusal);
}

guint32 hl_import_location(HlImport *import, const HlNamedFrame *frames, guint count)
{
    GString *key = g_string_truncate(import->key, 0);
    for (guint i = 0; i < count; i++) {
        append_key(import, frames[i].name);
        append_key(import, frames[i].module);
        append_key(import, frames[i].file);
        if (frames[i].line)
            g_string_append_printf(key, "%u\n", frames[i].line);
    }
    if (import->refusal)
        return hl_profile_intern_name(import->profile, "[unknown]");
    guint32 id = GPOINTER_TO_UINT(g_hash_table_lookup(import->locations, key->str));
    if (id)
        return id - 1;
    g_autofree HlFunction *functions = g_new(HlFunction, count);
    g_autoptr(GArray) chain = hl_array_new(HlFrame);
    for (guint i = 0; i < count; i++) {
        functions[i] = name_function(import, &frames[i]);
        hl_push(chain, HlFrame, &functions[i], frames[i].file, frames[i].line);
    }
    id = hl_profile_add_location(import->profile, module_of(import, frames[count - 1].module), 0);
    hl_profile_set_frames(import->profile, id, chain);
    g_hash_table_insert(import->locations, g_string_chunk_insert(import->keys, key->str),
                        GUINT_TO_POINTER(id + 1));
    return id;
}

guint32 hl_import_stack(HlImport *import, GArray *locations)
{
    guint32 stack = HL_NO_ID;
    for (guint i = locations->len; i-- > 0;)
        stack = hl_profile_intern_stack(import->profile, stack, *hl_at(locations, guint32, i));
    return locations->len ? stack
                          : hl_profile_intern_stack(import->profile, stack,
                                                    hl_profile_intern_name(import->profile, "[unknown]"));
}

guint32 hl_import_event(HlImport *import, const char *event)
{
    HlProfile *profile = import->profile;
    gboolean is_clock = g_str_has_prefix(event, "cpu-clock") || g_str_has_prefix(event, "task-clock");
    if (is_clock && !import->clock)
        import->clock = hl_intern(profile->strings, event);
    const char *name = is_clock && strcmp(event, import->clock) == 0 ? "cpu" : event;
    guint32 id = hl_profile_find_metric(profile, name);
    if (id != HL_NO_ID || profile->metrics->len == HL_MAX_METRICS)
        return id;
    if (profile->metrics->len == 0)
        profile->run.event = hl_intern(profile->strings, event);
    if (!is_clock)
        return hl_profile_add_metric(profile, hl_event_metric(name));
    HlMetric clock = hl_cpu_metric;
    clock.name = name;
    return hl_profile_add_metric(profile, clock);
}

void hl_import_sample(HlImport *import, HlSample sample, guint32 metric, double value)
{
    double values[HL_MAX_METRICS];
    for (guint i = 0; i < import->profile->metrics->len; i++)
        values[i] = i == metric ? value : 0;
    hl_profile_add_sample(import->profile, sample, values);
    import->profile->run.samples++;
}

void hl_import_settle_times(HlImport *import)
{
    GArray *samples = import->profile->samples;
    HlRange run = {G_MAXUINT64, 0};
    for (guint i = 0; i < samples->len; i++) {
        guint64 time = hl_at(samples, HlSample, i)->time;
        run = (HlRange){MIN(run.start, time), MAX(run.end, time)};
    }
    for (guint i = 0; i < samples->len; i++)
        hl_at(samples, HlSample, i)->time -= run.start;
    import->profile->run.has_times = run.end > 0;
    import->profile->run.duration = run.end > 0 ? run.end - run.start : 0;
}

/* Piece by piece, as a file may have only one of the two endings. */
static gsize line_length(const char *text, gsize size)
{
    for (gsize done = 0; done < size; done += LINE_PIECE) {
        gsize piece = MIN(LINE_PIECE, size - done);
        const char *feed = memchr(text + done, '\n', piece);
        const char *carriage = memchr(text + done, '\r', feed ? (gsize)(feed - text) - done : piece);
        if (carriage || feed)
            return (gsize)((carriage ? carriage : feed) - text);
    }
    return size;
}

char *hl_take_line(HlCursor *text, GString *line)
{
    HlCursor rest = *text;
    gsize left = hl_cursor_left(&rest);
    const char *start = left ? (const char *)hl_cursor_take(&rest, left) : NULL;
    if (!start)
        return NULL;
    gsize length = line_length(start, MIN(left, HL_MAX_LINE_LENGTH + 1));
    gboolean is_crlf = left - length >= 2 && memcmp(start + length, "\r\n", 2) == 0;
    hl_cursor_skip(text, MIN(left, length + 1 + is_crlf));
    while (length > 0 && length <= HL_MAX_LINE_LENGTH && g_ascii_isspace(start[length - 1]))
        length--;
    return g_string_append_len(g_string_truncate(line, 0), start, (gssize)length)->str;
}

void hl_fail_long_line(GError **error)
{
    hl_fail(error, HL_ERROR_FAILED, "it has a line longer than the limit of %s",
            hl_format_bytes(HL_MAX_LINE_LENGTH).text);
}

void hl_import_release(HlImport *import, HlCursor position)
{
    if (import->resident && position.bytes + position.at - import->resident > 2 * RELEASED_AT_ONCE) {
        madvise((void *)import->resident, RELEASED_AT_ONCE, MADV_DONTNEED);
        import->resident += RELEASED_AT_ONCE;
    }
}

char *hl_import_line(HlImport *import)
{
    hl_import_release(import, import->bytes);
    import->line_number++;
    char *line = import->refusal ? NULL : hl_take_line(&import->bytes, import->line);
    if (line && import->line->len > HL_MAX_LINE_LENGTH)
        hl_fail_long_line(&import->refusal);
    return import->refusal ? NULL : line;
}

void hl_import_reject_line(HlImport *import)
{
    if (import->bad_lines++ == 0)
        import->first_bad_line = import->line_number;
}

void hl_import_cut_off(HlImport *import)
{
    import->profile->run.complete = FALSE;
}
