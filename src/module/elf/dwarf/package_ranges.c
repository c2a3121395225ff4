/* Reads the address ranges of a DIE in a package (sections 2.17 and 7.28 of DWARF 5).
 *
 * A split unit is not relocated, so it holds no address, only indexes into the program's table of them. */
#include "module/elf/dwarf/package.h"

#include <dwarf.h>

/* Lies outside all code, so a range that starts here is dropped like that of a discarded function. */
#define NO_ADDRESS (G_MAXUINT64 / 2)

/* The version, the two sizes and the number of lists, which follow the length of a table of range lists. */
#define LIST_TABLE_HEADER_SIZE 8

static guint64 address_at(const HlPackagedUnit *unit, guint64 index)
{
    HlCursor entry = hl_cursor_at(unit->addresses, MIN(index, G_MAXUINT32) * unit->format.address_size);
    guint64 address = hl_cursor_uint(&entry, unit->format.address_size);
    return entry.failed ? NO_ADDRESS : address;
}

static guint64 value_of(const HlPackagedUnit *unit, const Dwarf_Attribute *attribute)
{
    HlCursor value = hl_cursor_at(unit->info, (guintptr)attribute->valp - (guintptr)unit->info.bytes);
    return hl_form_read(&value, attribute->form, unit->format);
}

static gboolean is_address_index(unsigned form)
{
    return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
           (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

/* Before DWARF 5: pairs of offsets, where the highest first offset sets a new base. */
static void read_pairs(const HlPackagedUnit *unit, HlCursor list, GArray *ranges)
{
    guint64 sets_base = unit->format.address_size == 8 ? G_MAXUINT64 : G_MAXUINT32;
    for (guint64 base = unit->base;;) {
        guint64 start = hl_cursor_uint(&list, unit->format.address_size);
        guint64 end = hl_cursor_uint(&list, unit->format.address_size);
        if (list.failed || (start == 0 && end == 0))
            return;
        if (start == sets_base)
            base = end;
        else
            hl_push(ranges, HlRange, base + start, base + end);
    }
}

static void read_entries(const HlPackagedUnit *unit, HlCursor list, GArray *ranges)
{
    for (guint64 base = unit->base;;) {
        guint8 kind = hl_cursor_u8(&list);
        guint64 first = hl_cursor_uleb(&list);
        guint64 second = kind == DW_RLE_base_addressx ? 0 : hl_cursor_uleb(&list);
        switch (list.failed ? DW_RLE_end_of_list : kind) {
        case DW_RLE_base_addressx:
            base = address_at(unit, first);
            break;
        case DW_RLE_startx_endx:
            hl_push(ranges, HlRange, address_at(unit, first), address_at(unit, second));
            break;
        case DW_RLE_startx_length:
            hl_push(ranges, HlRange, address_at(unit, first), address_at(unit, first) + second);
            break;
        case DW_RLE_offset_pair:
            hl_push(ranges, HlRange, base + first, base + second);
            break;
        default: /* the end, as the other kinds hold addresses */
            return;
        }
    }
}

/* The table of lists starts with their offsets, which count from the first offset. */
static HlCursor list_at_index(const HlPackagedUnit *unit, guint64 index)
{
    HlCursor section = unit->range_lists;
    guint8 offset_size;
    HlCursor table = hl_cursor_dwarf_record(&section, &offset_size);
    HlCursor entry = hl_cursor_at(table, LIST_TABLE_HEADER_SIZE + MIN(index, G_MAXUINT32) * offset_size);
    guint64 offset = hl_cursor_uint(&entry, offset_size);
    return entry.failed ? entry : hl_cursor_at(table, LIST_TABLE_HEADER_SIZE + offset);
}

void hl_packaged_ranges(const HlPackagedUnit *unit, Dwarf_Die *die, GArray *ranges)
{
    Dwarf_Attribute low;
    Dwarf_Attribute high;
    Dwarf_Attribute list;
    if (dwarf_attr(die, DW_AT_low_pc, &low) && dwarf_attr(die, DW_AT_high_pc, &high)) {
        guint64 start = is_address_index(low.form) ? address_at(unit, value_of(unit, &low)) : NO_ADDRESS;
        guint64 end = value_of(unit, &high);
        hl_push(ranges, HlRange, start, is_address_index(high.form) ? address_at(unit, end) : start + end);
    } else if (dwarf_attr(die, DW_AT_ranges, &list)) {
        guint64 value = value_of(unit, &list);
        if (unit->format.version < 5)
            read_pairs(unit, hl_cursor_at(unit->range_lists, value), ranges);
        else if (list.form == DW_FORM_rnglistx)
            read_entries(unit, list_at_index(unit, value), ranges);
        else
            read_entries(unit, hl_cursor_at(unit->range_lists, value), ranges);
    }
}
