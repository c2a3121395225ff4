/* Decides what is shown, folded and repeated. */
#include "listing/layout.h"

/* Shorter functions are shown whole. */
#define SHORT_FUNCTION 60
#define SHORT_LOOP 40
#define SHORTEST_FOLD 6
#define CONTEXT_BEFORE 3
#define CONTEXT_AFTER 1
#define WARM_SHARE 0.005

typedef struct {
    const HlListing *listing;
    HlLayoutOptions options;
    GArray *rows;
    guint *shown_in; /* for each line, the part in which it was last shown */
    guint part;
    const HlListedLine *line;
    const HlFunction *function;
    const HlFunction *library;
} Layout;

static const HlInstruction *instruction_at(const HlListing *listing, guint index)
{
    return hl_at(listing->instructions, HlInstruction, index);
}

static HlCost cost_between(const HlListing *listing, guint first, guint end)
{
    HlCost sum = {0};
    for (guint i = first; i < end; i++) {
        sum.self += instruction_at(listing, i)->cost.self;
        sum.callees += instruction_at(listing, i)->cost.callees;
    }
    return sum;
}

/* Warm instructions are shown with those just before, which samples are often late for, and with their loop.
 */
static guint8 *choose_shown(const HlListing *listing, gboolean folds)
{
    guint count = listing->instructions->len;
    guint8 *shown = g_malloc0(count + 1);
    if (!folds || !listing->has_costs || count <= SHORT_FUNCTION)
        return memset(shown, TRUE, count);
    for (guint i = 0; i < count; i++) {
        HlCost cost = instruction_at(listing, i)->cost;
        if (cost.self > WARM_SHARE * listing->cost.self ||
            cost.callees > WARM_SHARE * (listing->cost.self + listing->cost.callees))
            for (guint j = i - MIN(i, CONTEXT_BEFORE); j < count && j <= i + CONTEXT_AFTER; j++)
                shown[j] = TRUE;
    }
    for (guint i = 0; i < count; i++)
        for (guint j = 0; j < listing->annotations->len; j++)
            shown[i] |=
                hl_at(listing->annotations, HlAnnotation, j)->address == instruction_at(listing, i)->address;
    for (guint i = 0; i < listing->loops->len; i++) {
        const HlLoop *loop = hl_at(listing->loops, HlLoop, i);
        if (loop->last - loop->first < SHORT_LOOP &&
            cost_between(listing, loop->first, loop->last + 1).self > 10 * WARM_SHARE * listing->cost.self)
            memset(shown + loop->first, TRUE, loop->last - loop->first + 1);
    }
    for (guint start = 0, end = 0; start < count; start = end + 1) {
        for (end = start; end < count && !shown[end];)
            end++;
        if (end - start < SHORTEST_FOLD)
            memset(shown + start, TRUE, end - start);
    }
    return shown;
}

static void add_block_start(Layout *layout, guint index)
{
    const HlListing *listing = layout->listing;
    const HlInstruction *instruction = instruction_at(listing, index);
    if (instruction->gap_label)
        hl_push(layout->rows, HlRow, HL_ROW_LABEL, instruction, .label = instruction->gap_label);
    if (instruction->gap)
        hl_push(layout->rows, HlRow, HL_ROW_GAP, instruction, .count = instruction->gap);
    if (instruction->starts_part)
        hl_push(layout->rows, HlRow, HL_ROW_COLD_PART, instruction);
    if (!instruction->starts_block)
        return;
    guint end = index + 1;
    while (end < listing->instructions->len && !instruction_at(listing, end)->starts_block)
        end++;
    HlCost cost = cost_between(listing, index, end);
    if (instruction->label || (cost.self > 2 * WARM_SHARE * listing->cost.self &&
                               cost.self < listing->cost.self && end - index > 2))
        hl_push(layout->rows, HlRow, HL_ROW_LABEL, instruction, .label = instruction->label, .cost = cost);
}

/* Compilers put a function's first and last instructions on its braces, which say nothing. The line before is
 * then the signature or the `return`. */
static const HlListedLine *line_before_brace(const HlListing *listing, const HlListedLine *line)
{
    const char *text = line->text ? line->text + strspn(line->text, " \t") : "";
    if (line == hl_at(listing->lines, HlListedLine, 0) || line[-1].line + 1 != line->line || !line[-1].text ||
        line[-1].instructions > 0)
        return NULL;
    return strcmp(text, "{") == 0 || (strcmp(text, "}") == 0 && strstr(line[-1].text, "return")) ? line - 1
                                                                                                 : NULL;
}

static void add_instruction(Layout *layout, const HlInstruction *instruction)
{
    const HlListing *listing = layout->listing;
    HlRow row = {HL_ROW_INSTRUCTION, instruction, .cost = instruction->cost};
    const HlListedLine *line =
        layout->options.with_source ? hl_listing_line(listing, instruction->file, instruction->line) : NULL;
    if (line && line != layout->line) {
        guint *shown_in = &layout->shown_in[line - hl_at(listing->lines, HlListedLine, 0)];
        row.repeats_line = *shown_in == layout->part;
        const HlListedLine *before = *shown_in ? NULL : line_before_brace(listing, line);
        if (before)
            hl_push(layout->rows, HlRow, HL_ROW_SOURCE, instruction, before);
        if (!row.repeats_line) {
            hl_push(layout->rows, HlRow, HL_ROW_SOURCE, instruction, line, .cost = line->cost,
                    .names_function = !hl_function_equal(instruction->function, layout->function));
            layout->function = instruction->function;
        }
        *shown_in = layout->part;
        layout->line = line;
        layout->library = NULL;
    }
    row.names_library = layout->options.with_source && instruction->library &&
                        !(layout->library && hl_function_equal(layout->library, instruction->library));
    layout->library = instruction->library;
    g_array_append_val(layout->rows, row);
}

static void add_annotations(Layout *layout, const HlInstruction *instruction)
{
    GArray *annotations = layout->listing->annotations;
    for (guint i = 0; i < annotations->len; i++)
        if (hl_at(annotations, HlAnnotation, i)->address == instruction->address)
            hl_push(layout->rows, HlRow, HL_ROW_ANNOTATION, instruction,
                    .annotation = hl_at(annotations, HlAnnotation, i));
}

/* A line is worth showing again inside a loop, and after something was left out. */
static void start_part(Layout *layout)
{
    layout->part++;
    layout->line = NULL;
}

static guint draw_arrows(const HlListing *listing, GArray *rows, const guint *first_row,
                         const guint *last_row)
{
    guint lane_count = 0;
    for (guint i = 0; i < listing->loops->len; i++) {
        const HlLoop *loop = hl_at(listing->loops, HlLoop, i);
        guint head = first_row[loop->first];
        guint tail = last_row[loop->last];
        if (head == HL_NO_ID || tail == HL_NO_ID || head >= tail)
            continue;
        guint lane = 0;
        for (guint row = head; row <= tail; row++)
            for (guint taken = lane; taken < HL_MAX_LANES; taken++)
                lane = hl_at(rows, HlRow, row)->lanes[taken] ? taken + 1 : lane;
        for (guint row = head; row <= tail && lane < HL_MAX_LANES; row++) {
            hl_at(rows, HlRow, row)->lanes[lane] = row == head   ? HL_LANE_HEAD
                                                   : row == tail ? HL_LANE_TAIL
                                                                 : HL_LANE_BODY;
            lane_count = MAX(lane_count, lane + 1);
        }
    }
    return lane_count;
}

GArray *hl_listing_lay_out(const HlListing *listing, HlLayoutOptions options, guint *lane_count)
{
    guint count = listing->instructions->len;
    g_autofree guint8 *shown = choose_shown(listing, options.folds_cold);
    g_autofree guint8 *heads_loop = g_malloc0(count + 1);
    g_autofree guint *shown_in = g_new0(guint, listing->lines->len);
    g_autofree guint *first_row = g_new0(guint, count + 1);
    g_autofree guint *last_row = g_new0(guint, count + 1);
    for (guint i = 0; i < listing->loops->len; i++)
        heads_loop[hl_at(listing->loops, HlLoop, i)->first] = TRUE;
    Layout layout = {listing,  options, hl_array_new(HlRow),
                     shown_in, 1,       .function = hl_copy_function(listing->copy)};
    for (guint i = 0; i < count; i++) {
        const HlInstruction *instruction = instruction_at(listing, i);
        first_row[i] = last_row[i] = HL_NO_ID;
        if (!shown[i]) {
            if (i == 0 || shown[i - 1])
                hl_push(layout.rows, HlRow, HL_ROW_FOLD, instruction);
            HlRow *fold = hl_last(layout.rows, HlRow);
            fold->count += !instruction->meaning.is_padding;
            fold->cost.self += instruction->cost.self;
            fold->cost.callees += instruction->cost.callees;
            start_part(&layout);
            continue;
        }
        if (heads_loop[i] || instruction->starts_part)
            start_part(&layout);
        first_row[i] = layout.rows->len + (instruction->label && !instruction->gap_label
                                               ? (instruction->gap > 0) + instruction->starts_part
                                               : 0);
        add_block_start(&layout, i);
        if (options.with_padding || !instruction->meaning.is_padding || instruction->cost.self != 0)
            add_instruction(&layout, instruction);
        last_row[i] = layout.rows->len - 1;
        add_annotations(&layout, instruction);
    }
    *lane_count = draw_arrows(listing, layout.rows, first_row, last_row);
    return layout.rows;
}
