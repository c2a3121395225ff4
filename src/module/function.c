/* The identity of functions. */
#include "module/function.h"

guint hl_function_hash(gconstpointer function)
{
    return g_str_hash(((const HlFunction *)function)->name);
}

/* Whether other functions in the file may have the same name and signature: overloads and specialisations of
 * a C++ template, the methods of `impl Cell<u8>` and `impl Cell<u16>`, or any whose scopes are unknown. */
static gboolean is_told_by_line(const HlFunction *function)
{
    if (!function->line)
        return FALSE;
    if (function->language == HL_LANGUAGE_CXX)
        return !function->signature || strchr(function->instance, '<');
    /* The body of an `async fn` is declared at its brace, which need not be on the function's first line. */
    return function->language == HL_LANGUAGE_RUST && !strstr(function->instance, "::{async_fn");
}

/* In C#, the stub of an async method has no lines, and so no file. */
static gboolean have_same_file(const HlFunction *left, const HlFunction *right)
{
    if (left->file && right->file)
        return strcmp(left->file, right->file) == 0;
    return left->file == right->file ||
           (left->language == HL_LANGUAGE_CSHARP && right->language == HL_LANGUAGE_CSHARP);
}

gboolean hl_function_equal(gconstpointer a, gconstpointer b)
{
    const HlFunction *left = a;
    const HlFunction *right = b;
    if (strcmp(left->name, right->name) != 0 || g_strcmp0(left->signature, right->signature) != 0 ||
        !have_same_file(left, right))
        return FALSE;
    return left->line == right->line || !is_told_by_line(left) || !is_told_by_line(right);
}

const char *hl_intern(GStringChunk *strings, const char *text)
{
    return text ? g_string_chunk_insert_const(strings, text) : NULL;
}

HlFunction hl_function_copy(const HlFunction *function, GStringChunk *strings)
{
    HlFunction copy = *function;
    copy.name = hl_intern(strings, function->name);
    copy.instance = hl_intern(strings, function->instance);
    copy.signature = hl_intern(strings, function->signature);
    copy.linkage = hl_intern(strings, function->linkage);
    copy.file = hl_intern(strings, function->file);
    return copy;
}

size_t hl_function_owner_length(const HlFunction *function)
{
    const char *suffix = function->closure_depth ? g_strrstr(function->name, "::{closure") : NULL;
    return suffix ? (size_t)(suffix - function->name) : strlen(function->name);
}

char *hl_function_lasting_name(const HlFunction *function)
{
    return g_strdup_printf("%.*s%s", (int)hl_function_owner_length(function), function->name,
                           function->closure_depth ? "::{closure}" : "");
}

gboolean hl_function_encloses(const HlFunction *outer, const HlFunction *closure)
{
    if (outer->closure_depth >= closure->closure_depth)
        return FALSE;
    size_t length = hl_function_owner_length(closure);
    if (strncmp(outer->name, closure->name, length) != 0 || hl_function_owner_length(outer) != length)
        return FALSE;
    /* A closure that a macro wrote has the macro's file, and then its line says nothing. */
    return g_strcmp0(outer->file, closure->file) != 0 || outer->line <= closure->line;
}
