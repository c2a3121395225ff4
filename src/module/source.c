/* Reads source files and splits them into lines as compilers count them. */
#include "module/source.h"

#include "base/files.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

HlSource *hl_source_new(GBytes *bytes)
{
    HlSource *source = g_new0(HlSource, 1);
    source->bytes = g_bytes_ref(bytes);
    return source;
}

HlSource *hl_source_read(const char *path)
{
    HlLoadFacts facts = {0};
    /* A copy, as editors rewrite files in place. */
    g_autoptr(GBytes) bytes = hl_load_file(path, HL_MAX_SOURCE_SIZE, HL_MAX_SOURCE_SIZE, &facts, NULL);
    if (!bytes)
        return NULL;
    HlSource *source = hl_source_new(bytes);
    source->is_local = TRUE;
    source->modified = facts.modified;
    return source;
}

gboolean hl_source_is_withheld(const HlSource *source, const HlContext *context)
{
    if (!source || !source->is_local || !context->withholds_local_source)
        return FALSE;
    hl_warn(context->sink, HL_SOURCE_WITHHELD,
            "source text is left out, because the profile does not contain it, and it would be read from "
            "files on this machine\n"
            "if you trust the profile, add --embed-source");
    return TRUE;
}

void hl_source_free(HlSource *source)
{
    if (!source)
        return;
    g_bytes_unref(source->bytes);
    g_free(source->text);
    g_clear_pointer(&source->lines, g_ptr_array_unref);
    g_free(source);
}

static void split_lines(HlSource *source)
{
    gsize size;
    const char *bytes = g_bytes_get_data(source->bytes, &size);
    source->text = size ? g_utf8_make_valid(bytes, (gssize)size) : g_strdup("");
    source->lines = g_ptr_array_new();
    char *line =
        source->text + (g_str_has_prefix(source->text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    char ending = strchr(line, '\n') ? '\n' : '\r';
    while (*line) {
        char *end = strchrnul(line, ending);
        char *next = *end ? end + 1 : end;
        end[end > line && end[-1] == '\r' ? -1 : 0] = '\0';
        g_ptr_array_add(source->lines, line);
        line = next;
    }
}

const char *hl_source_line(HlSource *source, guint line)
{
    if (!source)
        return NULL;
    if (!source->lines)
        split_lines(source);
    return line >= 1 && line <= source->lines->len ? source->lines->pdata[line - 1] : NULL;
}
