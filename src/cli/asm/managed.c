/* `asm` on C#: a column for each runtime and tier. */
#include "base/files.h"
#include "cli/asm/private.h"
#include "target/dotnet/dotnet.h"
#include "ui/json/listing.h"
#include "ui/text/compare.h"
#include "ui/text/parts.h"

typedef struct {
    const HlAsm *job;
    HlTarget *target;
    const char *types;
    GPtrArray *jitted;
    GPtrArray *listings;
    GPtrArray *titles;
} Columns;

/* Takes what stands in angle brackets out of a name, so that `Box<int>.Map<long>` gives "int,long". Those of
 * the parameters stay, as do the brackets with which the compiler starts its own names. */
static char *split_types(const char *text, GString *types)
{
    GString *name = g_string_new(NULL);
    for (guint depth = 0; *text && (depth > 0 || *text != '('); text++) {
        gboolean opens = *text == '<' && (depth > 0 || (name->len > 0 && name->str[name->len - 1] != '.'));
        gboolean closes = *text == '>' && depth > 0;
        depth -= closes;
        if (depth > 0)
            g_string_append_c(types, *text);
        else if (opens)
            g_string_append(types, types->len ? "," : "");
        else if (!closes)
            g_string_append_c(name, *text);
        depth += opens;
    }
    return g_string_free(g_string_append(name, text), FALSE);
}

static guint score_of(const HlPattern *pattern, const HlMethod *method)
{
    const HlFunction *function = &method->function;
    if (pattern->kind != HL_PATTERN_LINE)
        return strcmp(pattern->text, function->name) == 0 ? G_MAXUINT : hl_pattern_score(pattern, function);
    /* Its first line with code may be two below its name. */
    gboolean spans_line = hl_pattern_has_file(pattern, function->file) && pattern->line <= method->last_line;
    return !spans_line                       ? 0
           : function->line <= pattern->line ? function->line + 1
                                             : function->line <= pattern->line + 2;
}

/* HlMethod, each of which starts with its HlFunction. */
static GPtrArray *choose_methods(const HlAsm *job, GArray *methods, GString *types, GError **error)
{
    g_autofree char *name = split_types(job->request.function, types);
    g_autoptr(HlPattern) pattern = hl_pattern_new(name);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(GPtrArray) best = g_ptr_array_new();
    for (guint i = 0, highest = 1; i < methods->len; i++) {
        HlMethod *method = hl_at(methods, HlMethod, i);
        guint score = score_of(pattern, method);
        if (score > highest)
            g_ptr_array_set_size(best, 0);
        if (score >= highest)
            g_ptr_array_add(best, method);
        highest = MAX(highest, score);
        g_ptr_array_add(all, method);
    }
    HlRange chosen;
    if (best->len == 0)
        hl_pattern_fail(pattern, all, job->request.name, error);
    if (best->len == 0 || !hl_choose_functions(&job->listing.function, best, &chosen, error))
        return NULL;
    g_ptr_array_set_size(best, (int)chosen.end);
    return g_ptr_array_remove_range(g_steal_pointer(&best), 0, (guint)chosen.start);
}

static void show_names(HlCli *cli, GArray *methods)
{
    json_object *list = cli->json ? hl_json_list(cli->json, "functions") : NULL;
    for (guint i = 0; i < methods->len; i++) {
        const HlFunction *function = &hl_at(methods, HlMethod, i)->function;
        g_autofree char *place = hl_place_text(function->file, function->line);
        hl_put(cli->page, HL_NAME, function->instance);
        hl_putf(cli->page, HL_DIM, "%s%s", *place ? "  " : "", place);
        hl_end_line(cli->page);
        if (!list)
            continue;
        json_object *item = hl_json_item(list);
        hl_json_text(item, "name", function->name);
        hl_json_text(item, "signature", function->signature);
        hl_json_text(item, "origin", "jit");
        hl_json_set(item, "size", NULL);
        hl_json_place(item, function->file, function->line);
    }
}

/* Whether a later body is of the same tier: .NET may instrument a method twice. */
static gboolean is_superseded(GPtrArray *bodies, guint index)
{
    const char *instance = hl_body_scope(bodies->pdata[index], 0)->function->instance;
    for (guint i = index + 1; i < bodies->len; i++)
        if (strcmp(hl_body_scope(bodies->pdata[i], 0)->function->instance, instance) == 0)
            return TRUE;
    return FALSE;
}

static gboolean add_runtime(Columns *columns, const HlMethod *method, const char *name, GError **error)
{
    const HlAsm *job = columns->job;
    const HlRuntime *runtime = hl_runtime_named(hl_dotnet_runtimes(columns->target), name, error);
    HlJitted *jitted = runtime ? hl_dotnet_jit(columns->target, runtime, method, columns->types,
                                               job->tier != HL_TIER_FULL_OPTS, error)
                               : NULL;
    if (!jitted)
        return FALSE;
    g_ptr_array_add(columns->jitted, jitted);
    g_auto(GStrv) tiers = g_strsplit(HL_TIER_NAMES, "|", -1);
    gboolean wants_last = job->tier == HL_TIER_FINAL || job->tier == HL_TIER_FULL_OPTS || runtime->is_mono;
    guint before = columns->listings->len;
    g_autoptr(GString) present = g_string_new(NULL);
    for (guint i = wants_last ? jitted->bodies->len - 1 : 0; i < jitted->bodies->len; i++) {
        HlCopy copy = {jitted->bodies->pdata[i]};
        g_autofree char *tier = hl_jit_tier_of(hl_copy_function(copy));
        if (is_superseded(jitted->bodies, i))
            continue;
        g_string_append_printf(present, "%s%s", present->len ? ", " : "", tier ? tier : "unknown");
        if (!wants_last && job->tier != HL_TIER_ALL && !g_str_has_prefix(tier ? tier : "", tiers[job->tier]))
            continue;
        HlListing *listing = hl_listing_new(job->lister, copy, NULL, error);
        if (!listing)
            return FALSE;
        listing->remark = jitted->remark;
        g_ptr_array_add(columns->listings, listing);
        g_ptr_array_add(columns->titles,
                        g_strdup_printf("%s%s%s: %s", runtime->name, runtime->is_mono || !tier ? "" : " ",
                                        runtime->is_mono || !tier ? "" : tier, runtime->title));
        if (g_str_has_prefix(name, "framework"))
            listing->remark = jitted->remark ? "in place of .NET Framework\ncompiled without running it"
                                             : "in place of .NET Framework";
    }
    return columns->listings->len > before ||
           hl_fail(error, HL_ERROR_FAILED, "%s never had %s code; its tiers were: %s", method->function.name,
                   tiers[job->tier], present->str);
}

static void draw(const Columns *columns)
{
    HlCli *cli = columns->job->cli;
    const HlListingStyle *style = &columns->job->listing.style;
    for (guint i = 0; cli->json && i < columns->listings->len; i++)
        hl_json_listing(json_object_object_get(cli->json, "listings"), columns->listings->pdata[i]);
    if (cli->page->text->len > 0)
        hl_end_line(cli->page);
    if (columns->listings->len > 1) {
        hl_text_columns(cli->page, columns->listings, columns->titles, style);
        return;
    }
    hl_put_lines(cli->page, HL_PLAIN, columns->titles->pdata[0], 0);
    hl_text_listing_heading(cli->page, columns->listings->pdata[0], style, 1, 1);
    hl_end_line(cli->page);
    hl_text_listing(cli->page, columns->listings->pdata[0], style);
}

/* A runtime that fails costs only its own column. */
static void show_method(const HlAsm *job, HlTarget *target, const HlMethod *method, const char *types,
                        GStrv runtimes)
{
    g_autoptr(GPtrArray) jitted = g_ptr_array_new_with_free_func((GDestroyNotify)hl_jitted_free);
    g_autoptr(GPtrArray) listings = g_ptr_array_new_with_free_func((GDestroyNotify)hl_listing_free);
    g_autoptr(GPtrArray) titles = g_ptr_array_new_with_free_func(g_free);
    Columns columns = {job, target, types, jitted, listings, titles};
    for (char **name = runtimes; *name; name++) {
        g_autoptr(GError) cause = NULL;
        if (add_runtime(&columns, method, *name, &cause))
            continue;
        hl_warn(job->cli->context.sink, "runtime-failed", "%s: %s", *name, cause->message);
        job->cli->status = HL_EXIT_FAILED;
    }
    if (listings->len > 0)
        draw(&columns);
}

gboolean hl_asm_show_managed(const HlAsm *job, HlTarget *target, GError **error)
{
    if (job->wants_diff || job->wants_callers || job->cross_checks || job->callee_depth || job->emit)
        return hl_fail(error, HL_ERROR_USAGE,
                       "--diff, --callers, --callees, --emit and --cross-check are not for .NET code");
    GArray *methods = hl_dotnet_methods(target, error);
    g_autoptr(GString) types = g_string_new(NULL);
    g_autoptr(GPtrArray) chosen = !methods                ? NULL
                                  : job->request.function ? choose_methods(job, methods, types, error)
                                                          : g_ptr_array_new();
    if (!chosen)
        return FALSE;
    for (guint i = 0; !job->request.function && i < methods->len; i++)
        if (hl_at(methods, HlMethod, i)->is_benchmark || job->listing.function.all)
            g_ptr_array_add(chosen, hl_at(methods, HlMethod, i));
    if (chosen->len == 0) {
        show_names(job->cli, methods);
        return methods->len > 0 || hl_fail(error, HL_ERROR_FAILED, "%s has no methods", job->request.name);
    }
    if (job->cli->json && !job->request.function)
        hl_json_list(job->cli->json, "listings");
    g_auto(GStrv) runtimes = hl_dotnet_chosen_runtimes(target);
    for (guint i = 0; i < chosen->len; i++)
        show_method(job, target, chosen->pdata[i], types->str, runtimes);
    return TRUE;
}
