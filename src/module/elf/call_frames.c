/* .eh_frame and .debug_frame, and the rows for code that has neither. */
#include "module/elf/call_frames.h"

/* The dynamic linker's entry code has no table, and is shorter than this. */
#define ENTRY_CODE_SIZE 96

enum { EH_FRAME, DEBUG_FRAME, TABLE_COUNT };

/* One without .eh_frame_hdr, as in static programs, needs an index. A listing needs no rows, so the index is
 * made on first use, by whichever thread comes first. */
typedef struct {
    HlCfi cfi;
    gboolean needs_index;
    GArray *index; /* HlCfiEntry */
} Table;

struct HlCallFrames {
    const HlElfFile *file;
    Table tables[TABLE_COUNT];
    GBytes *debug_frame;
};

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

static const HlCfi *indexed(Table *table)
{
    if (table->needs_index && g_once_init_enter(&table->index))
        g_once_init_leave(&table->index, build_index(&table->cfi));
    return &table->cfi;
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
    HlCfi *table = &frames->tables[EH_FRAME].cfi;
    table->registers = registers;
    const HlElfSection *section = hl_elf_section(file, ".eh_frame");
    if (!use_header(table, file) && section) {
        table->frames = hl_elf_section_raw(file, section);
        table->frames_address = section->header.sh_addr;
        frames->tables[EH_FRAME].needs_index = TRUE;
    }
    section = hl_elf_section(file, ".debug_frame");
    frames->debug_frame = section ? hl_elf_section_contents(file, section, NULL) : NULL;
    if (frames->debug_frame) {
        table = &frames->tables[DEBUG_FRAME].cfi;
        *table = (HlCfi){.registers = registers, .is_debug_frame = true};
        table->frames = hl_elf_cursor(file, g_bytes_get_data(frames->debug_frame, NULL),
                                      g_bytes_get_size(frames->debug_frame));
        frames->tables[DEBUG_FRAME].needs_index = TRUE;
    }
    return frames;
}

void hl_call_frames_free(HlCallFrames *frames)
{
    for (guint i = 0; i < TABLE_COUNT; i++)
        g_clear_pointer(&frames->tables[i].index, g_array_unref);
    g_clear_pointer(&frames->debug_frame, g_bytes_unref);
    g_free(frames);
}

gboolean hl_call_frames_row(HlCallFrames *frames, guint64 address, HlUnwindRow *row)
{
    for (guint i = 0; i < TABLE_COUNT; i++)
        if (hl_cfi_find_row(indexed(&frames->tables[i]), address, row))
            return TRUE;
    const HlElfSection *section = hl_elf_section_at(frames->file, address);
    guint64 entry = frames->file->header.e_entry;
    if (section && g_str_has_prefix(section->name, ".plt"))
        *row = hl_unwind_row_at_entry(frames->tables[EH_FRAME].cfi.registers);
    else if (entry && address - entry < ENTRY_CODE_SIZE)
        *row = (HlUnwindRow){.ra.kind = HL_RULE_UNDEFINED};
    else
        return FALSE;
    return TRUE;
}

gboolean hl_call_frames_extent(HlCallFrames *frames, guint64 address, HlRange *extent)
{
    HlCfiEntry entry;
    if (!hl_cfi_find_entry(indexed(&frames->tables[EH_FRAME]), address, &entry))
        return FALSE;
    *extent = (HlRange){entry.start, entry.end};
    return TRUE;
}

guint64 hl_call_frames_exception_table(HlCallFrames *frames, guint64 address, guint64 *start)
{
    return hl_cfi_find_exception_table(indexed(&frames->tables[EH_FRAME]), address, start);
}
