/* Reads the call-site table of a function's language-specific data area (LSDA), which GCC, Clang and rustc
 * all write in the form of the Itanium C++ ABI. */
#include "module/elf/private.h"

#include <dwarf.h>

gboolean hl_elf_handled_ranges(HlModule *module, guint64 address, GArray *ranges)
{
    const HlElfModule *elf = (HlElfModule *)module;
    guint64 start = 0;
    guint64 table = elf->call_frames ? hl_call_frames_exception_table(elf->call_frames, address, &start) : 0;
    if (!table)
        return TRUE;
    HlCursor header = hl_elf_read(elf->file, table);
    guint8 base_encoding = hl_cursor_u8(&header);
    guint64 pads_base =
        base_encoding == DW_EH_PE_omit ? start : hl_cfi_read_pointer(&header, base_encoding, table);
    gboolean has_types = hl_cursor_u8(&header) != DW_EH_PE_omit;
    if (has_types)
        hl_cursor_uleb(&header);
    guint8 encoding = hl_cursor_u8(&header);
    HlCursor sites = hl_cursor_slice(&header, hl_cursor_uleb(&header));
    while (hl_cursor_left(&sites) > 0) {
        guint64 first = start + hl_cfi_read_pointer(&sites, encoding, 0);
        guint64 length = hl_cfi_read_pointer(&sites, encoding, 0);
        guint64 pad = hl_cfi_read_pointer(&sites, encoding, 0);
        hl_cursor_uleb(&sites); /* the action */
        if (pad)
            hl_push(ranges, HlHandledRange, {first, first + length}, pads_base + pad);
    }
    return !sites.failed;
}
