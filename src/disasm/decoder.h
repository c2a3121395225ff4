/* A decoder is one disassembler back end, such as Zydis or objdump. It only turns bytes into text. */
#pragma once

#include "disasm/disasm.h"

/* Takes the next instruction; `text` is NULL for bytes that did not decode. On x86, direct branches
 * spell their target as an absolute address, and rip-relative operands their distance. */
typedef void (*HlEmitFunc)(gpointer receiver, guint size, const char *text);

typedef struct {
    const char *name;
    /* NULL, with the reason, if the back end is missing or lacks the architecture. */
    gpointer (*open)(const HlContext *context, const HlArch *arch, HlSyntax syntax, GError **error);
    gboolean (*decode)(gpointer state, const HlCode *code, HlEmitFunc emit, gpointer receiver,
                       GError **error);
    GDestroyNotify close;
} HlDecoder;

extern const HlDecoder hl_zydis_decoder;
extern const HlDecoder hl_llvm_decoder;
extern const HlDecoder hl_capstone_decoder;
extern const HlDecoder hl_objdump_decoder;
