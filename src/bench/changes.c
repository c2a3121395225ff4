/* Sums each function up as a hash of its copies' outlines, which leave addresses out. */
#include "bench/changes.h"

#include "base/files.h"
#include "listing/compare.h"
#include "module/elf/elf.h"
#include "module/find.h"

/* Of one function; the physical and the largest come first. */
#define MOST_COPIES 8

typedef struct {
    HlCodeChange change;
    guint64 hashes[HL_SIDES];
} Function;

typedef struct {
    HlCopy copy;
    const HlFunction *function;
    guint row;
} Copy;

static void clear_change(gpointer data)
{
    HlCodeChange *change = data;
    g_free(change->name);
    g_free(change->file);
}

/* The lister decodes a body once for all the copies in it that follow each other. */
static int by_body(gconstpointer a, gconstpointer b)
{
    return HL_COMPARE((guintptr)((const Copy *)a)->copy.body, (guintptr)((const Copy *)b)->copy.body);
}

static guint64 hash_listing(const HlListing *listing)
{
    const guint64 prime = 1099511628211;
    g_autoptr(HlOutline) outline = hl_listing_outline(listing);
    guint64 hash = 1;
    for (guint i = 0; i < outline->rows->len; i++) {
        const HlOutlineRow *row = hl_at(outline->rows, HlOutlineRow, i);
        hash = ((hash ^ g_str_hash(row->key)) * prime ^ row->label) * prime;
    }
    return hash;
}

static guint row_of(const HlFunction *function, GArray *rows, GHashTable *row_ids)
{
    g_autofree char *name = hl_function_lasting_name(function);
    char *key = g_strconcat(name, "\n", function->file ? hl_path_base(function->file) : "", NULL);
    guint row = GPOINTER_TO_UINT(g_hash_table_lookup(row_ids, key));
    if (!row)
        row = hl_push(rows, Function, {g_steal_pointer(&name)})->len;
    g_hash_table_insert(row_ids, key, GUINT_TO_POINTER(row));
    HlCodeChange *change = &hl_at(rows, Function, row - 1)->change;
    g_free(change->file);
    change->file = g_strdup(function->file);
    change->line = function->line;
    return row - 1;
}

static gboolean add_build(const char *path, HlSide side, GArray *rows, GHashTable *row_ids,
                          const HlContext *context, GError **error)
{
    g_autoptr(HlModule) module = hl_elf_module_open(path, context, error);
    if (!module)
        return FALSE;
    if (hl_module_debug_advice(module))
        return hl_fail(error, HL_ERROR_FAILED, "the %s build has no debug info\nbuild with -g",
                       side == HL_OLD ? "old" : "new");
    g_autoptr(HlDisassembler) disassembler = hl_disassembler_new(context, HL_SYNTAX_INTEL, error);
    if (!disassembler)
        return FALSE;
    g_autoptr(HlLister) lister = hl_lister_new(disassembler, HL_ORIGIN_OWN, NULL);
    g_autoptr(GPtrArray) matches = hl_module_list_own(module);
    g_autoptr(GArray) copies = hl_array_new(Copy);
    for (guint i = 0; i < matches->len; i++) {
        const HlMatch *match = matches->pdata[i];
        guint row = row_of(match->function, rows, row_ids);
        for (guint j = 0; j < MIN(match->copies->len, MOST_COPIES); j++)
            hl_push(copies, Copy, *hl_at(match->copies, HlCopy, j), match->function, row);
    }
    g_array_sort(copies, by_body);
    for (guint i = 0; i < copies->len; i++) {
        const Copy *copy = hl_at(copies, Copy, i);
        g_autoptr(HlListing) listing = hl_listing_new(lister, copy->copy, copy->function, error);
        if (!listing)
            return FALSE;
        Function *row = hl_at(rows, Function, copy->row);
        row->hashes[side] += hash_listing(listing);
        row->change.instructions[side] = MAX(row->change.instructions[side], listing->count);
    }
    return TRUE;
}

static int largest_change_first(gconstpointer a, gconstpointer b)
{
    const guint *left = ((const HlCodeChange *)a)->instructions;
    const guint *right = ((const HlCodeChange *)b)->instructions;
    return HL_COMPARE(ABS((gint64)right[HL_NEW] - right[HL_OLD]), ABS((gint64)left[HL_NEW] - left[HL_OLD]));
}

static gboolean has_change(GArray *changes, guint count, const HlCodeChange *change)
{
    for (guint i = 0; i < count; i++)
        if (strcmp(hl_at(changes, HlCodeChange, i)->name, change->name) == 0 &&
            g_strcmp0(hl_at(changes, HlCodeChange, i)->file, change->file) == 0)
            return TRUE;
    return FALSE;
}

void hl_measurement_compare_code(HlMeasurement *measurement, const char *old_path, const char *new_path,
                                 const HlContext *context)
{
    /* That the old build's source has changed is no news. */
    g_autoptr(HlSink) held = hl_sink_new_holding(context->sink);
    HlContext quiet = {held, context->settings};
    g_autoptr(GArray) rows = hl_array_new(Function);
    g_array_set_clear_func(rows, clear_change);
    g_autoptr(GHashTable) row_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GError) cause = NULL;
    if (!add_build(old_path, HL_OLD, rows, row_ids, &quiet, &cause) ||
        !add_build(new_path, HL_NEW, rows, row_ids, &quiet, &cause)) {
        hl_warn(context->sink, "code-not-compared", "cannot tell which functions changed: %s",
                cause->message);
        return;
    }
    if (!measurement->changes) {
        measurement->changes = hl_array_new(HlCodeChange);
        g_array_set_clear_func(measurement->changes, clear_change);
    }
    guint earlier = measurement->changes->len;
    for (guint i = 0; i < rows->len; i++) {
        Function *row = hl_at(rows, Function, i);
        if (row->hashes[HL_OLD] == row->hashes[HL_NEW] ||
            has_change(measurement->changes, earlier, &row->change))
            continue;
        g_array_append_val(measurement->changes, row->change);
        row->change = (HlCodeChange){0};
    }
    g_array_sort(measurement->changes, largest_change_first);
}
