/* Disassembly. A back end only turns bytes into text; everything else is derived from that text. */
#pragma once

#include "arch/arch.h"
#include "base/context.h"

typedef enum { HL_SYNTAX_INTEL, HL_SYNTAX_ATT } HlSyntax;

/* Bytes to decode; they need not be in any file. */
typedef struct {
    const HlArch *arch;
    guint64 address;
    HlCursor bytes;
} HlCode;

typedef struct {
    guint64 address;
    guint8 size;
    const char *text;
    HlMeaning meaning;
} HlDecoded;

typedef struct {
    GArray *instructions; /* HlDecoded, covering every byte; "(bad)" where nothing decodes */
    const char *decoder;  /* the back end that was used */
    GStringChunk *texts;
} HlDisassembly;

/* The chain of back ends. For one thread. */
typedef struct HlDisassembler HlDisassembler;

HlDisassembler *hl_disassembler_new(const HlContext *context, HlSyntax syntax, GError **error);
void hl_disassembler_free(HlDisassembler *disassembler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlDisassembler, hl_disassembler_free)

/* Decodes all the parts of one function with the first back end that reads every instruction, or
 * else with the one that reads most. */
HlDisassembly *hl_disassemble(HlDisassembler *disassembler, const HlCode *parts, guint count, GError **error);
void hl_disassembly_free(HlDisassembly *disassembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlDisassembly, hl_disassembly_free)
