/* `asm` with no FUNCTION: all the user's functions, from each of the target's main builds. */
#include "cli/asm/private.h"
#include "ui/json/listing.h"

typedef struct {
    const HlMatch *match;
    const HlFinding *finding;
} Entry;

typedef struct {
    GPtrArray *findings;
    GHashTable *seen; /* HlFunction */
    GArray *entries;
} Survey;

static int compare_entries(gconstpointer a, gconstpointer b)
{
    return strcmp(((const Entry *)a)->match->function->name, ((const Entry *)b)->match->function->name);
}

static gboolean add_build(const HlAsm *job, HlTarget *target, const HlUnit *unit, HlKeep keep, Survey *survey,
                          GError **error)
{
    g_autoptr(GError) cause = NULL;
    HlFinding *finding = hl_asm_build(job, target, unit, keep, &cause);
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    if (!finding)
        return TRUE;
    g_ptr_array_add(survey->findings, finding);
    finding->matches = unit->source ? hl_module_list(finding->module, HL_ORIGIN_PROGRAM)
                                    : hl_module_list_own(finding->module);
    hl_asm_prefer_file(target, finding->matches);
    for (guint i = 0; i < finding->matches->len; i++) {
        const HlMatch *match = finding->matches->pdata[i];
        gboolean is_wanted =
            keep != HL_KEEP_NOTHING || !job->is_standalone || !hl_at(match->copies, HlCopy, 0)->scope;
        if (is_wanted && g_hash_table_add(survey->seen, (gpointer)match->function))
            hl_push(survey->entries, Entry, match, finding);
    }
    return TRUE;
}

static void show_names(HlCli *cli, GArray *entries)
{
    g_autoptr(GPtrArray) real = g_ptr_array_new();
    g_autoptr(GPtrArray) rebuilt = g_ptr_array_new();
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = hl_at(entries, Entry, i);
        g_ptr_array_add(entry->finding->remark ? rebuilt : real, (gpointer)entry->match);
        g_ptr_array_add(all, (gpointer)entry->match);
    }
    if (cli->json) {
        hl_json_matches(cli->json, all);
        json_object *list = json_object_object_get(cli->json, "functions");
        for (guint i = 0; i < entries->len; i++)
            if (hl_at(entries, Entry, i)->finding->remark)
                json_object_set_string(json_object_object_get(json_object_array_get_idx(list, i), "origin"),
                                       "rebuilt");
        return;
    }
    if (real->len > 0)
        hl_text_matches(cli->page, real);
    if (rebuilt->len > 0) {
        hl_put_lines(cli->page, HL_WARM, &"\nWith code only in a rebuild that keeps them:"[real->len == 0],
                     0);
        hl_text_matches(cli->page, rebuilt);
    }
}

gboolean hl_asm_show_all(const HlAsm *job, HlTarget *target, GError **error)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)hl_finding_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(hl_function_hash, hl_function_equal);
    g_autoptr(GArray) entries = hl_array_new(Entry);
    Survey survey = {findings, seen, entries};
    /* A program's real build has nearly all that runs; a library's lacks every small function. */
    gboolean wants_every = target->file || job->listing.function.all || job->is_standalone;
    for (HlKeep keep = HL_KEEP_NOTHING; keep <= HL_KEEP_FUNCTIONS; keep++) {
        for (guint i = 0; i < target->units->len; i++) {
            const HlUnit *unit = hl_at(target->units, HlUnit, i);
            if (!unit->is_extra && (keep == HL_KEEP_NOTHING || unit->is_library || wants_every) &&
                !add_build(job, target, unit, keep, &survey, error))
                return FALSE;
        }
    }
    if (entries->len == 0)
        return hl_fail(error, HL_ERROR_FAILED, "%s names no functions\n%s", job->request.name,
                       hl_at(target->units, HlUnit, 0)->source
                           ? "a generic function has code only where it is instantiated"
                           : "an address, such as 0x1139, still lists the code there");
    g_array_sort(entries, compare_entries);
    if (!job->listing.function.all) {
        show_names(job->cli, entries);
        return TRUE;
    }
    if (job->cli->json)
        hl_json_list(job->cli->json, "listings");
    for (guint i = 0; i < entries->len; i++)
        if (!hl_asm_show_match(job, hl_at(entries, Entry, i)->finding, hl_at(entries, Entry, i)->match,
                               error))
            return FALSE;
    return TRUE;
}
