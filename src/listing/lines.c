/* Finds a function's extent in its file, and sums by line. */
#include "listing/lines.h"

#include "module/declarations.h"
#include "profile/table.h"

/* How far past its last line with code a function's closing brace is looked for. */
#define MAX_TRAILING_LINES 12

/* Beyond this, a function's lines are listed only where they have code. */
#define MAX_FUNCTION_LINES 20000

/* Appends every line from the function's first to its closing brace. */
static void add_extent(GArray *lines, HlModule *module, const HlFunction *function, guint32 last)
{
    HlSource *source = module && function->line ? hl_module_source(module, function->file) : NULL;
    int depth = 0;
    for (guint32 line = function->line; last - function->line < MAX_FUNCTION_LINES; line++) {
        const char *text = hl_source_line(source, line);
        if (!text || (line > last && (depth <= 0 || line > last + MAX_TRAILING_LINES)))
            break;
        depth += hl_brace_balance(text);
        hl_push(lines, HlListedLine, function->file, line, text);
    }
}

/* The extent comes first and has no holes, so only the other lines are searched for. */
static HlListedLine *find_line(GArray *lines, const char *file, guint32 line)
{
    guint start = lines->len ? line - hl_at(lines, HlListedLine, 0)->line : 0;
    for (guint i = 0; i < lines->len; i++) {
        HlListedLine *found =
            hl_at(lines, HlListedLine, i == 0 && start < lines->len ? start : (lines->len - i) % lines->len);
        if (found->line == line && g_strcmp0(found->file, file) == 0)
            return found;
    }
    return NULL;
}

const HlListedLine *hl_listing_line(const HlListing *listing, const char *file, guint32 line)
{
    return find_line(listing->lines, file, line);
}

static HlListedLine *intern_line(GArray *lines, HlModule *module, const char *file, guint32 line)
{
    HlListedLine *found = find_line(lines, file, line);
    if (found)
        return found;
    hl_push(lines, HlListedLine, file, line,
            module ? hl_source_line(hl_module_source(module, file), line) : NULL);
    return hl_last(lines, HlListedLine);
}

void hl_listing_gather_lines(HlListing *listing)
{
    add_extent(listing->lines, listing->module, hl_copy_function(listing->copy),
               hl_copy_last_line(listing->copy));
    for (guint i = 0; i < listing->instructions->len; i++) {
        const HlInstruction *instruction = hl_at(listing->instructions, HlInstruction, i);
        if (!instruction->line)
            continue;
        HlListedLine *line =
            intern_line(listing->lines, listing->module, instruction->file, instruction->line);
        line->instructions += !instruction->meaning.is_padding;
        line->cost.self += instruction->cost.self;
        line->cost.callees += instruction->cost.callees;
    }
}

GArray *hl_source_of_function(const HlReading *reading, guint32 id, GArray *copies)
{
    const HlFunction *function = hl_profile_function(reading->profile, id);
    HlModule *module = hl_profile_function_module(reading->profile, id);
    g_autoptr(GArray) rows = hl_table_of_lines(reading);
    guint32 last = function->line;
    for (guint i = 0; i < copies->len; i++) {
        HlCopy copy = hl_at(copies, HlCostedCopy, i)->copy;
        if (g_strcmp0(hl_copy_function(copy)->file, function->file) == 0)
            last = MAX(last, hl_copy_last_line(copy));
    }
    GArray *lines = hl_array_new(HlListedLine);
    add_extent(lines, module, function, last);
    HlListedLine lineless = {0};
    for (guint i = 0; i < rows->len; i++) {
        const HlTableRow *row = hl_at(rows, HlTableRow, i);
        if (row->function != id)
            continue;
        HlListedLine *line = row->line ? intern_line(lines, module, row->file, row->line) : &lineless;
        line->cost.self += row->self;
        line->cost.callees += row->total - row->self;
    }
    if (lineless.cost.self + lineless.cost.callees > 0)
        g_array_append_val(lines, lineless);
    return lines;
}
