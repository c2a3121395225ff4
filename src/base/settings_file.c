/* inih parses; we feed it the lines, and so know which line each entry came from. */
#include "base/settings_file.h"

#include "base/arrays.h"
#include "base/error.h"
#include "base/files.h"

#include <ini.h>
#include <stdlib.h>

#define MAX_FILE_SIZE 1000000
#define MAX_LINE 8192

typedef struct {
    char *key;
    char *value;
    guint line; /* from 0 */
} Entry;

typedef struct {
    GStrv lines;
    guint fed;
    GArray *entries;
    int bad_line; /* the first, from 1; or 0 */
} File;

static void clear_entry(gpointer entry)
{
    g_free(((Entry *)entry)->key);
    g_free(((Entry *)entry)->value);
}

static void clear_file(File *file)
{
    g_strfreev(file->lines);
    g_clear_pointer(&file->entries, g_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(File, clear_file)

char *hl_settings_path(void)
{
    return g_build_filename(g_get_user_config_dir(), "hotloupe", "config", NULL);
}

static char *feed_line(char *buffer, int size, void *data)
{
    File *file = data;
    if (!file->lines[file->fed])
        return NULL;
    if (g_strlcpy(buffer, file->lines[file->fed++], (gsize)size) >= (gsize)size)
        g_strlcpy(buffer, "too long", (gsize)size);
    return buffer;
}

static int take_entry(void *data, const char *section, const char *name, const char *value)
{
    File *file = data;
    size_t length = strlen(value);
    gboolean is_quoted = length >= 2 && value[0] == '"' && value[length - 1] == '"';
    g_autofree char *bare_section = g_strstrip(g_strdup(section));
    hl_push(file->entries, Entry, *section ? g_strconcat(bare_section, ".", name, NULL) : g_strdup(name),
            is_quoted ? g_strndup(value + 1, length - 2) : g_strdup(value), file->fed - 1);
    return TRUE;
}

/* A file that does not exist is empty. */
static gboolean read_file(const char *path, File *file, GError **error)
{
    g_autoptr(GBytes) bytes = g_file_test(path, G_FILE_TEST_EXISTS)
                                  ? hl_map_file(path, MAX_FILE_SIZE, NULL, error)
                                  : g_bytes_new(NULL, 0);
    if (!bytes)
        return FALSE;
    gsize size = g_bytes_get_size(bytes);
    g_autofree char *text = g_strndup(size ? g_bytes_get_data(bytes, NULL) : "", size);
    if (strlen(text) < size)
        return hl_fail(error, HL_ERROR_FAILED, "%s is not UTF-8 text\nsave it as UTF-8", path);
    if (strchr(text, '\r') && !strchr(text, '\n'))
        return hl_fail(error, HL_ERROR_FAILED, "%s ends its lines with CR alone\nsave it with LF or CRLF",
                       path);
    *file = (File){g_strsplit(text, "\n", -1), .entries = hl_array_new(Entry)};
    g_array_set_clear_func(file->entries, clear_entry);
    /* Both git's style and perf's indent their entries, and allow either sign for a comment. */
    static char comment_signs[] = ";#";
    ini_allow_multiline = false;
    ini_inline_comment_prefixes = comment_signs;
    ini_max_line = MAX_LINE;
    file->bad_line = ini_parse_stream(feed_line, file, take_entry, file);
    return TRUE;
}

static gboolean load(HlSettings *settings, const char *path, gboolean is_perfs, HlSink *sink, GError **error)
{
    g_auto(File) file = {0};
    if (!read_file(path, &file, error))
        return FALSE;
    if (file.bad_line && !is_perfs)
        hl_warn(sink, "settings", "%s:%d is ignored: expected '[section]' or 'name = value'", path,
                file.bad_line);
    for (guint i = 0; i < file.entries->len; i++) {
        const Entry *entry = hl_at(file.entries, Entry, i);
        g_autoptr(GError) cause = NULL;
        if (is_perfs && (g_ascii_strncasecmp(entry->key, "annotate.", strlen("annotate.")) != 0 ||
                         !hl_setting_find(entry->key, NULL)))
            continue;
        if (!hl_settings_set(settings, entry->key, entry->value, path, &cause))
            hl_warn(sink, "settings", "%s:%u is ignored: %s", path, entry->line + 1, cause->message);
    }
    return TRUE;
}

gboolean hl_settings_load(HlSettings *settings, HlSink *sink, GError **error)
{
    g_autofree char *perfs = g_build_filename(g_get_home_dir(), ".perfconfig", NULL);
    g_autofree char *ours = hl_settings_path();
    load(settings, perfs, TRUE, sink, NULL);
    return load(settings, ours, FALSE, sink, error);
}

/* The old line with the new value, keeping its indentation, its comment and its line ending. */
static char *respell(const char *line, const char *value)
{
    size_t head = strcspn(line, "=:") + 1;
    const char *tail = line + head;
    while (*tail && *tail != '\r' && !(g_ascii_isspace(*tail) && tail[1] && strchr(";#", tail[1])))
        tail++;
    while (*tail && *tail != '\r' && tail > line + head && g_ascii_isspace(tail[-1]))
        tail--;
    return g_strdup_printf("%.*s %s%s", (int)head, line, value, tail);
}

/* The line after which a new entry goes: its section's last, or G_MAXUINT. */
static guint end_of_section(const File *file, const char *key)
{
    guint line = G_MAXUINT;
    for (guint i = 0; i < file->entries->len; i++) {
        const Entry *entry = hl_at(file->entries, Entry, i);
        size_t length = strcspn(key, ".") + 1;
        const char *text = file->lines[entry->line];
        if (g_ascii_strncasecmp(entry->key, key, length) == 0 && !memchr(text, '.', strcspn(text, "=:")))
            line = entry->line;
    }
    return line;
}

static GString *rewrite(const File *file, const char *key, const char *value)
{
    guint count = g_strv_length(file->lines);
    count -= count > 0 && !*file->lines[count - 1];
    const char *ending = count && g_str_has_suffix(file->lines[0], "\r") ? "\r\n" : "\n";
    g_autofree gboolean *has_key = g_new0(gboolean, count + 1);
    gboolean is_written = value == NULL;
    for (guint i = 0; i < file->entries->len; i++) {
        const Entry *entry = hl_at(file->entries, Entry, i);
        is_written |= has_key[entry->line] = g_ascii_strcasecmp(entry->key, key) == 0;
    }
    const char *name = strchr(key, '.') + 1;
    guint anchor = is_written ? G_MAXUINT : end_of_section(file, key);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_autofree char *line =
            has_key[i] && value ? respell(file->lines[i], value) : g_strdup(file->lines[i]);
        if (!has_key[i] || value)
            g_string_append_printf(text, "%s\n", line);
        if (i == anchor)
            g_string_append_printf(text, "%s = %s%s", name, value, ending);
    }
    if (!is_written && anchor == G_MAXUINT)
        g_string_append_printf(text, "[%.*s]%s%s = %s%s", (int)(name - key - 1), key, ending, name, value,
                               ending);
    return text;
}

gboolean hl_settings_store(const HlSetting *setting, const char *value, GError **error)
{
    if (value && (strpbrk(value, "\r\n") || strstr(value, " #") || strstr(value, " ;") ||
                  (*value && strchr("#;", *value)) || strlen(value) > MAX_LINE / 2))
        return hl_fail(error, HL_ERROR_USAGE,
                       "a setting cannot contain a line break, or a word that starts with # or ;, and cannot "
                       "be longer than %d bytes",
                       MAX_LINE / 2);
    g_autofree char *named = hl_settings_path();
    g_autofree char *linked = realpath(named, NULL);
    const char *path = linked ? linked : named;
    g_autofree char *folder = g_path_get_dirname(path);
    g_auto(File) file = {0};
    if (!read_file(path, &file, error))
        return FALSE;
    g_autoptr(GString) text = rewrite(&file, setting->key, value);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return hl_fail_errno(error, "cannot make the folder %s", folder);
    return hl_write_file(path, text->str, text->len, error);
}
