/* A table per architecture: the registers that a stack walk needs, and what an instruction's text means. */
#pragma once

#include "bytes/cursor.h"

#define HL_MAX_REGISTERS 33
#define HL_LONGEST_CALL 7 /* in bytes, without prefixes */

/* Registers go by their DWARF numbers. */
typedef struct {
    uint8_t pc;
    uint8_t sp;
    uint8_t fp;
    uint8_t ra;             /* the column that holds the return address */
    uint8_t base;           /* the other callee-saved register on which compilers and ld.so base a frame */
    uint8_t pushed_by_call; /* bytes */
    uint64_t code_mask;     /* clears what pointer authentication adds to a return address */
    uint64_t perf_mask;     /* the registers that a sample should hold, by perf's numbers */
    uint8_t perf_count;
    const int8_t *from_perf; /* DWARF number by perf's number; -1 for none */
    /* Whether these HL_LONGEST_CALL bytes can end in a call instruction. NULL where that is never asked. */
    bool (*ends_in_call)(const uint8_t *code);
} HlFrameRegisters;

typedef enum {
    HL_FLOW_NEXT,
    HL_FLOW_BRANCH, /* conditional */
    HL_FLOW_JUMP,
    HL_FLOW_CALL,
    HL_FLOW_RETURN,
    HL_FLOW_TRAP,
} HlFlow;

typedef enum {
    HL_REF_NONE,
    HL_REF_CODE,      /* a direct branch or call goes there */
    HL_REF_MEMORY,    /* it is read or written */
    HL_REF_ADDRESS,   /* its address is taken */
    HL_REF_IMMEDIATE, /* a number that is an address only in a module with fixed addresses */
    HL_REF_PAGE,      /* the upper part of an address, which a later instruction completes */
} HlRefKind;

typedef enum { HL_VALUE_INTEGER, HL_VALUE_FLOAT, HL_VALUE_DOUBLE } HlValueType;

/* What an instruction does, as far as a listing cares. */
typedef struct {
    HlFlow flow;
    bool is_padding;
    bool loads_table_entry; /* it may load an entry of a table of relative jump targets */
    bool is_unbounded;      /* it may take any time, as a system call or a repeated move does */
    bool is_relative; /* its memory operand is at a fixed distance from it, whatever the registers hold */
    HlRefKind ref;
    uint64_t target;
    uint16_t ref_start; /* the part of the text that spells `target`; empty if none does */
    uint16_t ref_length;
    const char *ref_prefix; /* what goes before a name put in that part, or NULL */
    HlValueType value_type; /* of the memory at `target` */
    uint8_t value_size;     /* 0 if unknown */
    uint32_t loads_small;   /* the number that it moves into a register, if small: perhaps a length */
    uint8_t argument;       /* which argument of a call that register is, from 1; else 0 */
    const char *builtin;    /* the name of the system routine that it calls by number, or NULL */
} HlMeaning;

/* What earlier instructions left in registers: RISC machines build an address in two steps. */
typedef struct {
    uint64_t values[32];
    uint32_t known;
} HlPartialAddresses;

/* An instruction to be explained. */
typedef struct {
    const char *text; /* from a disassembler in either syntax, after hl_tidy_instruction */
    uint64_t address;
    HlCursor bytes;
    HlPartialAddresses *partial; /* zero at the start of a function */
} HlRawInstruction;

typedef enum {
    HL_RELOCATE_SET,      /* in data: the word becomes the symbol's address */
    HL_RELOCATE_ADD,      /* in data */
    HL_RELOCATE_SUBTRACT, /* in data */
    HL_RELOCATE_SET_LEB,
    HL_RELOCATE_SUBTRACT_LEB,
    HL_RELOCATE_FROM_END, /* in code: a distance from the instruction's end */
    HL_RELOCATE_GOT,      /* in code: it names the symbol's GOT slot */
    HL_RELOCATE_PAIR,     /* in code: it is the next instruction that uses the address */
    HL_RELOCATE_SYMBOL,   /* in code: its addend is no offset into the symbol */
    HL_RELOCATE_IGNORE,
} HlRelocationKind;

/* Relocations that are not listed simply name their symbol. A list ends with type 0. */
typedef struct {
    uint16_t type;
    uint8_t kind; /* HlRelocationKind */
    uint8_t size; /* of the word in data */
} HlRelocationType;

typedef struct HlArch {
    const char *name;
    const char *triple; /* as LLVM and cross binutils call it */
    uint16_t elf_machine;
    uint8_t word_size;
    bool big_endian;
    uint8_t alignment;                 /* of instructions */
    const HlFrameRegisters *registers; /* NULL where stacks are not walked */
    void (*explain)(const HlRawInstruction *raw, HlMeaning *meaning);
    /* Whether a disassembler's line is only a prefix of the next instruction; may be NULL. */
    bool (*is_prefix)(const char *text);
    /* The GOT slot through which a PLT entry at `address` jumps, or 0. `got` is the address of .got.plt. */
    uint64_t (*plt_slot)(HlCursor entry, uint64_t address, uint64_t got);
    const HlRelocationType *relocations;
    const struct HlArch *thumb; /* the other instruction set of the same files */
} HlArch;

extern const HlArch hl_arch_x86_64, hl_arch_i386;
extern const HlArch hl_arch_aarch64, hl_arch_arm, hl_arch_thumb;
extern const HlArch hl_arch_riscv64, hl_arch_riscv32;
extern const HlArch hl_arch_ppc, hl_arch_ppcle, hl_arch_ppc64, hl_arch_ppc64le;
extern const HlArch hl_arch_bpf, hl_arch_bpfeb;

/* These give NULL for an architecture that has no table. */
const HlArch *hl_arch_by_elf(uint16_t machine, uint8_t word_size, bool big_endian);
const HlArch *hl_arch_by_name(const char *name);
const HlArch *hl_arch_host(void);

/* NULL for a type that is not listed. */
const HlRelocationType *hl_arch_relocation(const HlArch *arch, uint32_t type);

static inline bool hl_arch_is_x86(const HlArch *arch)
{
    return arch == &hl_arch_x86_64 || arch == &hl_arch_i386;
}
