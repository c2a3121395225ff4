/* Steps over attribute values. */
#include "module/elf/dwarf/forms.h"

#include <dwarf.h>

int hl_form_size(uint64_t form, HlDwarfFormat format)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_ref1:
    case DW_FORM_flag:
    case DW_FORM_strx1:
    case DW_FORM_addrx1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
    case DW_FORM_strx2:
    case DW_FORM_addrx2:
        return 2;
    case DW_FORM_strx3:
    case DW_FORM_addrx3:
        return 3;
    case DW_FORM_data4:
    case DW_FORM_ref4:
    case DW_FORM_ref_sup4:
    case DW_FORM_strx4:
    case DW_FORM_addrx4:
        return 4;
    case DW_FORM_data8:
    case DW_FORM_ref8:
    case DW_FORM_ref_sup8:
    case DW_FORM_ref_sig8:
        return 8;
    case DW_FORM_data16:
        return 16;
    case DW_FORM_addr:
        return format.address_size;
    case DW_FORM_ref_addr:
        return format.version == 2 ? format.address_size : format.offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return format.offset_size;
    default:
        return -1;
    }
}

uint64_t hl_form_read(HlCursor *cursor, uint64_t form, HlDwarfFormat format)
{
    if (form == DW_FORM_indirect)
        form = hl_cursor_uleb(cursor);
    switch (form) {
    case DW_FORM_string:
        hl_cursor_string(cursor);
        return 0;
    case DW_FORM_exprloc:
    case DW_FORM_block:
        hl_cursor_skip(cursor, hl_cursor_uleb(cursor));
        return 0;
    case DW_FORM_block1:
    case DW_FORM_block2:
    case DW_FORM_block4:
        hl_cursor_skip(cursor, hl_cursor_uint(cursor, form == DW_FORM_block1   ? 1
                                                      : form == DW_FORM_block2 ? 2
                                                                               : 4));
        return 0;
    case DW_FORM_sdata:
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
    case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
        return hl_cursor_leb(cursor, form == DW_FORM_sdata);
    default:
        break;
    }
    int size = hl_form_size(form, format);
    if (size >= 1 && size <= 8)
        return hl_cursor_uint(cursor, (size_t)size);
    hl_cursor_skip(cursor, (uint64_t)(int64_t)size);
    return 0;
}
