/* The tables of formats, and the way from a file's bytes to its reader. */
#include "formats/formats.h"

#include "base/compressed.h"
#include "base/files.h"
#include "base/units.h"
#include "formats/import.h"
#include "formats/unsupported.h"
#include "store/database.h"
#include "store/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define UTF8_MARK "\xef\xbb\xbf"

/* Those with a magic number come first, and the laxest last. */
static const HlImporter *const importers[] = {
    &hl_perf_data_importer, &hl_pprof_importer,       &hl_dhat_importer,  &hl_massif_importer,
    &hl_callgrind_importer, &hl_perf_script_importer, &hl_folded_importer};

const HlExport *const hl_exports[] = {
    &hl_folded_export, &hl_pprof_export,     &hl_firefox_export, &hl_speedscope_export,
    &hl_chrome_export, &hl_callgrind_export, &hl_csv_export,     NULL};

static GBytes *read_stream(int fd, const char *name, GError **error)
{
    g_autoptr(GString) contents = g_string_new(NULL);
    char chunk[65536];
    for (gssize size; (size = read(fd, chunk, sizeof chunk)) != 0;) {
        if (size < 0 && errno != EINTR) {
            hl_fail_errno(error, "cannot read %s", name);
            return NULL;
        }
        if (g_string_append_len(contents, chunk, MAX(size, 0))->len > HL_MAX_INFLATED_INPUT_SIZE) {
            hl_fail(error, HL_ERROR_FAILED,
                    "%s has more data than the limit of %s\n"
                    "save it to a file first",
                    name, hl_format_bytes(HL_MAX_INFLATED_INPUT_SIZE).text);
            return NULL;
        }
    }
    return g_string_free_to_bytes(g_steal_pointer(&contents));
}

/* A pipe by name is what a shell's <(...) gives. */
static GBytes *read_input(const char *path, const char *name, gint64 *modified, GError **error)
{
    struct stat status;
    if (strcmp(path, "-") == 0)
        return read_stream(STDIN_FILENO, name, error);
    int fd = stat(path, &status) == 0 && S_ISFIFO(status.st_mode)
                 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
    if (fd < 0)
        return hl_map_file(path, HL_MAX_INPUT_SIZE, modified, error);
    fcntl(fd, F_SETFL, 0);
    GBytes *bytes = read_stream(fd, name, error);
    close(fd);
    return bytes;
}

static gboolean starts_with(GBytes *bytes, const char *mark)
{
    return g_bytes_get_size(bytes) >= strlen(mark) &&
           memcmp(g_bytes_get_data(bytes, NULL), mark, strlen(mark)) == 0;
}

static GBytes *without_byte_order_mark(GBytes *bytes, GError **error)
{
    gsize size = g_bytes_get_size(bytes);
    if (starts_with(bytes, UTF8_MARK))
        return g_bytes_new_from_bytes(bytes, strlen(UTF8_MARK), size - strlen(UTF8_MARK));
    if (!starts_with(bytes, "\xff\xfe") && !starts_with(bytes, "\xfe\xff"))
        return g_bytes_ref(bytes);
    char *text =
        g_convert(g_bytes_get_data(bytes, NULL), (gssize)size, "UTF-8", "UTF-16", NULL, &size, error);
    return text ? g_bytes_new_take(text, size) : NULL;
}

static HlCursor cursor_of(GBytes *bytes)
{
    return hl_cursor(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static const HlImporter *find_importer(HlCursor bytes, const char *name, GError **error)
{
    const HlUnsupportedFormat *unsupported = hl_unsupported_format_of(bytes);
    g_autoptr(GString) names = g_string_new("its own recordings (.loupe)");
    for (guint i = 0; i < G_N_ELEMENTS(importers); i++) {
        gboolean may_read = importers[i]->is_distinctive || !unsupported;
        if (may_read && importers[i]->recognises(bytes))
            return importers[i];
        g_string_append_printf(names, ", %s", importers[i]->name);
    }
    if (unsupported) {
        hl_fail(error, HL_ERROR_FAILED, "%s is %s, which hotloupe cannot import\n%s", name, unsupported->name,
                unsupported->advice);
        return NULL;
    }
    g_autoptr(GString) line = g_string_new(NULL);
    if (hl_take_line(&bytes, line) && line->len > HL_MAX_LINE_LENGTH) {
        hl_fail_long_line(error);
        g_prefix_error(error, "cannot read %s: ", name);
        return NULL;
    }
    hl_fail(error, HL_ERROR_FAILED, "%s is %s\nhotloupe reads %s\n`hotloupe cpu PROGRAM` makes a recording",
            name, bytes.size ? "in no format that hotloupe knows" : "empty", names->str);
    return NULL;
}

/* A format is recognised by a file's first lines. If most of the rest do not fit, that was a mistake. */
static gboolean check_lines(const HlImport *import, GError **error)
{
    return import->bad_lines <= import->line_number / 2 ||
           hl_fail(error, HL_ERROR_FAILED,
                   "most of its lines are in another format; the first is line %u\n"
                   "if the file holds other output too, remove that",
                   import->first_bad_line);
}

static HlProfile *run_importer(const HlImporter *importer, HlImport import, gboolean is_whole, GError **error)
{
    g_autoptr(HlProfile) profile = import.profile = hl_profile_new("cpu");
    g_autoptr(GHashTable) locations = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStringChunk) keys = g_string_chunk_new(65536);
    g_autoptr(GHashTable) modules = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) key = g_string_new(NULL);
    g_autoptr(GString) line = g_string_new(NULL);
    import.locations = locations;
    import.modules = modules;
    import.keys = keys;
    import.key = key;
    import.line = line;
    profile->run.complete = (guint64)is_whole;
    hl_say(import.context->sink, HL_SAY_DETAIL, "reading %s as %s", import.name, importer->name);
    g_autoptr(GError) cause = NULL;
    if (importer->read(&import, &cause) && !import.refusal && check_lines(&import, &cause)) {
        hl_profile_resolve(profile);
        hl_check_profile(profile, &cause);
    }
    g_autoptr(GError) refusal = import.refusal;
    if (refusal || cause) {
        g_propagate_prefixed_error(error, refusal ? g_steal_pointer(&refusal) : g_steal_pointer(&cause),
                                   "cannot read %s as %s: ", import.name, importer->name);
        return NULL;
    }
    if (import.bad_lines)
        hl_warn(import.context->sink, "unreadable-lines",
                "%u line%s of %s could not be read as %s, and %s left out; the first is line %u",
                import.bad_lines, hl_plural(import.bad_lines), import.name, importer->name,
                import.bad_lines == 1 ? "is" : "are", import.first_bad_line);
    if (profile->metrics->len == 0)
        hl_profile_add_metric(profile, hl_samples_metric);
    if (profile->samples->len == 0)
        hl_warn(import.context->sink, "no-samples", "%s holds no samples", import.name);
    return g_steal_pointer(&profile);
}

HlProfile *hl_profile_open_bytes(GBytes *stored, const char *name, gint64 modified, const HlContext *context,
                                 GError **error)
{
    HlImport import = {name, .modified = modified, .context = context};
    HlWholeness wholeness = HL_WHOLE;
    g_autoptr(GBytes) inflated = hl_decompress(stored, HL_MAX_INFLATED_INPUT_SIZE, &wholeness, error);
    g_autoptr(GBytes) bytes = inflated ? without_byte_order_mark(inflated, error) : NULL;
    if (!bytes) {
        g_prefix_error(error, "%s: ", import.name);
        return NULL;
    }
    import.bytes = cursor_of(bytes);
    import.resident = modified && bytes == stored ? import.bytes.bytes : NULL;
    if (hl_is_recording(import.bytes))
        return hl_recording_read_bytes(bytes, import.name, context, error);
    const HlImporter *importer =
        find_importer(import.bytes, import.name, wholeness == HL_WHOLE ? error : NULL);
    if (!importer && wholeness == HL_CUT_OFF)
        hl_fail(error, HL_ERROR_FAILED,
                "%s is truncated, and ends before its first readable entry\n"
                "copy it again",
                import.name);
    return importer ? run_importer(importer, import, wholeness == HL_WHOLE, error) : NULL;
}

HlProfile *hl_profile_open(const char *path, const HlContext *context, GError **error)
{
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    gint64 modified = 0;
    g_autoptr(GBytes) stored = read_input(path, name, &modified, error);
    if (stored && modified && hl_is_recording(cursor_of(stored)))
        return hl_recording_read(path, context, error);
    return stored ? hl_profile_open_bytes(stored, name, modified, context, error) : NULL;
}
