/* x86-64 and i386: registers, and the reading of instructions in Intel and AT&T syntax. */
#include "arch/arch.h"

#include <ctype.h>
#include <elf.h>
#include <stdlib.h>

/* Below this a number is not taken for an address: Linux maps nothing there. */
#define LOWEST_ADDRESS 0x10000

/* perf's order: ax bx cx dx si di bp sp ip flags cs ss ds es fs gs r8 to r15. */
static const int8_t from_perf[] = {0,  3,  2,  1,  4, 5, 6,  7,  16, -1, -1, -1,
                                   -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15};

/* The length of an instruction that is one opcode byte and the operand which starts with these two bytes. */
static size_t length_with_operand(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6;
    bool has_sib = mode != 3 && (modrm & 7) == 4;
    bool has_no_base = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
    size_t displacement = mode == 1 ? 1 : 0;
    if (mode == 2 || has_no_base)
        displacement = 4;
    return 2 + has_sib + displacement;
}

static bool ends_in_call(const uint8_t *code)
{
    enum { DIRECT_CALL = 0xe8, DIRECT_LENGTH = 5, INDIRECT_GROUP = 0xff, CALL_IN_GROUP = 2 };
    if (code[HL_LONGEST_CALL - DIRECT_LENGTH] == DIRECT_CALL)
        return true;
    for (size_t length = 2; length <= HL_LONGEST_CALL; length++) {
        const uint8_t *start = code + HL_LONGEST_CALL - length;
        bool is_indirect_call = start[0] == INDIRECT_GROUP && (start[1] >> 3 & 7) == CALL_IN_GROUP;
        if (is_indirect_call && length_with_operand(start[1], length > 2 ? start[2] : 0) == length)
            return true;
    }
    return false;
}

static const HlFrameRegisters registers = {
    .pc = 16,
    .sp = 7,
    .fp = 6,
    .ra = 16,
    .base = 3,
    .pushed_by_call = 8,
    .code_mask = UINT64_MAX,
    .perf_mask = 0xff01ff,
    .perf_count = sizeof from_perf,
    .from_perf = from_perf,
    .ends_in_call = ends_in_call,
};

typedef struct {
    const char *text;
    const char *mnemonic;
    size_t length; /* of the mnemonic */
    const char *operands;
} Parts;

static bool starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool ends(const Parts *parts, const char *suffix)
{
    size_t length = strlen(suffix);
    return parts->length >= length && starts(parts->mnemonic + parts->length - length, suffix);
}

static Parts split(const char *text)
{
    static const char *const prefixes[] = {"lock ",  "rep ",   "repe ",   "repz ",   "repne ",
                                           "repnz ", "bnd ",   "cs ",     "data16 ", "addr32 ",
                                           "ds ",    "rex64 ", "notrack "};
    const char *at = text;
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes;) {
        if (*at == *prefixes[i] && starts(at, prefixes[i])) {
            at += strlen(prefixes[i]);
            i = 0;
        } else {
            i++;
        }
    }
    size_t length = strcspn(at, " ");
    return (Parts){text, at, length, at + length + (at[length] == ' ')};
}

static HlFlow flow_of(const char *mnemonic)
{
    if (starts(mnemonic, "jmp"))
        return HL_FLOW_JUMP;
    if (mnemonic[0] == 'j' || starts(mnemonic, "loop") || starts(mnemonic, "xbegin"))
        return HL_FLOW_BRANCH;
    if (starts(mnemonic, "call"))
        return HL_FLOW_CALL;
    if (starts(mnemonic, "ret") || starts(mnemonic, "iret") || starts(mnemonic, "sysret"))
        return HL_FLOW_RETURN;
    if (starts(mnemonic, "ud") || starts(mnemonic, "hlt") || starts(mnemonic, "int3"))
        return HL_FLOW_TRAP;
    return HL_FLOW_NEXT;
}

static void refer(HlMeaning *meaning, const Parts *parts, HlRefKind kind, uint64_t target, const char *start,
                  const char *end)
{
    meaning->ref = kind;
    meaning->target = target;
    meaning->ref_start = (uint16_t)(start - parts->text);
    meaning->ref_length = (uint16_t)(end - start);
}

static bool find_rip_relative(const Parts *parts, uint64_t next, HlMeaning *meaning)
{
    HlRefKind kind = starts(parts->mnemonic, "lea") ? HL_REF_ADDRESS : HL_REF_MEMORY;
    const char *rip = strstr(parts->operands, "[rip");
    if (rip) {
        const char *start = rip + strlen("[rip");
        char *end = (char *)start;
        uint64_t distance = starts(start, " + ") || starts(start, " - ") ? strtoull(start + 3, &end, 0) : 0;
        refer(meaning, parts, kind, starts(start, " - ") ? next - distance : next + distance, start, end);
        meaning->ref_prefix = " + ";
        return true;
    }
    rip = strstr(parts->operands, "(%rip)");
    if (!rip)
        return false;
    const char *start = rip;
    while (start > parts->operands && (isalnum((unsigned char)start[-1]) || start[-1] == '-'))
        start--;
    refer(meaning, parts, kind, next + strtoull(start, NULL, 0), start, rip);
    return true;
}

/* Code at fixed addresses spells them out, as a displacement or an immediate. */
static void find_absolute(const Parts *parts, HlMeaning *meaning)
{
    bool att = strpbrk(parts->operands, "%$") != NULL;
    for (const char *at = parts->operands; *at; at++) {
        if (!isdigit((unsigned char)*at) || isalnum((unsigned char)at[-1]))
            continue;
        char *end;
        uint64_t value = strtoull(at, &end, 0);
        if (value >= LOWEST_ADDRESS) {
            bool whole_operand = att ? at[-1] != '$' && *end != '(' : at[-1] == '[' && *end == ']';
            refer(meaning, parts, whole_operand ? HL_REF_MEMORY : HL_REF_IMMEDIATE,
                  at[-1] == '-' ? -value : value, at - (at[-1] == '-'), end);
            return;
        }
        at = end - 1;
    }
}

static uint8_t memory_size(const Parts *parts)
{
    static const struct {
        const char *spelling;
        uint8_t size;
    } sizes[] = {{"zmmword ", 64}, {"ymmword ", 32}, {"xmmword ", 16}, {"qword ", 8}, {"dword ", 4},
                 {"tbyte ", 10},   {"word ", 2},     {"byte ", 1},     {"%zmm", 64},  {"%ymm", 32},
                 {"%xmm", 16},     {" %e", 4},       {" %r", 8}};
    if (strchr(parts->operands, '%')) {
        if (ends(parts, "ss") || ends(parts, "movd") || ends(parts, "broadcastd"))
            return 4;
        if (ends(parts, "sd") || ends(parts, "movq") || ends(parts, "broadcastq") || ends(parts, "ddup"))
            return 8;
        if (starts(parts->mnemonic, "movz") || starts(parts->mnemonic, "movs"))
            return 0;
    }
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (strstr(parts->operands, sizes[i].spelling))
            return sizes[i].size;
    return 0;
}

static HlValueType value_type(const Parts *parts, uint8_t size)
{
    const char *mnemonic = parts->mnemonic + (parts->mnemonic[0] == 'v');
    if (parts->mnemonic[0] == 'f' && parts->mnemonic[1] != 'i')
        return size == 4 ? HL_VALUE_FLOAT : size == 8 ? HL_VALUE_DOUBLE : HL_VALUE_INTEGER;
    /* Bitwise operations and whole-register moves are used on integers as much as on floats. */
    if (mnemonic[0] == 'p' || starts(mnemonic, "and") || starts(mnemonic, "xor") || starts(mnemonic, "or") ||
        starts(mnemonic, "movaps") || starts(mnemonic, "movups") || starts(mnemonic, "cvt"))
        return HL_VALUE_INTEGER;
    if (ends(parts, "ss") || ends(parts, "ps"))
        return HL_VALUE_FLOAT;
    return ends(parts, "sd") || ends(parts, "pd") || ends(parts, "ddup") ? HL_VALUE_DOUBLE : HL_VALUE_INTEGER;
}

static uint32_t small_number_moved(const Parts *parts)
{
    const char *last = strrchr(parts->operands, ' ');
    const char *number = parts->operands[0] == '$' ? parts->operands + 1 : last ? last + 1 : "";
    if (!starts(parts->mnemonic, "mov") || !isdigit((unsigned char)*number))
        return 0;
    char *end;
    uint64_t value = strtoull(number, &end, 0);
    return value < LOWEST_ADDRESS && *end != '(' ? (uint32_t)value : 0;
}

static uint8_t argument_written(const Parts *parts)
{
    static const char *const arguments[] = {"di", "si", "dx", "cx", "8", "9"};
    const char *last = strrchr(parts->operands, ' ');
    const char *name = last && last[1] == '%' ? last + 2 : parts->operands;
    for (uint8_t i = 0; (*name == 'r' || *name == 'e') && i < sizeof arguments / sizeof *arguments; i++)
        if (starts(name + 1, arguments[i]))
            return i + 1;
    return 0;
}

static bool is_prefix(const char *text)
{
    static const char *const prefixes[] = {"lock",  "rep",     "repe",     "repne",   "repz",
                                           "repnz", "data16",  "addr32",   "rex64",   "cs",
                                           "ds",    "notrack", "xacquire", "xrelease"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (*text == *prefixes[i] && strcmp(text, prefixes[i]) == 0)
            return true;
    return false;
}

static bool loads_table_entry(const Parts *parts)
{
    bool extends_sign = starts(parts->mnemonic, "movsxd") || starts(parts->mnemonic, "movslq");
    return extends_sign && (strstr(parts->operands, "*4]") || strstr(parts->operands, "4)"));
}

static void explain(const HlRawInstruction *raw, HlMeaning *meaning)
{
    const char *text = raw->text;
    Parts parts = split(text);
    *meaning = (HlMeaning){.flow = flow_of(parts.mnemonic),
                           .loads_small = small_number_moved(&parts),
                           .argument = argument_written(&parts)};
    meaning->is_padding = starts(parts.mnemonic, "nop") || starts(parts.mnemonic, "int3") ||
                          strcmp(text, "xchg ax, ax") == 0 || strcmp(text, "xchg %ax, %ax") == 0;
    if (meaning->is_padding)
        return;
    meaning->loads_table_entry = loads_table_entry(&parts);
    meaning->is_unbounded = starts(parts.mnemonic, "syscall") || starts(parts.mnemonic, "int") ||
                            starts(parts.mnemonic, "cpuid") ||
                            (starts(text, "rep") && meaning->flow == HL_FLOW_NEXT);
    if (meaning->flow != HL_FLOW_NEXT && meaning->flow != HL_FLOW_RETURN &&
        isdigit((unsigned char)parts.operands[0])) {
        char *end;
        uint64_t target = strtoull(parts.operands, &end, 0);
        if (!*end) {
            refer(meaning, &parts, HL_REF_CODE, target, parts.operands, end);
            return;
        }
    }
    meaning->is_relative = find_rip_relative(&parts, raw->address + raw->bytes.size, meaning);
    if (!meaning->is_relative)
        find_absolute(&parts, meaning);
    if (meaning->ref == HL_REF_MEMORY) {
        meaning->value_size = memory_size(&parts);
        meaning->value_type = value_type(&parts, meaning->value_size);
    }
}

/* An entry holds `jmp [slot]`, perhaps after endbr64 and a prefix. Gives its ModRM byte, or 0. */
static uint8_t find_indirect_jump(HlCursor *entry)
{
    for (uint8_t previous = 0; hl_cursor_left(entry) > 4;) {
        uint8_t byte = hl_cursor_u8(entry);
        if (previous == 0xff && (byte == 0x25 || byte == 0xa3))
            return byte;
        previous = byte;
    }
    return 0;
}

static uint64_t plt_slot(HlCursor entry, uint64_t address, uint64_t got)
{
    bool is_rip_relative = find_indirect_jump(&entry) == 0x25;
    uint64_t distance = (uint64_t)hl_cursor_int(&entry, 4);
    return is_rip_relative ? address + entry.at + distance : 0;
}

/* Position-independent i386 code keeps the GOT's address in ebx. */
static uint64_t plt_slot_i386(HlCursor entry, uint64_t address, uint64_t got)
{
    uint8_t form = find_indirect_jump(&entry);
    return form ? (uint32_t)(hl_cursor_u32(&entry) + (form == 0xa3 ? got : 0)) : 0;
}

static const HlRelocationType relocations[] = {
    {R_X86_64_64, HL_RELOCATE_SET, 8},         {R_X86_64_32, HL_RELOCATE_SET, 4},
    {R_X86_64_32S, HL_RELOCATE_SET, 4},        {R_X86_64_PC32, HL_RELOCATE_FROM_END},
    {R_X86_64_PLT32, HL_RELOCATE_FROM_END},    {R_X86_64_GOTTPOFF, HL_RELOCATE_GOT},
    {R_X86_64_TLSGD, HL_RELOCATE_GOT},         {R_X86_64_TLSLD, HL_RELOCATE_GOT},
    {R_X86_64_GOTPCREL, HL_RELOCATE_GOT},      {R_X86_64_GOTPCRELX, HL_RELOCATE_GOT},
    {R_X86_64_REX_GOTPCRELX, HL_RELOCATE_GOT}, {0}};

static const HlRelocationType relocations_i386[] = {{R_386_32, HL_RELOCATE_SET, 4},
                                                    {R_386_GOT32, HL_RELOCATE_GOT},
                                                    {R_386_GOT32X, HL_RELOCATE_GOT},
                                                    {R_386_GOTPC, HL_RELOCATE_IGNORE},
                                                    {0}};

const HlArch hl_arch_x86_64 = {"x86_64",
                               "x86_64-linux-gnu",
                               EM_X86_64,
                               8,
                               .alignment = 1,
                               .registers = &registers,
                               .explain = explain,
                               .is_prefix = is_prefix,
                               .plt_slot = plt_slot,
                               .relocations = relocations};

const HlArch hl_arch_i386 = {"i386",
                             "i686-linux-gnu",
                             EM_386,
                             4,
                             .alignment = 1,
                             .explain = explain,
                             .is_prefix = is_prefix,
                             .plt_slot = plt_slot_i386,
                             .relocations = relocations_i386};
