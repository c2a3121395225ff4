/* Finds the entry (FDE) that covers an address, and runs its program up to there. */
#include "unwind/cfi.h"

#include <dwarf.h>

#define MAX_REMEMBERED_ROWS 8
#define WORD 8

/* An FDE together with its CIE. */
typedef struct {
    HlCfiEntry entry;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t ra_column;
    uint8_t encoding;
    uint8_t table_encoding; /* of the pointer to the exception table; DW_EH_PE_omit if there is none */
    size_t table_pointer;   /* where that stands in the section */
    bool has_augmentation_data;
    bool is_signal_frame;
    HlCursor initial_program;
    HlCursor program;
} Description;

typedef struct {
    const HlCfi *cfi;
    const Description *description;
    uint64_t location;
    HlUnwindRow row;
    HlUnwindRow initial;
    HlUnwindRow remembered[MAX_REMEMBERED_ROWS];
    unsigned depth;
} Machine;

uint64_t hl_cfi_read_pointer(HlCursor *cursor, uint8_t encoding, uint64_t base)
{
    uint64_t here = base + cursor->at;
    uint8_t format = encoding & 0x07;
    bool is_signed = encoding & DW_EH_PE_signed;
    size_t size = format == DW_EH_PE_absptr ? WORD : 1U << (format - 1);
    uint64_t value = format == DW_EH_PE_uleb128 ? hl_cursor_leb(cursor, is_signed)
                     : is_signed                ? (uint64_t)hl_cursor_int(cursor, size)
                                                : hl_cursor_uint(cursor, size);
    switch (encoding & 0x70) {
    case DW_EH_PE_pcrel:
        return value + here;
    case DW_EH_PE_datarel:
        return value + base;
    default:
        return value;
    }
}

/* The record at `offset`, as a cursor that ends with it but keeps the section's offsets. */
static HlCursor open_record(const HlCfi *cfi, uint64_t offset, uint8_t *offset_size)
{
    HlCursor cursor = hl_cursor_at(cfi->frames, offset);
    size_t length = hl_cursor_dwarf_record(&cursor, offset_size).size;
    cursor.size = cursor.at;
    cursor.at -= length;
    return cursor;
}

static bool read_cie(const HlCfi *cfi, uint64_t offset, Description *description)
{
    uint8_t offset_size;
    HlCursor cie = open_record(cfi, offset, &offset_size);
    hl_cursor_skip(&cie, offset_size);
    uint8_t version = hl_cursor_u8(&cie);
    const char *augmentation = hl_cursor_string(&cie);
    if (version >= 4)
        hl_cursor_skip(&cie, 2);
    description->code_alignment = hl_cursor_uleb(&cie);
    description->data_alignment = hl_cursor_sleb(&cie);
    description->ra_column = version == 1 ? hl_cursor_u8(&cie) : hl_cursor_uleb(&cie);
    description->has_augmentation_data = augmentation[0] == 'z';
    if (description->has_augmentation_data) {
        HlCursor data = hl_cursor_slice(&cie, hl_cursor_uleb(&cie));
        for (const char *letter = augmentation + 1; *letter; letter++) {
            if (*letter == 'R')
                description->encoding = hl_cursor_u8(&data);
            else if (*letter == 'L')
                description->table_encoding = hl_cursor_u8(&data);
            else if (*letter == 'P')
                hl_cfi_read_pointer(&data, hl_cursor_u8(&data), 0);
            else if (*letter == 'S')
                description->is_signal_frame = true;
        }
    } else if (augmentation[0]) {
        return false;
    }
    description->initial_program = cie;
    return !cie.failed;
}

/* False also where the record is a CIE. */
static bool read_fde(const HlCfi *cfi, uint64_t offset, Description *description)
{
    uint8_t offset_size;
    HlCursor fde = open_record(cfi, offset, &offset_size);
    uint64_t here = fde.at;
    uint64_t cie = (uint64_t)hl_cursor_int(&fde, offset_size);
    if (fde.failed || cie == (cfi->is_debug_frame ? UINT64_MAX : 0))
        return false;
    *description = (Description){.entry.offset = offset, .table_encoding = DW_EH_PE_omit};
    if (!read_cie(cfi, cfi->is_debug_frame ? cie : here - cie, description))
        return false;
    description->entry.start = hl_cfi_read_pointer(&fde, description->encoding, cfi->frames_address);
    description->entry.end =
        description->entry.start + hl_cfi_read_pointer(&fde, description->encoding & 0x0f, 0);
    uint64_t augmentation_size = description->has_augmentation_data ? hl_cursor_uleb(&fde) : 0;
    description->table_pointer = fde.at;
    hl_cursor_skip(&fde, augmentation_size);
    description->program = fde;
    return !fde.failed;
}

bool hl_cfi_next_entry(const HlCfi *cfi, uint64_t *offset, HlCfiEntry *entry)
{
    for (;;) {
        uint8_t offset_size;
        uint64_t start = *offset;
        HlCursor record = open_record(cfi, start, &offset_size);
        if (record.failed)
            return false;
        *offset = record.size;
        Description description;
        if (read_fde(cfi, start, &description) && description.entry.start != 0) {
            *entry = description.entry;
            return true;
        }
    }
}

/* Leaves the cursor at the table of (start, entry) pairs, and gives their number. */
static uint64_t open_header(HlCursor *header, uint64_t header_address, uint64_t *frames_address)
{
    uint8_t version = hl_cursor_u8(header);
    uint8_t frames_encoding = hl_cursor_u8(header);
    uint8_t count_encoding = hl_cursor_u8(header);
    uint8_t table_encoding = hl_cursor_u8(header);
    if (version != 1 || table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return 0;
    *frames_address = hl_cfi_read_pointer(header, frames_encoding, header_address);
    uint64_t count = hl_cfi_read_pointer(header, count_encoding, header_address);
    return count <= hl_cursor_left(header) / 8 ? count : 0;
}

bool hl_cfi_read_header(HlCursor header, uint64_t header_address, uint64_t *frames_address)
{
    return open_header(&header, header_address, frames_address) > 0;
}

static HlCfiEntry table_entry(const HlCfi *cfi, HlCursor table, uint64_t position)
{
    if (cfi->index)
        return cfi->index[position];
    hl_cursor_skip(&table, position * 8);
    uint64_t start = cfi->header_address + (uint64_t)hl_cursor_int(&table, 4);
    uint64_t entry = cfi->header_address + (uint64_t)hl_cursor_int(&table, 4);
    return (HlCfiEntry){.start = start, .offset = entry - cfi->frames_address};
}

static bool find_description(const HlCfi *cfi, uint64_t address, Description *description)
{
    HlCursor table = cfi->header;
    uint64_t frames_address;
    uint64_t low = 0;
    uint64_t high =
        cfi->index ? cfi->index_length : open_header(&table, cfi->header_address, &frames_address);
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (table_entry(cfi, table, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && read_fde(cfi, table_entry(cfi, table, low - 1).offset, description) &&
           address >= description->entry.start && address < description->entry.end;
}

bool hl_cfi_find_entry(const HlCfi *cfi, uint64_t address, HlCfiEntry *entry)
{
    Description description;
    if (!find_description(cfi, address, &description))
        return false;
    *entry = description.entry;
    return true;
}

uint64_t hl_cfi_find_exception_table(const HlCfi *cfi, uint64_t address, uint64_t *start)
{
    Description description;
    if (!find_description(cfi, address, &description) || description.table_encoding == DW_EH_PE_omit)
        return 0;
    *start = description.entry.start;
    HlCursor pointer = hl_cursor_at(cfi->frames, description.table_pointer);
    /* A stored 0 means no table, whatever the pointer is relative to. */
    HlCursor stored = pointer;
    if (hl_cfi_read_pointer(&stored, description.table_encoding & 0x0f, 0) == 0)
        return 0;
    return hl_cfi_read_pointer(&pointer, description.table_encoding, cfi->frames_address);
}

/* NULL for the columns that a walk does not need. */
static HlRule *rule_of(const Machine *machine, HlUnwindRow *row, uint64_t column)
{
    const HlFrameRegisters *registers = machine->cfi->registers;
    if (column == machine->description->ra_column)
        return &row->ra;
    return column == registers->fp ? &row->fp : column == registers->base ? &row->base : NULL;
}

static HlRule make_rule(HlRuleKind kind, uint64_t reg, uint64_t offset)
{
    return (HlRule){(uint8_t)kind, reg < HL_MAX_REGISTERS ? (uint8_t)reg : UINT8_MAX, (int32_t)offset};
}

static uint64_t skip_expression(HlCursor *program)
{
    uint64_t offset = program->at;
    hl_cursor_skip(program, hl_cursor_uleb(program));
    return offset;
}

/* Runs an operation that gives `column` a new rule; false if `operation` is not one. */
static bool define_column(Machine *machine, HlCursor *program, uint8_t operation, uint64_t column)
{
    uint64_t factor = (uint64_t)machine->description->data_alignment;
    HlRule *target = rule_of(machine, &machine->row, column);
    HlRule rule = {.kind = HL_RULE_SAME};
    switch (operation) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        rule = make_rule(HL_RULE_AT_CFA, 0,
                         hl_cursor_leb(program, operation != DW_CFA_offset_extended) * factor);
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        rule =
            make_rule(HL_RULE_CFA_PLUS, 0, hl_cursor_leb(program, operation != DW_CFA_val_offset) * factor);
        break;
    case DW_CFA_restore_extended:
        if (target)
            rule = *rule_of(machine, &machine->initial, column);
        break;
    case DW_CFA_undefined:
        rule.kind = HL_RULE_UNDEFINED;
        break;
    case DW_CFA_same_value:
        break;
    case DW_CFA_register:
        rule = make_rule(HL_RULE_REGISTER_PLUS, hl_cursor_uleb(program), 0);
        break;
    case DW_CFA_expression:
        rule = make_rule(HL_RULE_AT_EXPRESSION, 0, skip_expression(program));
        break;
    case DW_CFA_val_expression:
        rule = make_rule(HL_RULE_EXPRESSION, 0, skip_expression(program));
        break;
    default:
        return false;
    }
    if (target)
        *target = rule;
    return true;
}

static uint64_t read_cfa_offset(const Machine *machine, HlCursor *program, bool factored)
{
    return factored ? (uint64_t)hl_cursor_sleb(program) * (uint64_t)machine->description->data_alignment
                    : hl_cursor_uleb(program);
}

static bool run_operation(Machine *machine, HlCursor *program)
{
    const Description *description = machine->description;
    HlRule *cfa = &machine->row.cfa;
    uint8_t operation = hl_cursor_u8(program);
    uint8_t operand = operation & 0x3f;
    switch (operation & 0xc0 ? operation & 0xc0 : operation) {
    case DW_CFA_advance_loc:
        machine->location += operand * description->code_alignment;
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location +=
            hl_cursor_uint(program, 1U << (operation - DW_CFA_advance_loc1)) * description->code_alignment;
        return true;
    case DW_CFA_set_loc:
        machine->location = hl_cfi_read_pointer(program, description->encoding, machine->cfi->frames_address);
        return true;
    case DW_CFA_offset:
        return define_column(machine, program, DW_CFA_offset_extended, operand);
    case DW_CFA_restore:
        return define_column(machine, program, DW_CFA_restore_extended, operand);
    case DW_CFA_remember_state:
        if (machine->depth == MAX_REMEMBERED_ROWS)
            return false;
        machine->remembered[machine->depth++] = machine->row;
        return true;
    case DW_CFA_restore_state:
        if (machine->depth == 0)
            return false;
        machine->row = machine->remembered[--machine->depth];
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf: {
        uint64_t reg = hl_cursor_uleb(program);
        *cfa = make_rule(HL_RULE_REGISTER_PLUS, reg,
                         read_cfa_offset(machine, program, operation != DW_CFA_def_cfa));
        return true;
    }
    case DW_CFA_def_cfa_register:
        *cfa = make_rule(HL_RULE_REGISTER_PLUS, hl_cursor_uleb(program), (uint64_t)cfa->offset);
        return true;
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        *cfa = make_rule(HL_RULE_REGISTER_PLUS, cfa->reg,
                         read_cfa_offset(machine, program, operation != DW_CFA_def_cfa_offset));
        return true;
    case DW_CFA_def_cfa_expression:
        *cfa = make_rule(HL_RULE_EXPRESSION, 0, skip_expression(program));
        return true;
    case DW_CFA_GNU_args_size:
        hl_cursor_uleb(program);
        return true;
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state: /* return addresses are always masked */
        return true;
    default:
        return define_column(machine, program, operation, hl_cursor_uleb(program));
    }
}

static bool run(Machine *machine, HlCursor program, uint64_t address)
{
    while (hl_cursor_left(&program) > 0 && machine->location <= address)
        if (!run_operation(machine, &program))
            return false;
    return !program.failed;
}

bool hl_cfi_find_row(const HlCfi *cfi, uint64_t address, HlUnwindRow *row)
{
    Description description;
    if (!find_description(cfi, address, &description))
        return false;
    Machine machine = {.cfi = cfi,
                       .description = &description,
                       .location = description.entry.start,
                       .row = {.cfi = cfi, .is_signal_frame = description.is_signal_frame}};
    if (!run(&machine, description.initial_program, address))
        return false;
    machine.initial = machine.row;
    if (!run(&machine, description.program, address) || machine.row.cfa.kind == HL_RULE_SAME)
        return false;
    *row = machine.row;
    row->ends_function = address + 1 == description.entry.end;
    return true;
}

HlUnwindRow hl_unwind_row_at_entry(const HlFrameRegisters *registers)
{
    return (HlUnwindRow){.cfa = {HL_RULE_REGISTER_PLUS, registers->sp, registers->pushed_by_call},
                         .ra = {registers->pushed_by_call ? HL_RULE_AT_CFA : HL_RULE_SAME, 0, -WORD}};
}

HlUnwindRow hl_unwind_row_frame_pointer(const HlFrameRegisters *registers)
{
    return (HlUnwindRow){.cfa = {HL_RULE_REGISTER_PLUS, registers->fp, 2 * WORD},
                         .ra = {HL_RULE_AT_CFA, 0, -WORD},
                         .fp = {HL_RULE_AT_CFA, 0, -2 * WORD}};
}
