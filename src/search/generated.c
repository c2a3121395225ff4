/* Matches a name against a target's declarations, and lists the code that its variants generate. */
#include "search/generated.h"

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

static guint score_of(const HlPattern *pattern, const HlDeclaration *declaration)
{
    const HlFunction *function = &declaration->function;
    if (pattern->kind != HL_PATTERN_LINE)
        return strcmp(pattern->text, function->name) == 0 ? G_MAXUINT : hl_pattern_score(pattern, function);
    /* Its first line with code may be two below its name. */
    gboolean spans_line =
        hl_pattern_has_file(pattern, function->file) && pattern->line <= declaration->last_line;
    return !spans_line                       ? 0
           : function->line <= pattern->line ? function->line + 1
                                             : function->line <= pattern->line + 2;
}

static void free_match(gpointer data)
{
    g_array_unref(((HlMatch *)data)->copies);
    g_free(data);
}

static HlSearchResult *new_result(void)
{
    HlSearchResult *result = g_new(HlSearchResult, 1);
    *result = (HlSearchResult){.matches = g_ptr_array_new_with_free_func(free_match), .is_generated = TRUE};
    return result;
}

static void add_match(HlSearchResult *result, const HlDeclaration *declaration)
{
    HlMatch match = {&declaration->function, hl_array_new(HlCopy)};
    g_ptr_array_add(result->matches, g_memdup2(&match, sizeof match));
}

HlSearchResult *hl_search_declarations(HlTarget *target, GError **error)
{
    GArray *declarations = hl_target_declarations(target, error);
    if (!declarations)
        return NULL;
    g_autoptr(HlSearchResult) result = new_result();
    GString *types = g_string_new(NULL);
    g_autofree char *name = split_types(target->request.function, types);
    result->types = g_string_free(types, FALSE);
    g_autoptr(HlPattern) pattern = hl_pattern_new(name);
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    guint highest = 1;
    for (guint i = 0; i < declarations->len; i++) {
        HlDeclaration *declaration = hl_at(declarations, HlDeclaration, i);
        g_ptr_array_add(all, &declaration->function);
        guint score = score_of(pattern, declaration);
        if (score > highest)
            g_ptr_array_set_size(result->matches, 0);
        if (score >= highest)
            add_match(result, declaration);
        highest = MAX(highest, score);
    }
    if (result->matches->len > 0)
        return g_steal_pointer(&result);
    hl_pattern_fail(pattern, all, target->request.name, error);
    return NULL;
}

HlSearchResult *hl_search_all_declarations(HlTarget *target, gboolean only_benchmarks, GError **error)
{
    GArray *declarations = hl_target_declarations(target, error);
    if (!declarations)
        return NULL;
    HlSearchResult *result = new_result();
    for (guint i = 0; i < declarations->len; i++)
        if (!only_benchmarks || hl_at(declarations, HlDeclaration, i)->is_benchmark)
            add_match(result, hl_at(declarations, HlDeclaration, i));
    return result;
}

static gboolean add_variant(HlVariantListings *all, HlTarget *target, const HlFunction *function,
                            HlRecipe recipe, HlLister *lister, GError **error)
{
    HlGeneratedCode *code = hl_target_generate(target, function, recipe, error);
    if (!code)
        return FALSE;
    g_ptr_array_add(all->code, code);
    for (guint i = 0; i < code->bodies->len; i++) {
        const HlGeneratedBody *generated = hl_at(code->bodies, HlGeneratedBody, i);
        HlListing *listing = hl_listing_new(lister, (HlCopy){generated->body}, NULL, error);
        if (!listing)
            return FALSE;
        listing->remark = generated->remark;
        g_ptr_array_add(all->listings, listing);
        g_ptr_array_add(all->titles, generated->title);
    }
    return TRUE;
}

HlVariantListings *hl_search_variant_listings(HlTarget *target, const HlSearchResult *result,
                                              const HlMatch *match, HlTier tier, HlLister *lister,
                                              GError **error)
{
    g_auto(GStrv) variants = hl_target_variants(target, error);
    if (!variants)
        return NULL;
    HlVariantListings *all = g_new(HlVariantListings, 1);
    *all = (HlVariantListings){
        g_ptr_array_new_with_free_func((GDestroyNotify)hl_listing_free), g_ptr_array_new(),
        .code = g_ptr_array_new_with_free_func((GDestroyNotify)hl_generated_code_free)};
    for (char **variant = variants; *variant; variant++) {
        g_autoptr(GError) cause = NULL;
        HlRecipe recipe = {.variant = *variant, .tier = tier, .types = result->types};
        if (add_variant(all, target, match->function, recipe, lister, &cause))
            continue;
        hl_target_warn_of_variant(target, *variant, cause);
        all->has_failures = TRUE;
    }
    return all;
}

void hl_variant_listings_free(HlVariantListings *listings)
{
    g_ptr_array_unref(listings->listings);
    g_ptr_array_unref(listings->titles);
    g_ptr_array_unref(listings->code);
    g_free(listings);
}
