/* Reads a package's index, and opens its units with libdw. */
#include "module/elf/dwarf/package.h"

#include "base/error.h"
#include "base/ids.h"

#include <dwarf.h>

#define GNU_VERSION 2
#define MAX_COLUMNS 16

typedef enum { INFO, ABBREV, STR_OFFSETS, STR, RNGLISTS, PART_COUNT } Part;

/* `id` names the section's column in the index. All units share the strings, which have none. */
static const struct {
    const char *name;
    guint32 id;
} parts[PART_COUNT] = {
    [INFO] = {".debug_info.dwo", 1},
    [ABBREV] = {".debug_abbrev.dwo", 3},
    [STR_OFFSETS] = {".debug_str_offsets.dwo", 6},
    [STR] = {".debug_str.dwo", 0},
    [RNGLISTS] = {".debug_rnglists.dwo", 8},
};

/* An ELF file with a section for each part, and a last one for their names. */
typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[1 + PART_COUNT + 1];
    char names[128];
} Image;

typedef struct {
    HlPackagedUnit unit;
    Image image;
    Elf *elf;
    Dwarf *handle;
} OpenUnit;

struct HlPackage {
    HlElfFile *file;
    GPtrArray *buffers; /* GBytes */
    HlCursor sections[PART_COUNT];
    guint32 columns[PART_COUNT]; /* HL_NO_ID for a part that has none */
    guint32 column_count;
    HlIdMap rows;     /* counted from 0, by a unit's id */
    HlCursor offsets; /* these two tables have a row for each unit */
    HlCursor sizes;
    GHashTable *units; /* OpenUnit, by its libdw handle */
};

static void close_unit(gpointer data)
{
    OpenUnit *unit = data;
    dwarf_end(unit->handle);
    elf_end(unit->elf);
    g_free(unit);
}

void hl_package_free(HlPackage *package)
{
    g_hash_table_unref(package->units);
    hl_id_map_clear(&package->rows);
    g_ptr_array_unref(package->buffers);
    hl_elf_file_free(package->file);
    g_free(package);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlPackage, hl_package_free)

/* An absent section is empty. */
static gboolean load_section(HlPackage *package, const char *name, HlCursor *cursor, GError **error)
{
    const HlElfSection *section = hl_elf_section(package->file, name);
    GBytes *contents = section ? hl_elf_section_contents(package->file, section, error) : NULL;
    if (!contents)
        return section == NULL;
    g_ptr_array_add(package->buffers, contents);
    *cursor = hl_elf_cursor(package->file, g_bytes_get_data(contents, NULL), g_bytes_get_size(contents));
    return TRUE;
}

static void read_columns(HlPackage *package, HlCursor ids, gboolean is_gnu)
{
    for (Part part = 0; part < PART_COUNT; part++)
        package->columns[part] = HL_NO_ID;
    for (guint32 column = 0; column < package->column_count; column++) {
        guint32 id = hl_cursor_u32(&ids);
        /* The GNU form has no range lists, and gives their id to macros. */
        for (Part part = 0; part < PART_COUNT; part++)
            if (id != 0 && parts[part].id == id && !(is_gnu && part == RNGLISTS))
                package->columns[part] = column;
    }
}

static gboolean read_index(HlPackage *package, HlCursor index, GError **error)
{
    /* The version takes four bytes in the GNU form, and two and padding in DWARF 5. */
    HlCursor start = index;
    gboolean is_gnu = hl_cursor_u32(&index) == GNU_VERSION;
    if (!is_gnu && hl_cursor_u16(&start) != 5)
        return hl_fail(error, HL_ERROR_FAILED, "it has no index of units in a version that is known");
    package->column_count = hl_cursor_u32(&index);
    guint64 row_count = hl_cursor_u32(&index);
    guint64 slot_count = hl_cursor_u32(&index);
    guint64 row_size = MIN(package->column_count, MAX_COLUMNS) * sizeof(guint32);
    HlCursor ids = hl_cursor_slice(&index, slot_count * sizeof(guint64));
    HlCursor rows = hl_cursor_slice(&index, slot_count * sizeof(guint32));
    HlCursor columns = hl_cursor_slice(&index, row_size);
    package->offsets = hl_cursor_slice(&index, row_count * row_size);
    package->sizes = hl_cursor_slice(&index, row_count * row_size);
    if (index.failed || package->column_count > MAX_COLUMNS)
        return hl_fail(error, HL_ERROR_FAILED, "its index of units is damaged");
    read_columns(package, columns, is_gnu);
    while (hl_cursor_left(&ids) > 0) {
        guint64 id = hl_cursor_u64(&ids);
        guint32 row = hl_cursor_u32(&rows);
        if (row != 0)
            hl_id_map_intern(&package->rows, id, row - 1);
    }
    return TRUE;
}

HlPackage *hl_package_open(HlElfFile *file, GError **error)
{
    g_autoptr(HlPackage) package = g_new(HlPackage, 1);
    *package = (HlPackage){file, g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                           .units = g_hash_table_new_full(NULL, NULL, NULL, close_unit)};
    for (Part part = 0; part < PART_COUNT; part++)
        if (!load_section(package, parts[part].name, &package->sections[part], error))
            return NULL;
    HlCursor index = {0};
    if (!load_section(package, ".debug_cu_index", &index, error) || !read_index(package, index, error))
        return NULL;
    return g_steal_pointer(&package);
}

static HlCursor slice_of(const HlPackage *package, guint32 row, Part part)
{
    if (part == STR)
        return package->sections[part];
    if (package->columns[part] == HL_NO_ID)
        return (HlCursor){0};
    guint64 cell = ((guint64)row * package->column_count + package->columns[part]) * sizeof(guint32);
    HlCursor offset = hl_cursor_at(package->offsets, cell);
    HlCursor size = hl_cursor_at(package->sizes, cell);
    HlCursor rest = hl_cursor_at(package->sections[part], hl_cursor_u32(&offset));
    return hl_cursor_slice(&rest, hl_cursor_u32(&size));
}

/* Each part's section holds one byte at first, as libelf describes no data for an empty one. */
static void fill_image(Image *image, const HlElfFile *file)
{
    guint16 last = G_N_ELEMENTS(image->sections) - 1;
    image->header = (Elf64_Ehdr){.e_type = ET_REL,
                                 .e_machine = file->header.e_machine,
                                 .e_version = EV_CURRENT,
                                 .e_shoff = offsetof(Image, sections),
                                 .e_ehsize = sizeof(Elf64_Ehdr),
                                 .e_shentsize = sizeof(Elf64_Shdr),
                                 .e_shnum = last + 1,
                                 .e_shstrndx = last};
    memcpy(image->header.e_ident, file->header.e_ident, EI_NIDENT);
    image->header.e_ident[EI_CLASS] = ELFCLASS64;
    guint32 name = 1;
    for (Part part = 0; part < PART_COUNT; part++) {
        image->sections[1 + part] = (Elf64_Shdr){.sh_name = name, .sh_type = SHT_PROGBITS, .sh_size = 1};
        name += (guint32)g_strlcpy(image->names + name, parts[part].name, sizeof image->names - name) + 1;
    }
    image->sections[last] =
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = offsetof(Image, names), .sh_size = name};

    /* libdw takes the byte order of the debug info from the image. */
    Elf_Data header = {&image->header, ELF_T_EHDR, EV_CURRENT, sizeof image->header};
    Elf_Data sections = {image->sections, ELF_T_SHDR, EV_CURRENT, sizeof image->sections};
    elf64_xlatetof(&header, &header, file->header.e_ident[EI_DATA]);
    elf64_xlatetof(&sections, &sections, file->header.e_ident[EI_DATA]);
}

static gboolean open_slices(const HlPackage *package, guint32 row, OpenUnit *unit)
{
    fill_image(&unit->image, package->file);
    unit->elf = elf_memory((char *)&unit->image, sizeof unit->image);
    for (Part part = 0; part < PART_COUNT; part++) {
        HlCursor slice = slice_of(package, row, part);
        Elf_Data *data = elf_getdata(elf_getscn(unit->elf, 1 + part), NULL);
        if (!data || slice.failed)
            return FALSE;
        data->d_buf = (void *)slice.bytes;
        data->d_size = slice.size;
    }
    unit->handle = dwarf_begin_elf(unit->elf, DWARF_C_READ, NULL);
    return unit->handle != NULL;
}

/* The part of `section` from the offset that an attribute of the skeleton gives, or else all of it. */
static HlCursor from_base(HlCursor section, Dwarf_Die *skeleton, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word base;
    if (dwarf_formudata(dwarf_attr(skeleton, attribute, &found), &base) == 0)
        hl_cursor_seek(&section, base);
    return hl_cursor_slice(&section, hl_cursor_left(&section));
}

gboolean hl_package_find(HlPackage *package, Dwarf_Die *skeleton, const HlDwarfSections *program,
                         Dwarf_Die *split)
{
    guint64 id = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    guint32 row = hl_id_map_get(&package->rows, id);
    if (row == HL_NO_ID)
        return FALSE;
    OpenUnit *opened = g_new0(OpenUnit, 1);
    HlPackagedUnit *unit = &opened->unit;
    Dwarf_CU *cu;
    guint8 type;
    if (!open_slices(package, row, opened) ||
        dwarf_get_units(opened->handle, NULL, &cu, &unit->format.version, &type, NULL, NULL) != 0 ||
        dwarf_cu_info(cu, NULL, NULL, split, NULL, NULL, &unit->format.address_size,
                      &unit->format.offset_size) != 0) {
        close_unit(opened);
        return FALSE;
    }
    gboolean is_gnu = unit->format.version < 5;
    unit->info = slice_of(package, row, INFO);
    unit->addresses = from_base(program->addr, skeleton, is_gnu ? DW_AT_GNU_addr_base : DW_AT_addr_base);
    unit->range_lists = is_gnu ? from_base(program->ranges, skeleton, DW_AT_GNU_ranges_base)
                               : slice_of(package, row, RNGLISTS);
    if (dwarf_lowpc(skeleton, &unit->base) != 0)
        unit->base = 0;
    g_hash_table_insert(package->units, opened->handle, opened);
    return TRUE;
}

const HlPackagedUnit *hl_package_unit_of(const HlPackage *package, const Dwarf_Die *die)
{
    const OpenUnit *opened = g_hash_table_lookup(package->units, dwarf_cu_getdwarf(die->cu));
    return opened ? &opened->unit : NULL;
}
