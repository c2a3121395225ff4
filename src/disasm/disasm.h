/* Disassembly. A back end only turns bytes into text; everything else is derived from that text. */
#pragma once

#include "arch/arch.h"
#include "base/context.h"

typedef enum {
    HL_SYNTAX_INTEL,
    HL_SYNTAX_ATT,
    HL_SYNTAX_ADDRESSES, /* for speed: an instruction that names no address may be left without text */
    HL_SYNTAX_FLOW,      /* likewise, unless it has a bearing on control flow or may take long */
} HlSyntax;

/* Bytes to decode; they need not be in any file. */
typedef struct {
    const HlArch *arch;
    guint64 address;
    HlCursor bytes;
    gboolean is_data; /* constants among the code */
} HlCode;

#define HL_UNDECODED "(bad)"

typedef struct {
    guint64 address;
    guint8 size;
    const char *text;
    HlMeaning meaning;
} HlDecoded;

typedef struct {
    GArray *instructions; /* HlDecoded, covering every byte; HL_UNDECODED where nothing decodes */
    const char *decoder;  /* the back end that was used */
    GStringChunk *texts;
    const HlArch *arch; /* of its first part */
    guint undecoded;
} HlDisassembly;

/* The chain of back ends. For one thread. */
typedef struct HlDisassembler HlDisassembler;

/* The syntax that the settings name. */
HlSyntax hl_usual_syntax(const HlContext *context);

/* With the back ends that the settings name, or with `names`, separated by commas. */
HlDisassembler *hl_disassembler_new(const HlContext *context, HlSyntax syntax, GError **error);
HlDisassembler *hl_disassembler_new_of(const HlContext *context, const char *names, HlSyntax syntax,
                                       GError **error);
void hl_disassembler_free(HlDisassembler *disassembler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlDisassembler, hl_disassembler_free)

/* The names of its back ends, in order; NULL past the last. */
const char *hl_disassembler_link(const HlDisassembler *disassembler, guint index);

/* Why its first back end was passed over, or NULL. */
const char *hl_disassembler_refusal(const HlDisassembler *disassembler);

/* Decodes all the parts of one function with the first back end that reads every instruction, or
 * else with the one that reads most. */
HlDisassembly *hl_disassemble(HlDisassembler *disassembler, const HlCode *parts, guint count, GError **error);
void hl_disassembly_free(HlDisassembly *disassembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlDisassembly, hl_disassembly_free)

/* Fails if the setting with that key names disassemblers, and one of them is unknown. */
gboolean hl_disassembler_check_setting(const HlContext *context, const char *key, GError **error);
