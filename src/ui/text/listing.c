/* One column of source and instructions, with shares and loop arrows to its left. */
#include "ui/text/listing.h"

#include "base/files.h"
#include "base/units.h"
#include "listing/notes.h"
#include "module/name_parts.h"
#include "ui/text/parts.h"

#include <elf.h>

#define MNEMONIC_WIDTH 8 /* BPF is written as formulas, and has none */
#define COMMENT_OFFSET 40
#define INSTRUCTION_INDENT 4
#define MAX_SOURCE_WIDTH 200
#define LEAST_NOTE_WIDTH 12
#define NARROW_PAGE 60

typedef struct {
    HlPage *page;
    const HlListing *listing;
    const HlListingStyle *style;
    guint lane_count;
    guint number_width;
    guint address_width;
    guint bytes_width;
    guint runs_width; /* 0 for no such column */
    gboolean has_callees;
} Drawing;

/* A browser scrolls sideways, so its lines are not cut. */
static guint room_for_code(const HlPage *page)
{
    return page->marks ? G_MAXINT : hl_room(page, 1);
}

static gboolean is_narrow(const HlPage *page)
{
    return page->width < NARROW_PAGE;
}

/* On a narrow page, lines and instructions have their shares in one column. */
static gboolean has_line_shares_apart(const Drawing *drawing)
{
    return drawing->style->show == HL_SHOW_MIXED && !is_narrow(drawing->page);
}

/* What a line can do without. */
static void put_note(HlPage *page, HlStyle style, const char *text)
{
    if (room_for_code(page) >= MIN(hl_text_width(text), LEAST_NOTE_WIDTH) + 1)
        hl_put_head(page, style, text, room_for_code(page));
}

static void put_arrows(const Drawing *drawing, const HlRow *row)
{
    g_autoptr(GString) arrows = g_string_new(NULL);
    HlLane turn = HL_LANE_EMPTY;
    for (guint lane = drawing->lane_count; lane-- > 0;) {
        HlLane here = row->lanes[lane];
        g_string_append(arrows, here == HL_LANE_HEAD   ? "╭"
                                : here == HL_LANE_TAIL ? "╰"
                                : here == HL_LANE_BODY ? "│"
                                : turn                 ? "─"
                                                       : " ");
        turn = here == HL_LANE_HEAD || here == HL_LANE_TAIL ? here : turn;
    }
    if (drawing->lane_count)
        g_string_append(arrows, turn == HL_LANE_HEAD ? "▶" : turn ? "─" : " ");
    hl_put(drawing->page, HL_LABEL, arrows->str);
}

/* A line has run as often as its most frequent instruction. With NULL, this is about the whole listing. */
static double most_runs(const HlListing *listing, const HlListedLine *line)
{
    double most = 0;
    for (guint i = 0; i < listing->instructions->len; i++) {
        const HlInstruction *instruction = hl_at(listing->instructions, HlInstruction, i);
        if (!line || (instruction->line == line->line && g_strcmp0(instruction->file, line->file) == 0))
            most = MAX(most, instruction->cost.self);
    }
    return most;
}

static void put_runs(const Drawing *drawing, const HlRow *row)
{
    double runs = row->kind == HL_ROW_SOURCE        ? most_runs(drawing->listing, row->line)
                  : row->kind == HL_ROW_INSTRUCTION ? row->cost.self
                                                    : 0;
    hl_put_right(drawing->page, HL_PLAIN, runs > 0 ? hl_format_count(runs).text : "", drawing->runs_width);
    hl_put(drawing->page, HL_PLAIN, " ");
}

static void put_margin(const Drawing *drawing, const HlRow *row)
{
    HlPage *page = drawing->page;
    double total = drawing->style->total;
    gboolean is_source = row->kind == HL_ROW_SOURCE;
    gboolean is_code = row->kind == HL_ROW_INSTRUCTION || row->kind == HL_ROW_FOLD;
    if (drawing->runs_width)
        put_runs(drawing, row);
    if (drawing->listing->has_costs) {
        if (has_line_shares_apart(drawing))
            hl_put_share(page, is_source ? row->cost.self : 0, total);
        hl_put(page, HL_PLAIN, " ");
        hl_put_share(page, is_code || (is_source && !has_line_shares_apart(drawing)) ? row->cost.self : 0,
                     total);
        hl_put(page, HL_PLAIN, " ");
        if (drawing->has_callees) {
            hl_put_share(page, is_code ? row->cost.callees : 0, total);
            hl_put(page, HL_PLAIN, " ");
        }
    }
    if (drawing->number_width) {
        g_autofree char *number =
            is_source || row->repeats_line
                ? g_strdup_printf("%u", is_source ? row->line->line : row->instruction->line)
                : g_strdup("");
        hl_put_right(page, is_source ? HL_PLAIN : HL_DIM, number, drawing->number_width + 1);
        hl_put(page, HL_PLAIN, " ");
    }
    put_arrows(drawing, row);
    hl_put(page, HL_PLAIN, " ");
}

static void put_source(const Drawing *drawing, const HlRow *row)
{
    HlPage *page = drawing->page;
    const HlInstruction *instruction = row->instruction;
    const HlFunction *own = hl_copy_function(drawing->listing->copy);
    const char *text = row->line->text;
    g_autofree char *place = hl_place_text(instruction->file, instruction->line);
    if (text)
        hl_put_head(page, HL_SOURCE, text + strspn(text, " \t"), MIN(MAX_SOURCE_WIDTH, room_for_code(page)));
    else
        hl_put_place(page, place, room_for_code(page));
    gboolean is_foreign =
        !hl_function_equal(instruction->function, own) && !hl_function_encloses(own, instruction->function);
    gboolean names_file = text && g_strcmp0(instruction->file, own->file) != 0;
    if (!is_foreign && !names_file)
        return;
    g_autofree char *name = hl_name_shorten(instruction->function->name);
    g_autofree char *note = g_strdup_printf("  ‹%s%s%s%s›", is_foreign ? "inlined " : "",
                                            is_foreign ? name : "", is_foreign && names_file ? ", " : "",
                                            names_file ? hl_path_base(instruction->file) : "");
    put_note(page, HL_NAME, note);
}

static void put_operands(HlPage *page, const HlInstruction *instruction, const char *operands)
{
    const HlMeaning *meaning = &instruction->meaning;
    if (meaning->ref == HL_REF_CODE && !strchr(operands, ',')) {
        hl_put_name(page, g_str_has_prefix(operands, ".L") ? HL_LABEL : HL_NAME, operands,
                    room_for_code(page));
        return;
    }
    if (hl_text_width(operands) > room_for_code(page)) {
        hl_put_head(page, HL_PLAIN, operands, room_for_code(page));
        return;
    }
    for (const char *at = operands; *at;) {
        size_t length = MAX(1, strcspn(at, " ,[]()*$#"));
        g_autofree char *word = g_strndup(at, length);
        gboolean is_size = strcmp(word, "ptr") == 0 || g_str_has_prefix(at + length, " ptr");
        hl_put(page, is_size ? HL_DIM : g_ascii_isdigit(word[word[0] == '-']) ? HL_NUMBER : HL_PLAIN, word);
        at += length;
    }
}

static void put_instruction(const Drawing *drawing, const HlRow *row)
{
    HlPage *page = drawing->page;
    const HlInstruction *instruction = row->instruction;
    hl_pad_to(page, page->column + (is_narrow(page) ? 1 : INSTRUCTION_INDENT));
    if (drawing->style->with_addresses)
        hl_putf(page, HL_DIM, "%*" G_GINT64_MODIFIER "x  ", (int)drawing->address_width,
                instruction->address);
    guint start = page->column + drawing->bytes_width;
    for (guint i = 0; i < instruction->size && drawing->style->with_bytes; i++)
        hl_putf(page, HL_DIM, "%02x ", instruction->bytes[i]);
    hl_pad_to(page, start);
    g_autofree char *mnemonic = g_strndup(instruction->text, strcspn(instruction->text, " "));
    const char *operands = instruction->text + strlen(mnemonic);
    hl_put(page, HL_MNEMONIC, mnemonic);
    hl_pad_to(
        page,
        MAX(page->column + 1,
            start + (drawing->listing->arch->elf_machine == EM_BPF || is_narrow(page) ? 0 : MNEMONIC_WIDTH)));
    put_operands(page, instruction, operands + (*operands == ' '));
    g_autofree char *comment = instruction->table_targets
                                   ? g_strconcat("; to ", instruction->table_targets, NULL)
                               : instruction->comment ? g_strconcat("; ", instruction->comment, NULL)
                                                      : NULL;
    g_autofree char *library = row->names_library ? hl_name_shorten(instruction->library->name) : NULL;
    g_autofree char *origin = library ? g_strdup_printf("%s‹%s›", comment ? "  " : "",
                                                        hl_name_tail(library, instruction->library->language))
                                      : NULL;
    if (!comment && !origin)
        return;
    guint width = hl_text_width(comment ? comment : "") + hl_text_width(origin ? origin : "");
    guint column = MAX(page->column + 2, start + COMMENT_OFFSET);
    hl_pad_to(page, column - page->column + width <= room_for_code(page) ? column : page->column + 2);
    put_note(page, HL_GOOD, comment ? comment : "");
    put_note(page, HL_DIM, origin ? origin : "");
}

void hl_put_annotation(HlPage *page, const HlAnnotation *annotation)
{
    hl_putf(page, HL_HOT, "▲ %s: ", annotation->kind);
    put_note(page, HL_WARM, annotation->headline);
}

static void put_row(const Drawing *drawing, const HlRow *row)
{
    HlPage *page = drawing->page;
    put_margin(drawing, row);
    switch (row->kind) {
    case HL_ROW_SOURCE:
        put_source(drawing, row);
        break;
    case HL_ROW_INSTRUCTION:
        hl_page_mark(page, (HlMark){0, row->instruction, row->cost.self + row->cost.callees});
        put_instruction(drawing, row);
        break;
    case HL_ROW_LABEL:
        if (row->label)
            hl_putf(page, HL_LABEL, ".L%u:  ", row->label);
        if (row->cost.self != 0)
            hl_putf(page, HL_DIM, "(block: %s)", hl_format_share(row->cost.self, drawing->style->total).text);
        break;
    case HL_ROW_GAP:
        hl_putf(page, HL_DIM, is_narrow(page) ? " ⋮ %u other%s" : "    ⋮ %u instruction%s of other code",
                row->count, hl_plural(row->count));
        break;
    case HL_ROW_FOLD:
        hl_putf(page, HL_DIM, is_narrow(page) ? " ⋮ %u cold one%s" : "    ⋮ %u cold instruction%s",
                row->count, hl_plural(row->count));
        break;
    case HL_ROW_ANNOTATION:
        hl_pad_to(page, page->column + INSTRUCTION_INDENT);
        hl_put_annotation(page, row->annotation);
        break;
    case HL_ROW_COLD_PART:
        put_note(page, HL_DIM, "── cold part, which the compiler moved out of the way ──");
        break;
    }
    hl_end_line(page);
}

static guint digits_of(guint64 number, guint base)
{
    guint digits = 0;
    for (; number; number /= base)
        digits++;
    return digits;
}

static void put_notes(HlPage *page, HlNotes notes)
{
    if (notes.bounds_checks)
        hl_putf(page, HL_WARM, "%u bounds check%s", notes.bounds_checks, hl_plural(notes.bounds_checks));
    if (notes.panics)
        hl_putf(page, HL_WARM, "%s%u call%s to panic", page->column ? ", " : "", notes.panics,
                hl_plural(notes.panics));
    if (notes.loop_divisions)
        hl_putf(page, HL_WARM, "%s%u division%s in a loop", page->column ? ", " : "", notes.loop_divisions,
                hl_plural(notes.loop_divisions));
    if (notes.vector_bits)
        hl_putf(page, HL_GOOD, "%s%u-bit vectors", page->column ? ", " : "", notes.vector_bits);
    if (page->column)
        hl_end_line(page);
}

void hl_text_listing(HlPage *page, const HlListing *listing, const HlListingStyle *style)
{
    if (style->show == HL_SHOW_SOURCE) {
        hl_text_source(page, listing->lines, listing->annotations, listing->function->file, style->total,
                       style->folds_cold);
        return;
    }
    Drawing drawing = {page, listing, style, .has_callees = listing->has_callees};
    HlLayoutOptions options = {style->show == HL_SHOW_MIXED, style->with_addresses || style->with_bytes,
                               style->folds_cold};
    g_autoptr(GArray) rows = hl_listing_lay_out(listing, options, &drawing.lane_count);
    gboolean has_folds = FALSE;
    for (guint i = 0; i < rows->len; i++) {
        const HlRow *row = hl_at(rows, HlRow, i);
        drawing.number_width = MAX(drawing.number_width, row->line ? digits_of(row->line->line, 10) : 0);
        drawing.address_width = MAX(drawing.address_width, digits_of(row->instruction->address, 16));
        drawing.bytes_width =
            MAX(drawing.bytes_width, style->with_bytes ? 3U * row->instruction->size + 1 : 0);
        has_folds |= row->kind == HL_ROW_FOLD;
    }
    if (listing->has_costs && style->shows_runs) {
        drawing.runs_width =
            MAX(hl_text_width(hl_format_count(most_runs(listing, NULL)).text), hl_text_width("runs"));
        hl_putf(page, HL_DIM, "%*s ", (int)drawing.runs_width, "runs");
    }
    if (listing->has_costs) {
        hl_page_mark(page, (HlMark){.heading = HL_HEADING_COLUMNS});
        hl_putf(page, HL_DIM, "%s  %s%s", has_line_shares_apart(&drawing) ? "  line" : "",
                is_narrow(page) ? " self" : "instr", drawing.has_callees ? "  calls" : "");
        hl_end_line(page);
    }
    for (guint i = 0; i < rows->len; i++)
        put_row(&drawing, hl_at(rows, HlRow, i));
    hl_end_line(page);
    hl_putf(page, HL_DIM, "%s instruction%s, %s byte%s%s", hl_format_count(listing->count).text,
            hl_plural(listing->count), hl_format_count((double)listing->size).text, hl_plural(listing->size),
            has_folds ? "; --full unfolds the cold ones" : "");
    hl_end_line(page);
    put_notes(page, hl_listing_notes(listing));
    if (listing->annotations->len > 0)
        hl_put_lines(page, HL_DIM, "`hotloupe explain` says what to change for each ▲", 0);
}
