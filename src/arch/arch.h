/* A table per architecture: the registers that a stack walk needs, and what an instruction's text means. */
#pragma once

#include "bytes/cursor.h"

#define HL_MAX_REGISTERS 33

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
} HlRefKind;

typedef enum { HL_VALUE_INTEGER, HL_VALUE_FLOAT, HL_VALUE_DOUBLE } HlValueType;

/* What an instruction does, as far as a listing cares. */
typedef struct {
    HlFlow flow;
    bool is_padding;
    HlRefKind ref;
    uint64_t target;
    uint16_t ref_start; /* the stretch of the text that spells `target` */
    uint16_t ref_length;
    const char *ref_prefix; /* what goes before a name put in that stretch, or NULL */
    HlValueType value_type; /* of the memory at `target` */
    uint8_t value_size;     /* 0 if unknown */
    uint32_t loads_small;   /* the number that it moves into a register, if small: perhaps a length */
    uint8_t argument;       /* which argument of a call that register is, from 1; else 0 */
} HlMeaning;

typedef struct {
    const char *name;
    uint16_t elf_machine;
    uint8_t word_size;
    const HlFrameRegisters *registers; /* NULL where stacks are not walked */
    /* Reads a disassembler's text, after hl_tidy_instruction, in either syntax. */
    void (*explain)(const char *text, uint64_t address, size_t size, HlMeaning *meaning);
    /* The GOT slot through which the PLT entry at `address` jumps, or 0. */
    uint64_t (*plt_slot)(HlCursor entry, uint64_t address);
} HlArch;

extern const HlArch hl_arch_x86_64;
extern const HlArch hl_arch_aarch64;

/* These give NULL for an architecture that has no table. */
const HlArch *hl_arch_by_elf(uint16_t machine, uint8_t word_size);
const HlArch *hl_arch_by_name(const char *name);
const HlArch *hl_arch_host(void);
