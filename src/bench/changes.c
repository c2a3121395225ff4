/* Sums each function up as a hash of its copies' outlines, which leave addresses out.
 *
 * One edit changes many such hashes: those of the functions that it is inlined into, and through their
 * registers those of everything else that is inlined there. So some changes are taken for causes: the edited
 * functions or, if none is known, those whose own operations differ. Any other change in a physical function
 * that holds a cause is listed under that cause. */
#include "bench/changes.h"

#include "base/files.h"
#include "bench/edits.h"
#include "listing/compare.h"
#include "module/elf/elf.h"
#include "module/find.h"
#include "target/members.h"

#include <math.h>

/* Of one function; the physical and the largest come first. */
#define MOST_COPIES 8

typedef struct {
    HlCodeChange change;
    guint64 hashes[HL_SIDES];
    guint64 operations[HL_SIDES]; /* see hash_operations; of the first copy */
    GPtrArray *hosts;             /* the bodies of the new build that hold it */
    gboolean is_cause;
} Function;

typedef struct {
    HlCopy copy;
    const HlFunction *function;
    guint row;
    gboolean is_first;
} Copy;

/* One comparison of two files. */
typedef struct {
    HlSink *held; /* that the old build's source has changed is no news */
    HlContext context;
    HlModule *modules[HL_SIDES];
    GArray *rows; /* Function */
    GHashTable *row_ids;
} Survey;

void hl_code_change_clear(gpointer data)
{
    HlCodeChange *change = data;
    g_free(change->name);
    g_free(change->file);
    g_clear_pointer(&change->also_changed, g_ptr_array_unref);
}

static void clear_function(gpointer data)
{
    hl_code_change_clear(data);
    g_ptr_array_unref(((Function *)data)->hosts);
}

static void clear_survey(Survey *survey)
{
    g_array_unref(survey->rows);
    g_hash_table_unref(survey->row_ids);
    for (HlSide side = 0; side < HL_SIDES; side++)
        g_clear_pointer(&survey->modules[side], hl_module_unref);
    hl_sink_free(survey->held);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, clear_survey)

static Survey new_survey(const HlContext *context)
{
    HlSink *held = hl_sink_new_holding(context->sink);
    Survey survey = {held,
                     {held, context->settings},
                     .rows = hl_array_new(Function),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_array_set_clear_func(survey.rows, clear_function);
    return survey;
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

/* What the function itself computes, whatever its registers, its order and its moves: the sum of its other
 * instructions' mnemonics, each with its constant. */
static guint64 hash_operations(const HlListing *listing)
{
    static const char *const bookkeeping[] = {"mov", "lea",  "push", "pop", "nop",
                                              "j",   "xchg", "xor",  "ret", NULL};
    guint64 hash = 0;
    for (guint i = 0; i < listing->instructions->len; i++) {
        const HlInstruction *instruction = hl_at(listing->instructions, HlInstruction, i);
        const char *text = instruction->text;
        gboolean counts = hl_function_equal(instruction->function, listing->function) && !strstr(text, "sp,");
        for (const char *const *prefix = bookkeeping; *prefix; prefix++)
            counts &= !g_str_has_prefix(text, *prefix);
        if (!counts)
            continue;
        const char *last = strrchr(text, ' ');
        gboolean has_constant = last && (g_ascii_isdigit(last[1]) || last[1] == '-') && !strchr(last, ']');
        g_autofree char *operation =
            g_strdup_printf("%.*s%s", (int)strcspn(text, " "), text, has_constant ? last : "");
        hash += g_str_hash(operation) * (guint64)g_str_hash(operation);
    }
    return hash;
}

/* A function that shares its name is known by its file too. Any other may move between files. */
static guint row_of(Survey *survey, GPtrArray *matches, guint index)
{
    const HlFunction *function = ((const HlMatch *)matches->pdata[index])->function;
    gboolean has_namesake = FALSE;
    for (guint i = index ? index - 1 : 0; i <= index + 1 && i < matches->len; i++)
        has_namesake |=
            i != index && strcmp(((const HlMatch *)matches->pdata[i])->function->name, function->name) == 0;
    g_autofree char *name = hl_function_lasting_name(function);
    char *key =
        g_strconcat(name, "\n", has_namesake && function->file ? hl_path_base(function->file) : "", NULL);
    guint row = GPOINTER_TO_UINT(g_hash_table_lookup(survey->row_ids, key));
    if (!row)
        row = hl_push(survey->rows, Function,
                      {g_steal_pointer(&name), .share = NAN,
                       .also_changed = g_ptr_array_new_with_free_func(g_free)},
                      .hosts = g_ptr_array_new())
                  ->len;
    g_hash_table_insert(survey->row_ids, key, GUINT_TO_POINTER(row));
    HlCodeChange *change = &hl_at(survey->rows, Function, row - 1)->change;
    g_free(change->file);
    change->file = g_strdup(function->file);
    change->line = function->line;
    return row - 1;
}

/* Of the user's functions or, unless that is NULL, of those with the lasting `names`. */
static GArray *find_copies(Survey *survey, HlSide side, GHashTable *names)
{
    HlModule *module = survey->modules[side];
    g_autoptr(GPtrArray) matches =
        names ? hl_module_list(module, HL_ORIGIN_TOOLCHAIN) : hl_module_list_own(module);
    GArray *copies = hl_array_new(Copy);
    for (guint i = 0; i < matches->len; i++) {
        const HlMatch *match = matches->pdata[i];
        g_autofree char *name = hl_function_lasting_name(match->function);
        if (names && !g_hash_table_contains(names, name))
            continue;
        guint row = row_of(survey, matches, i);
        for (guint j = 0; j < match->copies->len; j++) {
            const HlCopy *copy = hl_at(match->copies, HlCopy, j);
            if (j < MOST_COPIES)
                hl_push(copies, Copy, *copy, match->function, row, j == 0);
            if (side == HL_NEW)
                g_ptr_array_add(hl_at(survey->rows, Function, row)->hosts, copy->body);
        }
    }
    g_array_sort(copies, by_body);
    return copies;
}

static gboolean add_build(Survey *survey, const char *path, HlSide side, GHashTable *names, GError **error)
{
    HlModule *module = survey->modules[side] = hl_elf_module_open(path, &survey->context, error);
    if (!module)
        return FALSE;
    if (hl_module_debug_advice(module))
        return hl_fail(error, HL_ERROR_FAILED, "the %s build has no debug info\nbuild with -g",
                       side == HL_OLD ? "old" : "new");
    g_autoptr(HlDisassembler) disassembler = hl_disassembler_new(&survey->context, HL_SYNTAX_INTEL, error);
    if (!disassembler)
        return FALSE;
    g_autoptr(HlLister) lister = hl_lister_new(disassembler, HL_ORIGIN_OWN, NULL);
    g_autoptr(GArray) copies = find_copies(survey, side, names);
    for (guint i = 0; i < copies->len; i++) {
        const Copy *copy = hl_at(copies, Copy, i);
        g_autoptr(HlListing) listing = hl_listing_new(lister, copy->copy, copy->function, error);
        if (!listing)
            return FALSE;
        Function *row = hl_at(survey->rows, Function, copy->row);
        row->hashes[side] += hash_listing(listing);
        row->operations[side] += copy->is_first ? hash_operations(listing) : 0;
        row->change.instructions[side] = MAX(row->change.instructions[side], listing->count);
    }
    return TRUE;
}

static gboolean add_builds(Survey *survey, const HlFilePair *pair, GHashTable *names, GError **error)
{
    return add_build(survey, pair->paths[HL_OLD], HL_OLD, names, error) &&
           add_build(survey, pair->paths[HL_NEW], HL_NEW, names, error);
}

static gboolean has_changed(const Function *row)
{
    return row->hashes[HL_OLD] != row->hashes[HL_NEW];
}

static void mark_causes(const Survey *survey, json_object *kept_digests)
{
    g_autoptr(HlDocument) old = kept_digests ? json_object_get(kept_digests) : json_object_new_object();
    g_autoptr(HlDocument) new = json_object_new_object();
    if (!kept_digests)
        hl_add_source_digests(old, survey->modules[HL_OLD]);
    hl_add_source_digests(new, survey->modules[HL_NEW]);
    gboolean knows_edits = FALSE;
    for (guint i = 0; i < survey->rows->len; i++) {
        Function *row = hl_at(survey->rows, Function, i);
        row->change.is_edited = has_changed(row) && hl_was_edited(old, new, row->change.name);
        knows_edits |= row->change.is_edited;
    }
    for (guint i = 0; i < survey->rows->len; i++) {
        Function *row = hl_at(survey->rows, Function, i);
        gboolean is_new = row->change.instructions[HL_OLD] == 0;
        gboolean computes_otherwise = row->operations[HL_OLD] != row->operations[HL_NEW];
        row->is_cause =
            has_changed(row) && (is_new || (knows_edits ? row->change.is_edited : computes_otherwise));
    }
}

/* Moves each change that follows from a cause into that cause's list. */
static void fold_consequences(const Survey *survey)
{
    g_autoptr(GHashTable) cause_in = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < survey->rows->len; i++) {
        Function *row = hl_at(survey->rows, Function, i);
        for (guint j = 0; row->is_cause && row->change.instructions[HL_OLD] && j < row->hosts->len; j++)
            g_hash_table_insert(cause_in, row->hosts->pdata[j], row);
    }
    for (guint i = 0; i < survey->rows->len; i++) {
        Function *row = hl_at(survey->rows, Function, i);
        for (guint j = 0; !row->is_cause && has_changed(row) && j < row->hosts->len; j++) {
            Function *cause = g_hash_table_lookup(cause_in, row->hosts->pdata[j]);
            if (!cause)
                continue;
            g_ptr_array_add(cause->change.also_changed, g_strdup(row->change.name));
            row->hashes[HL_OLD] = row->hashes[HL_NEW];
        }
    }
}

static gboolean has_change(GArray *changes, guint count, const HlCodeChange *change)
{
    for (guint i = 0; i < count; i++)
        if (strcmp(hl_at(changes, HlCodeChange, i)->name, change->name) == 0 &&
            g_strcmp0(hl_at(changes, HlCodeChange, i)->file, change->file) == 0)
            return TRUE;
    return FALSE;
}

guint hl_measurement_begin_changes(HlMeasurement *measurement)
{
    if (!measurement->changes) {
        measurement->changes = hl_array_new(HlCodeChange);
        g_array_set_clear_func(measurement->changes, hl_code_change_clear);
    }
    return measurement->changes->len;
}

void hl_measurement_take_change(HlMeasurement *measurement, guint earlier, HlCodeChange *change)
{
    if (has_change(measurement->changes, earlier, change))
        return;
    g_array_append_val(measurement->changes, *change);
    *change = (HlCodeChange){0};
}

gboolean hl_measurement_compare_code(HlMeasurement *measurement, const HlFilePair *pair,
                                     const HlContext *context, GError **error)
{
    g_auto(Survey) survey = new_survey(context);
    if (!add_builds(&survey, pair, NULL, error))
        return FALSE;
    mark_causes(&survey, pair->old_digests);
    fold_consequences(&survey);
    guint earlier = hl_measurement_begin_changes(measurement);
    for (guint i = 0; i < survey.rows->len; i++) {
        Function *row = hl_at(survey.rows, Function, i);
        if (has_changed(row))
            hl_measurement_take_change(measurement, earlier, &row->change);
    }
    return TRUE;
}

gboolean hl_functions_are_unchanged(const HlFilePair *pair, GHashTable *names, const HlContext *context)
{
    g_auto(Survey) survey = new_survey(context);
    gboolean are_unchanged = add_builds(&survey, pair, names, NULL);
    for (guint i = 0; i < survey.rows->len; i++)
        are_unchanged &= !has_changed(hl_at(survey.rows, Function, i));
    return are_unchanged;
}

static gint64 change_in_size(const HlCodeChange *change)
{
    return ABS((gint64)change->instructions[HL_NEW] - change->instructions[HL_OLD]);
}

static int most_relevant_first(gconstpointer a, gconstpointer b)
{
    const HlCodeChange *left = a;
    const HlCodeChange *right = b;
    int order = HL_COMPARE(right->is_edited, left->is_edited);
    order = order ? order : HL_COMPARE(fmax(right->share, 0), fmax(left->share, 0));
    return order ? order : HL_COMPARE(change_in_size(right), change_in_size(left));
}

void hl_changes_sort(GArray *changes)
{
    g_array_sort(changes, most_relevant_first);
}
