/* Call-frame information (.eh_frame, .debug_frame), reduced to the few rules that a stack walk needs. */
#pragma once

#include "arch/arch.h"

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* of the entry in its section */
} HlCfiEntry;

/* One module's table. It borrows all that it points to. */
typedef struct {
    const HlFrameRegisters *registers;
    HlCursor frames;
    uint64_t frames_address;
    bool is_debug_frame;
    /* Entries are found through .eh_frame_hdr, or else through `index`, sorted by start. */
    HlCursor header;
    uint64_t header_address;
    const HlCfiEntry *index;
    size_t index_length;
} HlCfi;

typedef enum {
    HL_RULE_SAME,
    HL_RULE_UNDEFINED,
    HL_RULE_AT_CFA,        /* saved at CFA + offset */
    HL_RULE_CFA_PLUS,      /* is CFA + offset */
    HL_RULE_REGISTER_PLUS, /* is reg + offset */
    HL_RULE_AT_EXPRESSION, /* saved where the expression at `offset` in the section says */
    HL_RULE_EXPRESSION,
} HlRuleKind;

typedef struct {
    uint8_t kind; /* HlRuleKind */
    uint8_t reg;
    int32_t offset;
} HlRule;

/* How to get from one address to its caller. Small, so that callers can cache it by address. */
typedef struct {
    HlRule cfa;
    HlRule ra;
    HlRule fp;
    HlRule base;
    const HlCfi *cfi; /* holds the expressions */
    bool is_signal_frame;
    bool ends_function; /* the address is the last byte of its function */
} HlUnwindRow;

/* Reads the address of .eh_frame from .eh_frame_hdr; false if the header has no table to search. */
bool hl_cfi_read_header(HlCursor header, uint64_t header_address, uint64_t *frames_address);

/* Steps through all entries, to build an index. `*offset` starts at 0. */
bool hl_cfi_next_entry(const HlCfi *cfi, uint64_t *offset, HlCfiEntry *entry);

bool hl_cfi_find_entry(const HlCfi *cfi, uint64_t address, HlCfiEntry *entry);
bool hl_cfi_find_row(const HlCfi *cfi, uint64_t address, HlUnwindRow *row);

/* The address of the exception table (LSDA) that the entry for `address` names, or 0. Sets `*start` to where
 * that entry's code starts. */
uint64_t hl_cfi_find_exception_table(const HlCfi *cfi, uint64_t address, uint64_t *start);

/* Reads a value in one of the DW_EH_PE encodings. `base` is the address of the cursor's first byte. */
uint64_t hl_cfi_read_pointer(HlCursor *cursor, uint8_t encoding, uint64_t base);

/* The row of a function that has pushed nothing yet. */
HlUnwindRow hl_unwind_row_at_entry(const HlFrameRegisters *registers);

/* The row of a function that keeps a frame pointer. */
HlUnwindRow hl_unwind_row_frame_pointer(const HlFrameRegisters *registers);
