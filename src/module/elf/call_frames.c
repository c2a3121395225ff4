/* .eh_frame and .debug_frame, and the rows for code that has neither. */
#include "module/elf/call_frames.h"

/* The dynamic linker's entry code has no table, and is shorter than this. */
#define ENTRY_CODE_SIZE 96

enum { EH_FRAME, DEBUG_FRAME, TABLE_COUNT };

struct HlCallFrames {
    const HlElfFile *file;
    HlCfi tables[TABLE_COUNT];
    GArray *indexes[TABLE_COUNT];
    GBytes *debug_frame;
};

/* For tables without .eh_frame_hdr, as in static programs. */
static GArray *build_index(HlCfi *table)
{
    GArray *index = hl_array_new(HlCfiEntry);
    HlCfiEntry entry;
    for (uint64_t offset = 0; hl_cfi_next_entry(table, &offset, &entry);)
        g_array_append_val(index, entry);
    hl_array_sort(index, NULL);
    table->index = (const HlCfiEntry *)(gpointer)index->data;
    table->index_length = index->len;
    return index;
}

static gboolean use_header(HlCfi *table, const HlElfFile *file)
{
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = hl_at(file->segments, GElf_Phdr, i);
        HlCursor header =
            segment->p_type == PT_GNU_EH_FRAME ? hl_elf_read(file, segment->p_vaddr) : (HlCursor){0};
        if (hl_cfi_read_header(header, segment->p_vaddr, &table->frames_address)) {
            table->header = header;
            table->header_address = segment->p_vaddr;
            table->frames = hl_elf_read(file, table->frames_address);
            return TRUE;
        }
    }
    return FALSE;
}

HlCallFrames *hl_call_frames_new(const HlElfFile *file, const HlFrameRegisters *registers)
{
    HlCallFrames *frames = g_new0(HlCallFrames, 1);
    frames->file = file;
    HlCfi *table = &frames->tables[EH_FRAME];
    table->registers = registers;
    const HlElfSection *section = hl_elf_section(file, ".eh_frame");
    if (!use_header(table, file) && section) {
        table->frames = hl_elf_section_raw(file, section);
        table->frames_address = section->header.sh_addr;
        frames->indexes[EH_FRAME] = build_index(table);
    }
    section = hl_elf_section(file, ".debug_frame");
    frames->debug_frame = section ? hl_elf_section_contents(file, section, NULL) : NULL;
    if (frames->debug_frame) {
        table = &frames->tables[DEBUG_FRAME];
        *table = (HlCfi){.registers = registers, .is_debug_frame = true};
        table->frames = hl_elf_cursor(file, g_bytes_get_data(frames->debug_frame, NULL),
                                      g_bytes_get_size(frames->debug_frame));
        frames->indexes[DEBUG_FRAME] = build_index(table);
    }
    return frames;
}

void hl_call_frames_free(HlCallFrames *frames)
{
    for (guint i = 0; i < TABLE_COUNT; i++)
        g_clear_pointer(&frames->indexes[i], g_array_unref);
    g_clear_pointer(&frames->debug_frame, g_bytes_unref);
    g_free(frames);
}

gboolean hl_call_frames_row(const HlCallFrames *frames, guint64 address, HlUnwindRow *row)
{
    for (guint i = 0; i < TABLE_COUNT; i++)
        if (hl_cfi_find_row(&frames->tables[i], address, row))
            return TRUE;
    const HlElfSection *section = hl_elf_section_at(frames->file, address);
    guint64 entry = frames->file->header.e_entry;
    if (section && g_str_has_prefix(section->name, ".plt"))
        *row = hl_unwind_row_at_entry(frames->tables[EH_FRAME].registers);
    else if (entry && address - entry < ENTRY_CODE_SIZE)
        *row = (HlUnwindRow){.ra.kind = HL_RULE_UNDEFINED};
    else
        return FALSE;
    return TRUE;
}

gboolean hl_call_frames_extent(const HlCallFrames *frames, guint64 address, HlRange *extent)
{
    HlCfiEntry entry;
    if (!hl_cfi_find_entry(&frames->tables[EH_FRAME], address, &entry))
        return FALSE;
    *extent = (HlRange){entry.start, entry.end};
    return TRUE;
}

guint64 hl_call_frames_exception_table(const HlCallFrames *frames, guint64 address, guint64 *start)
{
    return hl_cfi_find_exception_table(&frames->tables[EH_FRAME], address, start);
}
