/* What .NET's events say of the methods that its JIT compiles, beyond their names and code: the source line
 * of each instruction, and which methods were inlined.
 *
 * The runtime maps machine code to offsets in a method's IL, and the assembly's PDB maps those to lines.
 * Inlined code has the offset of its call, so nothing says which instructions belong to an inlined method. */
#pragma once

#include "module/clr/nettrace.h"
#include "module/jit/jit.h"

/* The keywords of the events that this needs: Loader, JIT, JITTracing and JittedMethodILToNativeMap. */
#define HL_CLR_METHOD_KEYWORDS 0x21018

typedef struct HlClrMethods HlClrMethods;

/* One compilation. */
typedef struct {
    GArray *lines;      /* HlJitLine, by address; empty without a PDB */
    GPtrArray *inlined; /* names, spelled as in a jitdump; each once */
    const char *file;   /* with `line`, where the method's source begins; or NULL */
    guint32 line;
    gboolean has_symbols; /* its assembly has a PDB */
} HlClrMethod;

/* `path` is of a .nettrace file. */
HlClrMethods *hl_clr_methods_new(const char *path);
void hl_clr_methods_free(HlClrMethods *methods);

/* Reads the events that are new. FALSE if no more will come. */
gboolean hl_clr_methods_read(HlClrMethods *methods);

/* The method whose code starts at `start`, and has `name` in the jitdump. NULL if its events have not all
 * been read. It lives until the next read, and its strings as long as `methods`. */
const HlClrMethod *hl_clr_methods_find(HlClrMethods *methods, guint64 start, const char *name);

/* The path in a ModuleLoad event, and the module's id. NULL for another event. */
char *hl_clr_loaded_module(const HlClrEvent *event, guint64 *id);
