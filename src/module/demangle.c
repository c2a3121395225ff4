/* A symbol may refer to its own parts, so a few hundred bytes can spell terabytes. */
#include "module/demangle.h"

#include "base/limits.h"
#include "module/itanium/outline.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#define MAX_MANGLED_LENGTH 16384

typedef int (*Demangler)(const char *symbol, int options, demangle_callbackref append, void *data);

typedef struct {
    GString *text;
    jmp_buf too_long; /* there is no other way to stop a demangler */
} Output;

static void append(const char *part, size_t length, void *data)
{
    Output *output = data;
    if (g_string_append_len(output->text, part, (gssize)length)->len > HL_MAX_NAME_LENGTH)
        longjmp(output->too_long, 1);
}

static gboolean run(Demangler demangler, const char *symbol, int options, GString *text)
{
    Output output = {g_string_truncate(text, 0)};
    if (setjmp(output.too_long))
        return FALSE;
    return demangler(symbol, options, append, &output) != 0;
}

char *hl_demangle(const char *symbol, guint8 *language)
{
    if (symbol[0] != '_' || strlen(symbol) > MAX_MANGLED_LENGTH)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    if (run(rust_demangle_callback, symbol, 0, text)) {
        *language = HL_LANGUAGE_RUST;
        return g_string_free(g_steal_pointer(&text), FALSE);
    }
    char *cxx = run(cplus_demangle_v3_callback, symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, text)
                    ? g_string_free(g_steal_pointer(&text), FALSE)
                    : hl_itanium_outline(symbol);
    if (cxx)
        *language = HL_LANGUAGE_CXX;
    return cxx;
}
