/* In DWARF a form is the encoding of one attribute's value. This knows the size of each. */
#pragma once

#include "bytes/cursor.h"

typedef struct {
    uint16_t version;
    uint8_t address_size;
    uint8_t offset_size;
} HlDwarfFormat;

/* -1 where the size depends on the value, or the form is unknown. */
int hl_form_size(uint64_t form, HlDwarfFormat format);

/* Moves past one value, and gives it if it is a number, offset or index. An unknown form fails the cursor. */
uint64_t hl_form_read(HlCursor *cursor, uint64_t form, HlDwarfFormat format);
