/* Reads the header of a line table at once, and runs its program when rows are wanted. */
#include "module/elf/dwarf/lines.h"

#include <dwarf.h>

#define MD5_SIZE 16
#define FIRST_ROOM 256

typedef struct {
    const char *name;
    guint64 folder;
    const guint8 *checksum;
    const char *path; /* made on first use */
} Entry;

struct HlLineTable {
    HlLinePool *pool;
    const char *unit_folder;
    HlDwarfFormat format;
    guint8 instruction_size;
    gint8 line_base;
    guint8 line_range;
    guint8 opcode_base;
    HlCursor opcode_lengths;
    HlCursor program;
    GArray *folders; /* Entry */
    GArray *files;   /* Entry */
    GArray *rows;
    GArray *columns; /* rows that have a column in place of a line */
};

char *hl_source_path(const char *folder, const char *name)
{
    g_autofree char *joined =
        folder && name[0] != '/' ? g_build_filename(folder, name, NULL) : g_strdup(name);
    if (!strstr(joined, "./") && !strstr(joined, "//") && *joined &&
        !strchr("./", joined[strlen(joined) - 1]))
        return g_steal_pointer(&joined);
    g_autofree char *canonical = g_canonicalize_filename(joined, "/");
    return g_strdup(canonical + (joined[0] != '/'));
}

static const char *read_name(HlCursor *header, guint64 form, HlDwarfFormat format,
                             const HlDwarfSections *sections)
{
    if (form == DW_FORM_string)
        return hl_cursor_string(header);
    guint64 offset = hl_form_read(header, form, format);
    HlCursor text = hl_cursor_at(form == DW_FORM_line_strp ? sections->line_str : sections->str, offset);
    return hl_cursor_string(&text);
}

static void read_entries_v5(HlCursor *header, HlDwarfFormat format, const HlDwarfSections *sections,
                            GArray *entries)
{
    guint8 field_count = hl_cursor_u8(header);
    HlCursor layout = *header;
    for (guint i = 0; i < 2U * field_count; i++)
        hl_cursor_uleb(header);
    guint64 count = hl_cursor_uleb(header);
    for (guint64 i = 0; i < MIN(count, header->size) && !header->failed; i++) {
        Entry entry = {.name = ""};
        HlCursor fields = layout;
        for (guint j = 0; j < field_count; j++) {
            guint64 content = hl_cursor_uleb(&fields);
            guint64 form = hl_cursor_uleb(&fields);
            if (content == DW_LNCT_path)
                entry.name = read_name(header, form, format, sections);
            else if (content == DW_LNCT_directory_index)
                entry.folder = hl_form_read(header, form, format);
            else if (content == DW_LNCT_MD5 && form == DW_FORM_data16)
                entry.checksum = hl_cursor_take(header, MD5_SIZE);
            else
                hl_form_read(header, form, format);
        }
        g_array_append_val(entries, entry);
    }
}

/* Before version 5 both lists count from 1. */
static void read_entries_v4(HlCursor *header, gboolean are_files, GArray *entries)
{
    hl_push(entries, Entry, .name = "");
    for (const char *name; *(name = hl_cursor_string(header));) {
        hl_push(entries, Entry, .name = name, .folder = are_files ? hl_cursor_uleb(header) : 0);
        for (guint i = 0; are_files && i < 2; i++)
            hl_cursor_uleb(header);
    }
}

HlLineTable *hl_line_table_new(const HlDwarfSections *sections, guint64 offset, const char *folder,
                               HlLinePool *pool)
{
    HlLineTable *table = g_new(HlLineTable, 1);
    *table = (HlLineTable){pool, folder, .folders = hl_array_new(Entry), .files = hl_array_new(Entry)};
    HlCursor section = hl_cursor_at(sections->line, offset);
    table->program = hl_cursor_dwarf_record(&section, &table->format.offset_size);
    table->format.version = hl_cursor_u16(&table->program);
    if (table->format.version >= 5)
        table->format.address_size = (guint8)hl_cursor_u16(&table->program);
    HlCursor header =
        hl_cursor_slice(&table->program, hl_cursor_uint(&table->program, table->format.offset_size));
    table->instruction_size = hl_cursor_u8(&header);
    hl_cursor_skip(&header, table->format.version >= 4 ? 2 : 1);
    table->line_base = (gint8)hl_cursor_u8(&header);
    table->line_range = hl_cursor_u8(&header);
    table->opcode_base = hl_cursor_u8(&header);
    table->opcode_lengths = hl_cursor_slice(&header, table->opcode_base - 1U);
    if (table->format.version >= 5) {
        read_entries_v5(&header, table->format, sections, table->folders);
        read_entries_v5(&header, table->format, sections, table->files);
    } else {
        read_entries_v4(&header, FALSE, table->folders);
        read_entries_v4(&header, TRUE, table->files);
    }
    if (header.failed || table->line_range == 0)
        hl_cursor_fail(&table->program);
    return table;
}

void hl_line_table_free(HlLineTable *table)
{
    g_array_unref(table->folders);
    g_array_unref(table->files);
    g_clear_pointer(&table->rows, g_array_unref);
    g_clear_pointer(&table->columns, g_array_unref);
    g_free(table);
}

const char *hl_line_table_file(HlLineTable *table, guint64 number)
{
    Entry *file = number < table->files->len ? hl_at(table->files, Entry, number) : NULL;
    if (!file || !*file->name)
        return NULL;
    if (!file->path) {
        const char *folder =
            file->folder < table->folders->len ? hl_at(table->folders, Entry, file->folder)->name : "";
        /* In version 5, folder 0 is the unit's own. */
        gboolean is_complete = folder[0] == '/' || !table->unit_folder || (file->folder == 0 && *folder);
        g_autofree char *full_folder = g_build_filename(is_complete ? "" : table->unit_folder, folder, NULL);
        g_autofree char *path = hl_source_path(full_folder, file->name);
        file->path = g_string_chunk_insert_const(table->pool->strings, path);
        if (file->checksum)
            g_hash_table_insert(table->pool->checksums, (gpointer)file->path, (gpointer)file->checksum);
    }
    return file->path;
}

/* Rows as the program makes them: one sequence after another. */
typedef struct {
    HlLineRow *rows;
    gsize count;
    gsize room;
    gsize start; /* of the current sequence */
    gboolean is_of_columns;
    guint32 column; /* the state machine's register */
} Draft;

typedef struct {
    guint64 address;
    gsize start;
    gsize count;
} Sequence;

/* Of several rows at one address the last holds. */
static inline void add_row(Draft *draft, HlLineRow row)
{
    if (draft->is_of_columns)
        row.line = draft->column;
    if (draft->count > draft->start) {
        HlLineRow last = draft->rows[draft->count - 1];
        if (last.address == row.address)
            draft->count--;
        else if (last.file == row.file && last.line == row.line)
            return;
    }
    if (draft->count == draft->room)
        draft->rows = g_renew(HlLineRow, draft->rows, draft->room *= 2);
    draft->rows[draft->count++] = row;
}

static void end_sequence(const HlLineTable *table, Draft *draft, guint64 end, GArray *sequences)
{
    add_row(draft, (HlLineRow){end, HL_NO_ID});
    guint64 address = draft->rows[draft->start].address;
    if (hl_range_has(table->pool->code, address))
        hl_push(sequences, Sequence, address, draft->start, draft->count - draft->start);
    else
        draft->count = draft->start;
    draft->start = draft->count;
    draft->column = 0;
}

/* Runs a standard opcode other than DW_LNS_copy and DW_LNS_set_column. */
static inline void run_standard(const HlLineTable *table, HlCursor *program, guint8 opcode, HlLineRow *row)
{
    switch (opcode) {
    case DW_LNS_negate_stmt:
        break;
    case DW_LNS_advance_pc:
        row->address += hl_cursor_uleb(program) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (guint32)hl_cursor_sleb(program);
        break;
    case DW_LNS_set_file:
        row->file = (guint32)hl_cursor_uleb(program);
        break;
    case DW_LNS_const_add_pc:
        row->address += (guint64)((255 - table->opcode_base) / table->line_range) * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += hl_cursor_u16(program);
        break;
    default: {
        HlCursor length = hl_cursor_at(table->opcode_lengths, opcode - 1U);
        for (guint operands = hl_cursor_u8(&length); operands > 0; operands--)
            hl_cursor_uleb(program);
    }
    }
}

/* One sequence may start where another ends: the end goes first. */
static int compare_rows(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE(((const HlLineRow *)a)->file != HL_NO_ID, ((const HlLineRow *)b)->file != HL_NO_ID);
}

static void run_program(const HlLineTable *table, Draft *draft, GArray *sequences)
{
    const HlLineRow initial = {.file = 1, .line = 1};
    HlLineRow row = initial;
    for (HlCursor program = table->program; hl_cursor_left(&program) > 0;) {
        guint8 opcode = hl_cursor_u8(&program);
        if (opcode >= table->opcode_base) {
            guint special = opcode - table->opcode_base;
            row.address += (guint64)(special / table->line_range) * table->instruction_size;
            row.line += (guint32)(table->line_base + (int)(special % table->line_range));
            add_row(draft, row);
        } else if (opcode == DW_LNS_copy) {
            add_row(draft, row);
        } else if (opcode == DW_LNS_set_column) {
            draft->column = (guint32)hl_cursor_uleb(&program);
        } else if (opcode != 0) {
            run_standard(table, &program, opcode, &row);
        } else {
            HlCursor extended = hl_cursor_slice(&program, hl_cursor_uleb(&program));
            opcode = hl_cursor_u8(&extended);
            if (opcode == DW_LNE_set_address) {
                row.address = hl_cursor_uint(&extended, hl_cursor_left(&extended));
            } else if (opcode == DW_LNE_end_sequence) {
                end_sequence(table, draft, row.address, sequences);
                row = initial;
            }
        }
    }
}

static guint64 sequence_end(const Draft *draft, const Sequence *sequence)
{
    return draft->rows[sequence->start + sequence->count - 1].address;
}

/* A linker that folds identical functions leaves the rows of all of them at one address. Those of the first
 * count, as that is the function whose DIE lld keeps. */
static gboolean is_folded_into(const Draft *draft, const Sequence *sequence, const Sequence *before)
{
    return sequence->address == before->address &&
           sequence_end(draft, sequence) == sequence_end(draft, before);
}

static GArray *read_rows(const HlLineTable *table, gboolean is_of_columns)
{
    Draft draft = {g_new0(HlLineRow, FIRST_ROOM), .room = FIRST_ROOM, .is_of_columns = is_of_columns};
    g_autoptr(GArray) sequences = hl_array_new(Sequence);
    run_program(table, &draft, sequences);
    hl_array_sort(sequences, NULL);
    GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(HlLineRow), (guint)draft.start);
    for (guint i = 0; i < sequences->len; i++) {
        const Sequence *sequence = hl_at(sequences, Sequence, i);
        if (i == 0 || !is_folded_into(&draft, sequence, sequence - 1))
            g_array_append_vals(rows, draft.rows + sequence->start, (guint)sequence->count);
    }
    g_free(draft.rows);
    hl_array_sort(rows, compare_rows);
    return rows;
}

GArray *hl_line_table_rows(HlLineTable *table)
{
    if (!table->rows)
        table->rows = read_rows(table, FALSE);
    return table->rows;
}

guint32 hl_line_table_column(HlLineTable *table, guint64 address)
{
    if (!table->columns)
        table->columns = read_rows(table, TRUE);
    const HlLineRow *row = hl_array_floor(table->columns, address);
    return row && row->file != HL_NO_ID ? row->line : 0;
}
