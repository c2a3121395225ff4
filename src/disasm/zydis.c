/* The Zydis back end: x86, linked in. */
#include "disasm/decoder.h"

#include <Zydis/Zydis.h>
#include <elf.h>

typedef struct {
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    HlSyntax syntax;
} Zydis;

static gpointer open_zydis(const HlContext *context, const HlArch *arch, HlSyntax syntax, GError **error)
{
    static const struct {
        ZydisFormatterProperty property;
        ZyanUPointer value;
    } properties[] = {
        {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
        {ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_AUTO},
        {ZYDIS_FORMATTER_PROP_FORCE_SCALE_ONE, ZYAN_FALSE},
    };
    if (!hl_arch_is_x86(arch)) {
        hl_fail(error, HL_ERROR_FAILED, "it reads only x86");
        return NULL;
    }
    Zydis *zydis = g_new0(Zydis, 1);
    zydis->syntax = syntax;
    if (arch->elf_machine == EM_X86_64)
        ZydisDecoderInit(&zydis->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    else
        ZydisDecoderInit(&zydis->decoder, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
    ZydisFormatterInit(&zydis->formatter,
                       syntax == HL_SYNTAX_ATT ? ZYDIS_FORMATTER_STYLE_ATT : ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&zydis->formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, syntax != HL_SYNTAX_ATT);
    for (guint i = 0; i < G_N_ELEMENTS(properties); i++)
        ZydisFormatterSetProperty(&zydis->formatter, properties[i].property, properties[i].value);
    return zydis;
}

/* Zydis writes jnle where compilers and their readers write jg. */
static void respell_condition(GString *text, const ZydisDecodedInstruction *instruction)
{
    static const char *const conditions[][2] = {{"z", "e"},   {"nz", "ne"}, {"nbe", "a"},
                                                {"nb", "ae"}, {"nle", "g"}, {"nl", "ge"}};
    ZydisInstructionCategory category = instruction->meta.category;
    const char *stem = category == ZYDIS_CATEGORY_COND_BR ? "j"
                       : category == ZYDIS_CATEGORY_CMOV  ? "cmov"
                       : category == ZYDIS_CATEGORY_SETCC ? "set"
                                                          : NULL;
    const char *mnemonic = ZydisMnemonicGetString(instruction->mnemonic);
    const char *found = stem && g_str_has_prefix(mnemonic, stem) ? strstr(text->str, mnemonic) : NULL;
    for (guint i = 0; found && i < G_N_ELEMENTS(conditions); i++) {
        if (strcmp(mnemonic + strlen(stem), conditions[i][0]) == 0) {
            gssize position = found + strlen(stem) - text->str;
            g_string_erase(text, position, (gssize)strlen(conditions[i][0]));
            g_string_insert(text, position, conditions[i][1]);
            return;
        }
    }
}

/* Zydis leaves out the star that AT&T syntax puts before the operand of an indirect branch. */
static void mark_indirect(GString *text, const ZydisDecodedInstruction *instruction,
                          const ZydisDecodedOperand *operand)
{
    gboolean branches =
        instruction->mnemonic == ZYDIS_MNEMONIC_CALL || instruction->mnemonic == ZYDIS_MNEMONIC_JMP;
    if (!branches || operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE || strchr(text->str, '*'))
        return;
    const char *mnemonic = strstr(text->str, ZydisMnemonicGetString(instruction->mnemonic));
    const char *space = mnemonic ? strchr(mnemonic, ' ') : NULL;
    if (space)
        g_string_insert_c(text, space + 1 - text->str, '*');
}

/* A number below 64 KiB is no address. */
static gboolean may_name_address(const ZydisDecodedInstruction *instruction)
{
    gboolean is_relative = (instruction->attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0;
    return is_relative || (guint64)instruction->raw.disp.value + G_MAXUINT16 > 2 * G_MAXUINT16 ||
           instruction->raw.imm[0].value.u > G_MAXUINT16;
}

static gboolean bears_on_flow(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_CALL:
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_RET:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_STRINGOP:
        return TRUE;
    case ZYDIS_CATEGORY_MISC:
        return instruction->mnemonic != ZYDIS_MNEMONIC_LEA;
    default:
        /* This one loads an entry of a jump table. */
        return instruction->mnemonic == ZYDIS_MNEMONIC_MOVSXD;
    }
}

static gboolean needs_text(HlSyntax syntax, const ZydisDecodedInstruction *instruction)
{
    if (syntax != HL_SYNTAX_ADDRESSES && syntax != HL_SYNTAX_FLOW)
        return TRUE;
    return may_name_address(instruction) || (syntax == HL_SYNTAX_FLOW && bears_on_flow(instruction));
}

static gboolean decode(gpointer state, const HlCode *code, HlEmitFunc emit, gpointer receiver, GError **error)
{
    const Zydis *zydis = state;
    g_autoptr(GString) text = g_string_new(NULL);
    for (HlCursor bytes = code->bytes; hl_cursor_left(&bytes) > 0;) {
        ZydisDecodedInstruction instruction;
        ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
        char buffer[256];
        HlCursor rest = bytes;
        size_t left = hl_cursor_left(&rest);
        ZydisDecoderContext context;
        gboolean decoded = ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
            &zydis->decoder, &context, hl_cursor_take(&rest, left), left, &instruction));
        g_string_truncate(text, 0);
        if (decoded && needs_text(zydis->syntax, &instruction)) {
            decoded = ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&zydis->decoder, &context, &instruction,
                                                              operands, instruction.operand_count)) &&
                      ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
                          &zydis->formatter, &instruction, operands, instruction.operand_count_visible,
                          buffer, sizeof buffer, code->address + bytes.at, NULL));
            g_string_assign(text, decoded ? buffer : "");
            respell_condition(text, &instruction);
            if (decoded && zydis->syntax == HL_SYNTAX_ATT)
                mark_indirect(text, &instruction, &operands[0]);
        }
        guint size = decoded ? instruction.length : 1;
        emit(receiver, size, decoded ? text->str : NULL);
        hl_cursor_skip(&bytes, size);
    }
    return TRUE;
}

const HlDecoder hl_zydis_decoder = {.name = "zydis", .open = open_zydis, .decode = decode, .close = g_free};
