/* Reads the three forms in which remarks are printed:
 *
 *     remark: FILE:LINE:COLUMN: TEXT              by LLVM, inside rustc
 *     FILE:LINE:COLUMN: remark: TEXT [-Rpass...]  by Clang
 *     FILE:LINE:COLUMN: missed: TEXT              by GCC
 */
#include "explain/remarks.h"

#include "base/arrays.h"

#define LLVM_PREFIX "remark: "

struct HlRemarks {
    GArray *by_line; /* Entry */
    GStringChunk *strings;
};

typedef struct {
    guint64 line;
    HlRemark remark;
} Entry;

/* Finds the first `:LINE:COLUMN: `, and gives its start. A later one is part of the text, which may quote
 * the program's strings. `*rest` gets what follows it. */
static char *find_position(char *message, char **rest)
{
    for (char *colon = strchr(message, ':'); colon; colon = strchr(colon + 1, ':')) {
        char *after_line = colon + 1 + strspn(colon + 1, G_CSET_DIGITS);
        if (after_line == colon + 1 || *after_line != ':')
            continue;
        char *after_column = after_line + 1 + strspn(after_line + 1, G_CSET_DIGITS);
        if (after_column > after_line + 1 && strncmp(after_column, ": ", 2) == 0) {
            *rest = after_column + 2;
            return colon;
        }
    }
    return NULL;
}

/* Steps over the prefix if the text starts with it. */
static gboolean take_prefix(char **text, const char *prefix)
{
    if (!g_str_has_prefix(*text, prefix))
        return FALSE;
    *text += strlen(prefix);
    return TRUE;
}

static const char *without_leading_dots(const char *path)
{
    while (g_str_has_prefix(path, "./") || g_str_has_prefix(path, "../"))
        path = strchr(path, '/') + 1;
    return path;
}

static gboolean is_of_inliner(const char *text)
{
    return strstr(text, " inlined into ") || g_str_has_prefix(text, "not inlinable: ") ||
           g_str_has_prefix(text, "will not early inline: ");
}

static void add_remark(HlRemarks *remarks, char *message)
{
    gboolean is_llvms = take_prefix(&message, LLVM_PREFIX);
    /* rustc's threads print at once, so a line may hold parts of two remarks. */
    if (is_llvms && strstr(message, LLVM_PREFIX))
        return;
    char *text = NULL;
    char *position = find_position(message, &text);
    if (!position || !(is_llvms || take_prefix(&text, "remark: ") || take_prefix(&text, "missed: ")))
        return;
    guint64 line = g_ascii_strtoull(position + 1, NULL, 10);
    if (line == 0 || line > G_MAXUINT32)
        return;
    *position = '\0';
    char *option = strstr(text, " [-Rpass");
    if (option)
        *option = '\0';
    g_strstrip(text);
    HlRemark remark = {is_of_inliner(text) ? HL_REMARK_INLINER : HL_REMARK_VECTORISER,
                       g_string_chunk_insert_const(remarks->strings, without_leading_dots(message)),
                       (guint32)line, g_string_chunk_insert_const(remarks->strings, text)};
    hl_push(remarks->by_line, Entry, line, remark);
}

HlRemarks *hl_remarks_parse(const char *messages)
{
    HlRemarks *remarks = g_new(HlRemarks, 1);
    *remarks = (HlRemarks){hl_array_new(Entry), g_string_chunk_new(4096)};
    g_autofree char *copy = g_strdup(messages);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        add_remark(remarks, line);
    hl_array_sort(remarks->by_line, NULL);
    return remarks;
}

void hl_remarks_free(HlRemarks *remarks)
{
    g_array_unref(remarks->by_line);
    g_string_chunk_free(remarks->strings);
    g_free(remarks);
}

static gboolean is_same_file(const char *path, const char *spelled)
{
    if (!g_str_has_suffix(path, spelled)) {
        /* Clang reaches libstdc++ through `..`, which debug info may have resolved. */
        g_autofree char *plain = g_path_is_absolute(spelled) ? g_canonicalize_filename(spelled, "/") : NULL;
        g_autofree char *plain_path = plain ? g_canonicalize_filename(path, "/") : NULL;
        return plain && strcmp(plain, plain_path) == 0;
    }
    gsize start = strlen(path) - strlen(spelled);
    return start == 0 || path[start - 1] == '/';
}

void hl_remarks_find(const HlRemarks *remarks, HlRemarkPass pass, const char *file, guint32 line,
                     GPtrArray *found)
{
    if (!file || line == 0)
        return;
    guint end = hl_array_rank(remarks->by_line, line);
    for (guint i = hl_array_rank(remarks->by_line, line - 1); i < end; i++) {
        HlRemark *remark = &hl_at(remarks->by_line, Entry, i)->remark;
        if (remark->pass == pass && is_same_file(file, remark->file) &&
            !g_ptr_array_find(found, remark, NULL))
            g_ptr_array_add(found, remark);
    }
}

GString *hl_remarks_print(GPtrArray *found)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < found->len; i++) {
        const HlRemark *remark = found->pdata[i];
        g_string_append_printf(text, "%s:%u:0: remark: %s\n", remark->file, remark->line, remark->text);
    }
    return text;
}
