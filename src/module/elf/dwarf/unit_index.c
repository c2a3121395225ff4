/* The index from addresses to units.
 *
 * libdw's first look at a unit is slow, so that is put off where .debug_aranges has its addresses, or where
 * it has none. Clang emits no such section, and a program may mix compilers. */
#include "module/elf/debug_file.h"
#include "module/elf/dwarf/units.h"

#include <dwarf.h>

#define MOST_EXPECTED_RANGES 1000000

static void note_unit_source(HlDwarf *dwarf, HlUnit *unit)
{
    if (dwarf->summary.has_own_source)
        return;
    const char *name = hl_die_string(&unit->die, DW_AT_name);
    name = name ? name : hl_die_string(&unit->skeleton, DW_AT_dwo_name);
    name = name ? name : hl_die_string(&unit->skeleton, DW_AT_GNU_dwo_name);
    if (!name || name[0] == '<')
        return;
    g_autofree char *path = hl_source_path(hl_die_string(&unit->skeleton, DW_AT_comp_dir), name);
    HlOrigin origin = hl_origin_of_source(path);
    dwarf->summary.has_own_source |= origin == HL_ORIGIN_OWN;
    dwarf->summary.has_program_source |= origin > HL_ORIGIN_TOOLCHAIN;
}

/* libdw opens whatever a unit names, and would wait on a FIFO for ever. */
static gboolean may_open_split_file(Dwarf_Die *die)
{
    const char *name =
        hl_die_string(die, dwarf_hasattr(die, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
    const char *folder = hl_die_string(die, DW_AT_comp_dir);
    g_autofree char *path =
        name ? g_build_filename(folder && name[0] != '/' ? folder : "", name, NULL) : NULL;
    return path && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* Gives the offset in .debug_aranges of each unit's list, by the unit's. */
static HlIdMap find_lists(HlCursor section)
{
    HlIdMap lists = {0};
    while (hl_cursor_left(&section) > 0 && section.at < HL_NO_ID) {
        guint32 start = (guint32)section.at;
        guint8 offset_size;
        HlCursor list = hl_cursor_dwarf_record(&section, &offset_size);
        guint16 version = hl_cursor_u16(&list);
        guint64 unit = hl_cursor_uint(&list, offset_size);
        guint8 address_size = hl_cursor_u8(&list);
        if (version == 2 && (address_size == 4 || address_size == 8) && hl_cursor_u8(&list) == 0 &&
            !list.failed)
            hl_id_map_intern(&lists, unit, start);
    }
    return lists;
}

static void add_listed_ranges(HlDwarf *dwarf, HlCursor section, HlUnit *unit)
{
    gsize start = section.at;
    guint8 offset_size;
    HlCursor list = hl_cursor_dwarf_record(&section, &offset_size);
    hl_cursor_skip(&list, 2U + offset_size);
    gsize size = hl_cursor_u8(&list);
    hl_cursor_skip(&list, 1);
    /* The pairs are aligned from the start of the list's length. */
    gsize header = section.at - list.size - start + list.at;
    hl_cursor_skip(&list, -header & (2 * size - 1));
    while (hl_cursor_left(&list) >= 2 * size && !list.failed) {
        guint64 address = hl_cursor_uint(&list, size);
        HlRange range = {address, address + hl_cursor_uint(&list, size)};
        if (hl_dwarf_is_live(dwarf, range))
            hl_push(dwarf->unit_ranges, HlCodeRange, range, unit, HL_NO_ID);
    }
}

static HlPackage *open_package(const HlDwarf *dwarf)
{
    const HlContext *context = dwarf->module->context;
    HlElfFile *file = hl_elf_find_package(dwarf->module->path, dwarf->file->path, context);
    if (!file)
        return NULL;
    g_autofree char *path = g_strdup(file->path);
    g_autoptr(GError) error = NULL;
    HlPackage *package = hl_package_open(file, &error);
    if (!package)
        hl_warn(context->sink, "debug-file", "cannot read the DWARF package %s: %s\nmake it again", path,
                error->message);
    return package;
}

static gboolean find_split_unit(HlDwarf *dwarf, const HlDwarfSections *sections, Dwarf_Die *skeleton,
                                Dwarf_Die *split)
{
    if (dwarf->package && hl_package_find(dwarf->package, skeleton, sections, split))
        return TRUE;
    *split = (Dwarf_Die){0};
    if (may_open_split_file(skeleton))
        dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, split, NULL, NULL, NULL);
    return split->addr != NULL;
}

static HlUnit *unit_of_skeleton(HlDwarf *dwarf, const HlDwarfSections *sections, Dwarf_Die *die)
{
    if (!dwarf->summary.is_split)
        dwarf->package = open_package(dwarf);
    dwarf->summary.is_split = TRUE;
    Dwarf_Die split;
    gboolean is_found = find_split_unit(dwarf, sections, die, &split);
    if (!is_found)
        hl_warn(dwarf->module->context->sink, "debug-info",
                "the split debug info (.dwo files) of %s is missing, so its inlined functions cannot be "
                "shown\n%s",
                dwarf->module->path,
                dwarf->package
                    ? "its .dwp package is damaged, incomplete or of another build; make it again"
                    : "keep the .dwo files where the compiler wrote them, or put their .dwp package "
                      "beside it or in a --debug-dir");
    HlUnit *unit = hl_dwarf_unit(dwarf, is_found ? split.cu : die->cu);
    unit->skeleton = *die;
    unit->is_missing = !is_found;
    return unit;
}

void hl_dwarf_index_units(HlDwarf *dwarf)
{
    HlDwarfSections sections = hl_dwarf_sections(dwarf->handle);
    g_auto(HlIdMap) lists = find_lists(sections.aranges);
    gsize listed_ranges = MIN(sections.aranges.size / (2 * sizeof(guint64)), MOST_EXPECTED_RANGES);
    dwarf->unit_ranges = hl_array_new_to_fill(sizeof(HlCodeRange), (guint)listed_ranges);
    uint8_t type;
    Dwarf_Die die;
    for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf->handle, cu, &cu, NULL, &type, &die, NULL) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        HlUnit *unit =
            type == DW_UT_skeleton ? unit_of_skeleton(dwarf, &sections, &die) : hl_dwarf_unit(dwarf, cu);
        guint64 offset = dwarf_dieoffset(&die) - dwarf_cuoffset(&die);
        guint32 list = hl_id_map_get(&lists, offset);
        guint before = dwarf->unit_ranges->len;
        if (list != HL_NO_ID)
            add_listed_ranges(dwarf, hl_cursor_at(sections.aranges, list), unit);
        if (dwarf->unit_ranges->len == before && hl_unit_may_have_code(&sections, offset))
            hl_dwarf_add_ranges(dwarf, &die, unit, HL_NO_ID, dwarf->unit_ranges);
        if (dwarf->unit_ranges->len > before)
            g_ptr_array_add(dwarf->code_units, unit);
        else
            note_unit_source(dwarf, unit);
    }
    /* These come last: after link-time optimisation they are many, and only the others name a source file. */
    for (guint i = 0; i < dwarf->code_units->len; i++)
        note_unit_source(dwarf, dwarf->code_units->pdata[i]);
    hl_array_sort(dwarf->unit_ranges, NULL);
}
