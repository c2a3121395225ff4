/* The harness sums up the IL of each method. Overloads, lambdas and state machines count as one method with
 * the name that they share. */
#include "bench/methods.h"

#include "base/files.h"
#include "bench/assemblies.h"
#include "bench/changes.h"

#include <math.h>

typedef struct {
    HlCodeChange change;
    guint32 hashes[HL_SIDES];
} Method;

typedef struct {
    GHashTable *methods; /* by name */
    const char *variant;
    const HlContext *context;
} Survey;

static void free_method(gpointer data)
{
    hl_code_change_clear(&((Method *)data)->change);
    g_free(data);
}

static void add_method(const Survey *survey, const HlDeclaration *declared, HlSide side)
{
    Method *method = g_hash_table_lookup(survey->methods, declared->written_name);
    if (!method) {
        method = g_new0(Method, 1);
        method->change = (HlCodeChange){g_strdup(declared->written_name), .is_edited = TRUE, .share = NAN,
                                        .also_changed = g_ptr_array_new_with_free_func(g_free)};
        g_hash_table_insert(survey->methods, g_strdup(declared->written_name), method);
    }
    HlCodeChange *change = &method->change;
    if (change->instructions[side] == 0 || declared->function.line < change->line) {
        g_free(change->file);
        change->file = g_strdup(declared->function.file);
        change->line = declared->function.line;
    }
    method->hashes[side] += declared->hash;
    change->instructions[side] += declared->instructions;
}

/* What has no source lines is the compiler's own. */
static gboolean add_assembly(const Survey *survey, const char *path, HlSide side, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    g_autoptr(HlTarget) target = hl_assembly_target_open(path, survey->variant, survey->context, error);
    GArray *declarations = target ? hl_target_declarations(target, error) : NULL;
    gboolean has_lines = FALSE;
    for (guint i = 0; declarations && i < declarations->len; i++) {
        const HlDeclaration *declared = hl_at(declarations, HlDeclaration, i);
        has_lines |= declared->function.file != NULL;
        if (declared->function.file)
            add_method(survey, declared, side);
    }
    if (declarations && declarations->len > 0 && !has_lines)
        return hl_fail(error, HL_ERROR_FAILED, "%s has no portable PDB", hl_path_base(path));
    return declarations != NULL;
}

/* The user's assemblies are the main one and those that have a PDB beside them. */
static gboolean is_users_assembly(const HlProgram *program, const char *part)
{
    if (strcmp(part, hl_path_base(program->assembly)) == 0)
        return TRUE;
    if (!g_str_has_suffix(part, ".dll"))
        return FALSE;
    g_autofree char *pdb = g_strdup_printf("%.*s.pdb", (int)(strlen(part) - strlen(".dll")), part);
    return g_strv_contains((const char *const *)program->parts, pdb);
}

static gboolean add_assemblies(const Survey *survey, const HlProgram *old, const HlProgram *new,
                               GError **error)
{
    g_autofree char *old_folder = g_path_get_dirname(old->assembly);
    g_autofree char *new_folder = g_path_get_dirname(new->assembly);
    for (char **part = new->parts; *part; part++) {
        g_autofree char *old_path = g_build_filename(old_folder, *part, NULL);
        g_autofree char *new_path = g_build_filename(new_folder, *part, NULL);
        if (!is_users_assembly(new, *part) || hl_have_same_contents(old_path, new_path))
            continue;
        if (!add_assembly(survey, old_path, HL_OLD, error) || !add_assembly(survey, new_path, HL_NEW, error))
            return FALSE;
    }
    return TRUE;
}

gboolean hl_measurement_compare_methods(HlMeasurement *measurement, const HlProgram *old,
                                        const HlProgram *new, const char *variant, const HlContext *context,
                                        GError **error)
{
    /* Warnings about the attributes have been given once. */
    g_autoptr(HlSink) held = hl_sink_new_holding(context->sink);
    g_autoptr(GHashTable) methods = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_method);
    HlContext quiet = {held, context->settings};
    if (!add_assemblies(&(Survey){methods, variant, &quiet}, old, new, error))
        return FALSE;
    measurement->has_il_changes = TRUE;
    guint earlier = hl_measurement_begin_changes(measurement);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(methods), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        Method *method = g_hash_table_lookup(methods, name->data);
        if (method->hashes[HL_OLD] != method->hashes[HL_NEW])
            hl_measurement_take_change(measurement, earlier, &method->change);
    }
    return TRUE;
}
