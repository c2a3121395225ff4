/* Left to itself, libdw inflates every debug section with zlib, and cannot read zstd. So we hide the
 * sections about variables and macros from it, and point its view of the others at our own copies,
 * which in an object file are relocated too. */
#include "module/elf/dwarf/sections.h"

#include "base/error.h"
#include "module/elf/object.h"

static gboolean is_needed(const char *name)
{
    static const char *const needed[] = {
        ".debug_info",     ".debug_abbrev",      ".debug_line", ".debug_str",
        ".debug_line_str", ".debug_str_offsets", ".debug_addr", ".debug_ranges",
        ".debug_rnglists", ".debug_types",       NULL};
    return g_strv_contains(needed, name);
}

static gboolean prepare_section(HlElfFile *file, const HlElfSection *section, GPtrArray *keep, GError **error)
{
    GElf_Shdr header = section->header;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    if (is_needed(section->name)) {
        g_autoptr(GBytes) stored = hl_elf_section_contents(file, section, error);
        if (!stored)
            return FALSE;
        GBytes *contents = hl_object_relocate(file, section, stored);
        g_ptr_array_add(keep, contents);
        Elf_Data *data = elf_getdata(section->handle, NULL);
        if (!data)
            return hl_fail(error, HL_ERROR_FAILED, "%s: %s", section->name, elf_errmsg(-1));
        data->d_buf = (void *)g_bytes_get_data(contents, &data->d_size);
        data->d_type = ELF_T_BYTE;
    } else {
        header.sh_type = SHT_NOBITS;
    }
    return gelf_update_shdr(section->handle, &header) ||
           hl_fail(error, HL_ERROR_FAILED, "%s", elf_errmsg(-1));
}

Dwarf *hl_dwarf_begin(HlElfFile *file, GPtrArray *keep, GError **error)
{
    for (guint i = 0; i < file->sections->len; i++) {
        const HlElfSection *section = hl_at(file->sections, HlElfSection, i);
        if (((section->header.sh_flags & SHF_COMPRESSED) || section->relocations) &&
            g_str_has_prefix(section->name, ".debug_") && !prepare_section(file, section, keep, error))
            return NULL;
    }
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!dwarf)
        hl_fail(error, HL_ERROR_FAILED, "%s", dwarf_errmsg(-1));
    return dwarf;
}

static HlCursor find_section(Elf *elf, const char *wanted)
{
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        const char *kind = name ? strstr(name, "debug_") : NULL;
        if (!kind || kind - name > 2 || header.sh_type == SHT_NOBITS || (header.sh_flags & SHF_GROUP) ||
            !g_str_has_prefix(kind, wanted))
            continue;
        const char *suffix = kind + strlen(wanted);
        Elf_Data *data = !*suffix || strcmp(suffix, ".dwo") == 0 ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf) {
            HlCursor cursor = hl_cursor(data->d_buf, data->d_size);
            cursor.big_endian = elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB;
            return cursor;
        }
    }
    return (HlCursor){0};
}

HlDwarfSections hl_dwarf_sections(Dwarf *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);
    return (HlDwarfSections){find_section(elf, "debug_info"), find_section(elf, "debug_abbrev"),
                             find_section(elf, "debug_line"), find_section(elf, "debug_str"),
                             find_section(elf, "debug_line_str")};
}
