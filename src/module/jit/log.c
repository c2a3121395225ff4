/* Reads jitdump files and perf maps, as perf's documentation describes them. */
#include "base/units.h"
#include "module/jit/private.h"

#include <unistd.h>

#define MAGIC 0x4a695444
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define LINE_HEADER_SIZE 16
#define FLAG_PROCESSOR_CLOCK 1
#define LONGEST_RECORD (2 * HL_JIT_MAX_CODE)

/* V8 gives the addresses of lines as in the ELF file that `perf inject` would make. */
#define V8_LINE_BIAS 64

enum { RECORD_LOAD, RECORD_MOVE, RECORD_LINES };

void hl_jit_load_free(HlJitLoad *load)
{
    g_clear_pointer(&load->code, g_bytes_unref);
    g_clear_pointer(&load->lines, g_array_unref);
    g_free(load);
}

static HlJitLoad *add_load(HlJitLog *log, guint64 start, guint64 size, guint64 time, const char *name)
{
    if (size == 0 || size > HL_JIT_MAX_CODE || start + size < start)
        return NULL;
    g_autofree char *text = g_utf8_make_valid(name, -1);
    HlJitLoad *load = g_new(HlJitLoad, 1);
    *load = (HlJitLoad){{start, start + size}, time, g_string_chunk_insert(log->strings, text)};
    g_queue_push_tail(&log->loads, load);
    return load;
}

/* In place of a script's path, V8 writes as many bytes of other memory, some of them NUL. They are the same
 * bytes for the same script, so a table of equal entries of the right size is of the function's own. */
static gboolean is_all_of_script(HlCursor entries, guint64 count, gsize length)
{
    HlCursor first = hl_cursor_at(entries, entries.at + LINE_HEADER_SIZE);
    const guint8 *expected = hl_cursor_take(&first, length);
    for (; expected && count > 0 && !entries.failed; count--) {
        hl_cursor_skip(&entries, LINE_HEADER_SIZE);
        const guint8 *path = hl_cursor_take(&entries, length);
        if (!path || memcmp(path, expected, length) != 0 || hl_cursor_u8(&entries) != 0)
            return FALSE;
    }
    return expected && !entries.failed && hl_cursor_left(&entries) < sizeof(guint64);
}

/* NULL for a table that does not fit the load: no lines are better than wrong ones. */
static GArray *read_lines(HlJitLog *log, GBytes *table, const HlJitLoad *load)
{
    HlCursor record = hl_cursor_at(hl_cursor(g_bytes_get_data(table, NULL), g_bytes_get_size(table)), 8);
    guint64 count = hl_cursor_u64(&record);
    gboolean is_v8 = hl_jit_dialect(load->name) == HL_JIT_V8;
    g_autofree char *script = is_v8 ? hl_jit_script(load->name) : NULL;
    gboolean has_one_script = script && is_all_of_script(record, count, strlen(script));
    g_autoptr(GArray) lines = hl_array_new(HlJitLine);
    for (HlJitLine line = {0}; count > 0; count--) {
        line.address = hl_cursor_u64(&record) - (is_v8 ? V8_LINE_BIAS : 0);
        line.line = hl_cursor_u32(&record);
        hl_cursor_skip(&record, 4 + (has_one_script ? strlen(script) + 1 : 0));
        const char *file = has_one_script ? script : hl_cursor_string(&record);
        g_autofree char *path = g_filename_from_uri(file, NULL, NULL);
        gboolean repeats = strcmp(file, "\xff") == 0;
        if (record.failed || line.address < load->range.start || line.address > load->range.end ||
            !(repeats || g_utf8_validate(file, -1, NULL)) || (is_v8 && !strpbrk(file, "/:")))
            return NULL;
        line.file = repeats ? line.file : hl_intern(log->strings, path ? path : file);
        g_array_append_val(lines, line);
    }
    g_array_sort(lines, hl_compare_keys);
    return g_steal_pointer(&lines);
}

static void read_load(HlJitLog *log, HlCursor record, guint64 time, gboolean is_move)
{
    hl_cursor_skip(&record, 16);
    guint64 moved_from = is_move ? hl_cursor_u64(&record) : 0;
    guint64 start = hl_cursor_u64(&record);
    guint64 size = hl_cursor_u64(&record);
    hl_cursor_u64(&record);
    const char *name = is_move ? "[moved code]" : hl_cursor_string(&record);
    g_autoptr(GBytes) lines = g_steal_pointer(&log->lines);
    HlJitLoad *load = record.failed ? NULL : add_load(log, start, size, time, name);
    if (!load)
        return;
    const guint8 *code = is_move ? NULL : hl_cursor_take(&record, size);
    load->moved_from = moved_from;
    load->code = code ? g_bytes_new(code, size) : NULL;
    load->lines = lines ? read_lines(log, lines, load) : NULL;
}

/* These take one item off `rest`, or give FALSE if it is not whole yet. */

static gboolean take_header(HlJitLog *log, HlCursor *rest)
{
    HlCursor header = hl_cursor_slice(rest, HEADER_SIZE);
    guint32 magic = hl_cursor_u32(&header);
    hl_cursor_u32(&header);
    guint32 size = hl_cursor_u32(&header);
    hl_cursor_skip(&header, 20);
    log->has_times = !(hl_cursor_u64(&header) & FLAG_PROCESSOR_CLOCK);
    log->is_damaged = !header.failed && (magic != MAGIC || size < HEADER_SIZE || size > LONGEST_RECORD);
    return log->has_header = !log->is_damaged && hl_cursor_skip(rest, size - HEADER_SIZE);
}

static gboolean take_record(HlJitLog *log, HlCursor *rest)
{
    guint32 kind = hl_cursor_u32(rest);
    guint32 size = hl_cursor_u32(rest);
    guint64 time = hl_cursor_u64(rest);
    log->is_damaged = !rest->failed && (size < RECORD_HEADER_SIZE || size > LONGEST_RECORD);
    HlCursor record = hl_cursor_slice(rest, size - RECORD_HEADER_SIZE);
    if (log->is_damaged || rest->failed)
        return FALSE;
    if (kind == RECORD_LINES) {
        g_clear_pointer(&log->lines, g_bytes_unref);
        log->lines = g_bytes_new(record.bytes, record.size);
    } else if (kind == RECORD_LOAD || kind == RECORD_MOVE) {
        /* A time that has not come yet is of another clock, and would hold up all later code. */
        read_load(log, record, log->has_times && time <= hl_now() ? time : 0, kind == RECORD_MOVE);
    }
    return TRUE;
}

/* "START SIZE NAME", in hex. Other lines are passed over. */
static gboolean take_line(HlJitLog *log, HlCursor *rest)
{
    const char *first = (const char *)rest->bytes + rest->at;
    const char *end = NULL;
    for (gsize i = 0; !end && i < hl_cursor_left(rest); i++)
        end = first[i] == '\n' || first[i] == '\r' ? first + i : NULL;
    log->is_damaged = !end && hl_cursor_left(rest) > LONGEST_RECORD;
    if (!end)
        return FALSE;
    hl_cursor_skip(rest, (gsize)(end - first) + 1);
    g_autofree char *line = g_strndup(first, (gsize)(end - first));
    char *after_start;
    char *name;
    guint64 start =
        g_ascii_strtoull(line + (g_str_has_prefix(line, "\xef\xbb\xbf") ? 3 : 0), &after_start, 16);
    guint64 size = g_ascii_strtoull(after_start, &name, 16);
    if (g_ascii_isspace(*after_start) && g_ascii_isspace(*name) && *g_strstrip(name))
        add_load(log, start, size, 0, name);
    return TRUE;
}

void hl_jit_log_read(HlJitLog *log)
{
    guint8 block[65536];
    for (gssize size; !log->is_damaged && (size = read(log->fd, block, sizeof block)) > 0;) {
        g_byte_array_append(log->unread, block, (guint)size);
        HlCursor rest = hl_cursor(log->unread->data, log->unread->len);
        gsize taken = 0;
        while (log->format == HL_JIT_PERF_MAP ? take_line(log, &rest)
               : log->has_header              ? take_record(log, &rest)
                                              : take_header(log, &rest))
            taken = rest.at;
        g_byte_array_remove_range(log->unread, 0, (guint)taken);
    }
}

void hl_jit_log_clear(HlJitLog *log)
{
    if (!log->unread)
        return;
    close(log->fd);
    g_byte_array_unref(log->unread);
    g_clear_pointer(&log->lines, g_bytes_unref);
    g_queue_clear_full(&log->loads, (GDestroyNotify)hl_jit_load_free);
    *log = (HlJitLog){0};
}
