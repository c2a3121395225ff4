/* The text of `perf script`. A sample is a heading, "comm [pid/]tid [cpu] time: period event: [ip symbol
 * (file)]", of which any part may be left out, and then perhaps an indented line for each frame. */
#include "base/units.h"
#include "formats/import.h"

#define LINES_EXAMINED 50
#define STRAY_LINES 10 /* such as perf's own warnings, which `2>&1` puts before the samples */
#define ADDRESS_WIDTH 16
#define HEX G_CSET_DIGITS "abcdefABCDEF"

typedef struct {
    char *comm;
    guint32 pid;
    guint32 tid;
    guint64 time;
    double period;
    char *event;
    char *rest;
    gboolean has_id;
    gboolean is_sure; /* it has a time, or both an id and an event */
} Heading;

typedef struct {
    HlImport *import;
    HlIdMap threads;
    gboolean is_open;
    HlSample sample;
    guint32 metric;
    double value;
    GArray *frames;  /* HlNamedFrame */
    GArray *inlined; /* gboolean, for each frame */
    GStringChunk *strings;
} Script;

static gboolean consists_of(const char *word, const char *characters)
{
    return *word && !word[strspn(word, characters)];
}

static gboolean is_time(const char *word)
{
    size_t whole = strspn(word, G_CSET_DIGITS);
    return whole > 0 && word[whole] == '.' &&
           strcmp(word + whole + 1 + strspn(word + whole + 1, G_CSET_DIGITS), ":") == 0;
}

static gboolean is_id(const char *word)
{
    return consists_of(word, G_CSET_DIGITS "/-") && strpbrk(word, G_CSET_DIGITS);
}

static void take_id(const char *word, Heading *heading)
{
    const char *slash = strchr(word, '/');
    heading->pid = (guint32)g_ascii_strtoll(word, NULL, 10);
    heading->tid = slash ? (guint32)g_ascii_strtoll(slash + 1, NULL, 10) : heading->pid;
}

static void clear_heading(Heading *heading)
{
    g_free(heading->comm);
    g_free(heading->event);
    g_free(heading->rest);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Heading, clear_heading)

static char *join(GPtrArray *words, guint first, guint end)
{
    GString *text = g_string_new(NULL);
    for (guint i = first; i < end; i++)
        g_string_append(i > first ? g_string_append_c(text, ' ') : text, words->pdata[i]);
    return g_string_free(text, FALSE);
}

/* A name may hold spaces and numbers, so the heading is read outwards from its time or event. */
static void parse_heading(const char *line, Heading *heading)
{
    g_autofree char *copy = g_strdup(line);
    g_autoptr(GPtrArray) list = g_ptr_array_new();
    for (char *state = NULL, *word = strtok_r(copy, " \t", &state); word;
         word = strtok_r(NULL, " \t", &state))
        g_ptr_array_add(list, word);
    char **words = (char **)list->pdata;
    guint anchor = 0;
    while (anchor < list->len && !is_time(words[anchor]))
        anchor++;
    gboolean has_time = anchor < list->len;
    for (anchor = has_time ? anchor : 0;
         !has_time && anchor < list->len && !(anchor > 0 && g_str_has_suffix(words[anchor], ":"));)
        anchor++;
    guint next = anchor + has_time;
    heading->period = 1;
    heading->time = has_time ? (guint64)MIN(g_ascii_strtod(words[anchor], NULL) * 1e9 + 0.5, 9e18) : 0;
    gboolean ends_or_has_event =
        next + 1 == list->len || (next + 1 < list->len && g_str_has_suffix(words[next + 1], ":"));
    if (has_time && ends_or_has_event && consists_of(words[next], G_CSET_DIGITS))
        heading->period = (double)g_ascii_strtoll(words[next++], NULL, 10);
    else if (!has_time && anchor >= 3 && anchor < list->len && is_id(words[anchor - 1]) &&
             (is_id(words[anchor - 2]) || words[anchor - 2][0] == '['))
        heading->period = (double)g_ascii_strtoll(words[--anchor], NULL, 10);
    if (next < list->len && g_str_has_suffix(words[next], ":")) {
        heading->event = g_strndup(words[next], strlen(words[next]) - 1);
        next++;
    }
    heading->rest = join(list, next, list->len);
    if (anchor > 1 && consists_of(words[anchor - 1], "KUHGgMES") &&
        (is_id(words[anchor - 2]) || words[anchor - 2][0] == '['))
        anchor--;
    anchor -=
        anchor > 0 && words[anchor - 1][0] == '[' && consists_of(words[anchor - 1], G_CSET_DIGITS "[]-");
    heading->has_id = anchor > 0 && is_id(words[anchor - 1]);
    if (heading->has_id)
        take_id(words[--anchor], heading);
    heading->comm = join(list, 0, anchor);
    heading->is_sure = has_time || (heading->has_id && heading->event);
}

/* "  401136 grow+0x16 (/bin/list)" */
static gboolean starts_with_address(const char *text)
{
    text += strspn(text, " \t");
    size_t length = strspn(text, HEX);
    return length > 0 && length <= ADDRESS_WIDTH && (text[length] == ' ' || !text[length]);
}

static gboolean is_frame(const char *line)
{
    if (line[0] == '\t' || !g_ascii_isspace(line[0]) || !starts_with_address(line))
        return line[0] == '\t' && starts_with_address(line);
    g_auto(Heading) heading = {0};
    parse_heading(line, &heading);
    return !heading.is_sure;
}

/* Whether the text starts with a frame exactly as perf prints it: a tab, and an address padded with spaces.
 */
static gboolean starts_with_frame(HlCursor next)
{
    g_autoptr(GString) line = g_string_new(NULL);
    if (!hl_take_line(&next, line) || line->str[0] != '\t')
        return FALSE;
    gsize padding = strspn(line->str + 1, " ");
    return padding + strspn(line->str + 1 + padding, HEX) == ADDRESS_WIDTH && starts_with_address(line->str);
}

/* A log's line may have a time or a label too. A sample has a frame, or else a time, an id and an event. */
static gboolean is_like_sample(const char *line, HlCursor next)
{
    g_auto(Heading) heading = {0};
    parse_heading(line, &heading);
    if (starts_with_frame(next))
        return TRUE;
    if (!heading.is_sure || strchr(heading.comm, ';'))
        return FALSE;
    if (!heading.time)
        return starts_with_address(heading.rest) && strchr(heading.rest, '(');
    return starts_with_address(heading.rest) || (heading.has_id && (heading.event || !*heading.rest));
}

/* The lines that are not indented under another must mostly be the headings of samples. */
static gboolean recognises(HlCursor bytes)
{
    g_autoptr(GString) line = g_string_new(NULL);
    guint samples = 0;
    guint others = 0;
    for (guint seen = 0; seen < LINES_EXAMINED && hl_take_line(&bytes, line);) {
        if (strlen(line->str) < line->len)
            return FALSE;
        if (!line->len || line->str[0] == '#' || strstr(line->str, "PERF_RECORD_"))
            continue;
        seen++;
        if (!is_frame(line->str) && is_like_sample(line->str, bytes))
            samples++;
        else if (samples == 0 || !g_ascii_isspace(line->str[0]))
            others++;
    }
    return samples > 0 && samples + STRAY_LINES >= others;
}

static void add_frame(Script *script, const char *text)
{
    char *address = g_string_chunk_insert(script->strings, text + strspn(text, " \t"));
    char *name = address + strspn(address, HEX);
    HlNamedFrame frame = {.is_demangled = TRUE};
    char *place = g_str_has_suffix(name, ")") ? g_strrstr(name, " (") : NULL;
    if (place && strcmp(place, " (deleted))") == 0) {
        g_strlcpy(place, ")", 2);
        place = g_strrstr(name, " (");
    }
    gboolean is_inlined = place && strcmp(place, " (inlined)") == 0;
    if (place && (is_inlined || place[2] == '/' || place[2] == '[' || !strpbrk(place + 2, " ,*&"))) {
        place[strlen(place) - 1] = '\0';
        place[0] = '\0';
        frame.module = is_inlined || strcmp(place + 2, "[unknown]") == 0 ? NULL : place + 2;
    }
    char *offset = g_strrstr(name, "+0x");
    if (offset && consists_of(offset + 3, HEX))
        *offset = '\0';
    frame.name = *name ? name + strspn(name, " ") : address;
    g_array_append_val(script->frames, frame);
    g_array_append_val(script->inlined, is_inlined);
}

/* With -F +srcline, "  list.c:12" follows its frame. */
static gboolean add_source_line(Script *script, const char *line)
{
    char *place = g_strstrip(g_string_chunk_insert(script->strings, line));
    gboolean is_inlined = g_str_has_suffix(place, " (inlined)");
    place[strlen(place) - (is_inlined ? strlen(" (inlined)") : 0)] = '\0';
    char *colon = strrchr(place, ':');
    if (script->frames->len == 0 ||
        !(g_str_has_suffix(place, "]") || (colon && consists_of(colon + 1, G_CSET_DIGITS "?"))))
        return FALSE;
    HlNamedFrame *frame = hl_last(script->frames, HlNamedFrame);
    *hl_last(script->inlined, gboolean) |= is_inlined;
    frame->line = colon ? (guint32)g_ascii_strtoull(colon + 1, NULL, 10) : 0;
    if (frame->line) {
        *colon = '\0';
        frame->file = place;
    }
    return TRUE;
}

static void close_sample(Script *script)
{
    if (!script->is_open)
        return;
    g_autoptr(GArray) locations = hl_array_new(guint32);
    for (guint first = 0, last = 0; last < script->frames->len; last++) {
        if (*hl_at(script->inlined, gboolean, last) && last + 1 < script->frames->len)
            continue;
        hl_push(
            locations, guint32,
            hl_import_location(script->import, hl_at(script->frames, HlNamedFrame, first), last + 1 - first));
        first = last + 1;
    }
    script->sample.stack = hl_import_stack(script->import, locations);
    hl_import_sample(script->import, script->sample, script->metric, script->value);
    script->is_open = FALSE;
    g_array_set_size(script->frames, 0);
    g_array_set_size(script->inlined, 0);
    g_string_chunk_clear(script->strings);
}

/* With -F +addr the sample's own frame follows another address, which has a symbol and a file or is bare. */
static const char *past_data_address(const char *rest)
{
    const char *after_file = strstr(rest, ") ");
    if (after_file && starts_with_address(after_file + 2))
        return after_file + 2;
    const char *second = strchr(rest, ' ');
    const char *third = second && starts_with_address(second) ? strchr(second + 1, ' ') : NULL;
    return third && third[1] != '(' ? second + 1 : rest;
}

static gboolean frames_follow(const Script *script)
{
    HlCursor next = script->import->bytes;
    return hl_cursor_u8(&next) == '\t';
}

static gboolean open_sample(Script *script, const Heading *heading)
{
    HlProfile *profile = script->import->profile;
    /* Without a period, a clock's samples can only be counted. */
    gboolean is_bare_clock =
        heading->event && strstr(heading->event, "-clock") && heading->period == 1 && !script->import->clock;
    script->metric =
        hl_import_event(script->import, heading->event && !is_bare_clock ? heading->event : "samples");
    guint32 thread = hl_id_map_intern(&script->threads, hl_id_pair(g_str_hash(heading->comm), heading->tid),
                                      profile->threads->len);
    if (thread == profile->threads->len)
        hl_profile_add_thread(profile, (HlThread){heading->pid, heading->tid, heading->comm, heading->comm});
    script->sample = (HlSample){heading->time, .thread = thread};
    script->value = heading->period;
    script->is_open = script->metric != HL_NO_ID;
    if (script->is_open && starts_with_address(heading->rest) && !frames_follow(script))
        add_frame(script, past_data_address(heading->rest));
    return script->is_open;
}

static gboolean read_line(Script *script, const char *line)
{
    if (is_frame(line)) {
        if (script->is_open)
            add_frame(script, line);
        return script->is_open;
    }
    g_auto(Heading) heading = {0};
    parse_heading(line, &heading);
    if (!heading.is_sure && script->is_open && g_ascii_isspace(line[0]))
        return add_source_line(script, line);
    close_sample(script);
    if (strstr(line, "PERF_RECORD_"))
        return TRUE;
    /* A bare name is a heading only if frames follow it. */
    return (heading.is_sure || frames_follow(script)) && open_sample(script, &heading);
}

static gboolean read_script(HlImport *import, GError **error)
{
    g_autoptr(GArray) frames = hl_array_new(HlNamedFrame);
    g_autoptr(GArray) inlined = hl_array_new(gboolean);
    g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
    Script script = {import, .frames = frames, .inlined = inlined, .strings = strings};
    HlCursor last = hl_cursor_at(import->bytes, import->bytes.size - 1);
    guint8 ending = hl_cursor_u8(&last);
    if (ending != '\n' && ending != '\r')
        hl_import_cut_off(import);
    for (const char *line; (line = hl_import_line(import));) {
        if (!*line)
            close_sample(&script);
        else if (line[0] != '#' && !read_line(&script, line))
            hl_import_reject_line(import);
    }
    close_sample(&script);
    hl_id_map_clear(&script.threads);
    hl_import_settle_times(import);
    return TRUE;
}

const HlImporter hl_perf_script_importer = {"perf script text", recognises, read_script};
