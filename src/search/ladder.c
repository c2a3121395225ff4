/* Searches a target's builds for a function, from the most faithful build to the least:
 *
 * 1. the real build, where the function is a symbol or has inlined copies;
 * 2. a rebuild that keeps functions which were inlined everywhere or never used;
 * 3. a rebuild that also keeps the instances of generics.
 *
 * Each step changes the code more, and so a result replaces an earlier one only if it is strictly better.
 * Better means first that its name matches more closely, and then that it is in the form that was asked for.
 * So among equal results of one pass over the units, the one from the most faithful build is kept.
 *
 * Builds are slow, and a project may have many units. A look at their source says where the name is defined
 * or used. That decides which units are built, when the search may stop, and whether a loose match counts.
 * Units that are less likely to have the function wait for a second pass, after all builds of the others.
 * A function that is shown always comes from a build. */
#include "base/files.h"
#include "listing/excerpts.h"
#include "listing/notes.h"
#include "search/generated.h"
#include "target/mentions.h"

/* How well a build answers the search. */
typedef struct {
    guint score;       /* of the name, up to HL_SCORE_OWN; 0 if nothing matches */
    gboolean suffices; /* the function is in the form that was asked for */
} Quality;

typedef struct {
    HlTarget *target;
    const HlSearchOptions *options;
    const HlPattern *pattern;
    GArray *mentions; /* HlMention, for each unit */
    HlSearchResult *best;
    Quality best_quality;
    HlModule *fullest; /* the build with the most functions, to suggest names from */
} Search;

/* When a unit is built. */
typedef enum { FIRST_PASS, SECOND_PASS, NEVER } Pass;

static void clear_search(Search *search)
{
    g_array_unref(search->mentions);
    g_clear_pointer(&search->best, hl_search_result_free);
    g_clear_pointer(&search->fullest, hl_module_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, clear_search)

/* A `mov` of 42 into the caller's stack says less than the function alone does. */
static gboolean has_only_remnants(HlLister *lister, const HlMatch *match)
{
    for (guint i = 0; i < match->copies->len; i++) {
        HlCopy copy = *hl_at(match->copies, HlCopy, i);
        gboolean is_inlined = copy.scope != 0;
        g_autoptr(HlListing) listing = is_inlined ? hl_listing_new(lister, copy, NULL, NULL) : NULL;
        if (!listing || !hl_listing_is_remnant(listing))
            return FALSE;
    }
    return TRUE;
}

static gboolean is_in_wanted_form(const Search *search, const HlSearchResult *result, const HlMatch *match)
{
    if (result->only_alone)
        return hl_at(match->copies, HlCopy, 0)->scope == 0;
    HlLister *lister = search->options->remnant_lister;
    return !lister || !has_only_remnants(lister, match);
}

/* All matches of one build have the same score. */
static Quality rate(const Search *search, const HlSearchResult *result)
{
    Quality quality = {.suffices = TRUE};
    if (result->excerpts && result->excerpts->len > 0)
        quality.score = ((const HlExcerpt *)result->excerpts->pdata[0])->score;
    for (guint i = 0; result->matches && i < result->matches->len; i++) {
        const HlMatch *match = result->matches->pdata[i];
        gboolean is_by_name = search->pattern->kind == HL_PATTERN_NAME;
        quality.score = is_by_name ? hl_pattern_score(search->pattern, match->function) : HL_SCORE_OWN;
        if (!is_in_wanted_form(search, result, match))
            quality.suffices = FALSE;
    }
    quality.score = MIN(quality.score, HL_SCORE_OWN);
    return quality;
}

static gboolean is_better(Quality quality, Quality than)
{
    if (quality.score != than.score)
        return quality.score > than.score;
    return quality.score > 0 && quality.suffices && !than.suffices;
}

/* Takes `result`. */
static void keep_if_better(Search *search, HlSearchResult *result)
{
    Quality quality = rate(search, result);
    if (!is_better(quality, search->best_quality)) {
        hl_search_result_free(result);
        return;
    }
    gboolean real_build_has_it =
        search->best && !search->best->remark && quality.score == search->best_quality.score;
    if (result->remark && !quality.suffices)
        result->remark = "optimised away in the real build; this is from a rebuild that keeps its caller";
    else if (result->remark && real_build_has_it)
        result->remark = "optimised into its callers; this is what it compiles to alone (rebuilt)";
    g_clear_pointer(&search->best, hl_search_result_free);
    search->best = result;
    search->best_quality = quality;
}

static void find_in_module(Search *search, HlSearchResult *result, const HlUnit *unit, HlKeep keep)
{
    result->matches = hl_module_find(result->module, search->pattern);
    hl_search_prefer_file(search->target, result->matches);
    if (!search->fullest || (keep == HL_KEEP_FUNCTIONS && !unit->is_extra)) {
        g_clear_pointer(&search->fullest, hl_module_unref);
        search->fullest = hl_module_ref(result->module);
    }
}

static gboolean try_build(Search *search, const HlUnit *unit, HlKeep keep, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(HlSearchResult) result = hl_search_build(search->target, unit, keep, search->options, &cause);
    if (result && result->module)
        find_in_module(search, result, unit, keep);
    else if (result)
        result->excerpts = hl_excerpts_find(result->path, search->options->emit == HL_EMIT_MIR,
                                            search->target->root, search->pattern, &cause);
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    if (result)
        keep_if_better(search, g_steal_pointer(&result));
    return TRUE;
}

static const HlMention *strongest_mention(const Search *search)
{
    const HlMention *strongest = hl_at(search->mentions, HlMention, 0);
    for (guint i = 1; i < search->mentions->len; i++) {
        const HlMention *mention = hl_at(search->mentions, HlMention, i);
        if (mention->kind > strongest->kind)
            strongest = mention;
    }
    return strongest;
}

/* Whether a build that keeps `next` is no longer worth making. */
static gboolean may_stop(const Search *search, HlKeep next)
{
    Quality best = search->best_quality;
    if (!best.suffices)
        return FALSE;
    if (best.score >= HL_SCORE_OWN)
        return TRUE;
    /* A library's `add` must not stand in for the user's own, which may have vanished. */
    if (strongest_mention(search)->kind >= HL_MENTION_DEFINITION)
        return FALSE;
    return best.score >= HL_SCORE_EXACT || next != HL_KEEP_NOTHING;
}

static gboolean defines_it(const Search *search, guint unit)
{
    return hl_at(search->mentions, HlMention, unit)->kind >= HL_MENTION_DEFINITION;
}

static Pass pass_of(const Search *search, guint index, HlKeep keep)
{
    GArray *units = search->target->units;
    if (defines_it(search, index))
        return FIRST_PASS;
    if (hl_at(units, HlUnit, index)->is_extra)
        return hl_at(search->mentions, HlMention, index)->kind == HL_MENTION_USE ? SECOND_PASS : NEVER;
    Pass pass = FIRST_PASS;
    for (guint other = 0; other < units->len; other++) {
        if (!defines_it(search, other))
            continue;
        /* The real program is the best place for a library's function, as that is where it runs. */
        if (hl_at(units, HlUnit, other)->is_library && keep == HL_KEEP_NOTHING)
            return FIRST_PASS;
        pass = SECOND_PASS;
    }
    return pass;
}

static gboolean try_builds(Search *search, Pass pass, GError **error)
{
    GArray *units = search->target->units;
    /* An address means something only in the real build. */
    HlKeep most = search->pattern->kind == HL_PATTERN_ADDRESS ? HL_KEEP_NOTHING : HL_KEEP_INSTANCES;
    for (HlKeep keep = HL_KEEP_NOTHING; keep <= most; keep++) {
        for (guint i = 0; i < units->len; i++) {
            if (pass_of(search, i, keep) != pass || may_stop(search, keep))
                continue;
            if (!try_build(search, hl_at(units, HlUnit, i), keep, error))
                return FALSE;
        }
    }
    return TRUE;
}

static void explain_absence(const Search *search, GError **error)
{
    const HlMention *mention = strongest_mention(search);
    const char *word = search->pattern->word;
    gboolean is_rust = mention->file && g_str_has_suffix(mention->file, ".rs");
    if (mention->kind == HL_MENTION_GENERIC) {
        hl_fail(error, HL_ERROR_NOT_FOUND,
                "%s (%s:%u) is generic and never instantiated%s, so it has no code\ncall it with real types "
                "from a "
                "function, a test or a benchmark",
                word, hl_path_short(mention->file), mention->line,
                *search->pattern->arguments ? " with those types" : "");
        return;
    }
    if (search->fullest)
        hl_module_fail_to_find(search->fullest, search->pattern, error);
    else
        hl_fail(error, HL_ERROR_NOT_FOUND, "no function in the compiler's output matches '%s'",
                search->pattern->text);
    if (mention->kind == HL_MENTION_DEFINITION)
        hl_add_fix(
            error, HL_ERROR_NOT_FOUND, "%s:%u has that name: %s", hl_path_short(mention->file), mention->line,
            is_rust ? "it has no code if its type or trait is generic and never instantiated, or if a #[cfg] "
                      "leaves it out"
                    : "a template that is never instantiated has no code, unless you give its types: "
                      "'name<int>'");
    else if (hl_at(search->target->units, HlUnit, 0)->source)
        hl_add_fix(error, HL_ERROR_NOT_FOUND, "leave out the name to list the functions that have code");
    else
        hl_add_fix(error, HL_ERROR_NOT_FOUND,
                   "the compiler may have removed it, or the file may be stripped; leave out the name to "
                   "list the functions that have code");
}

static HlMention mention_in(const HlUnit *unit, const HlPattern *pattern)
{
    if (pattern->kind == HL_PATTERN_LINE)
        return (HlMention){hl_pattern_has_file(pattern, unit->source) ? HL_MENTION_USE : HL_MENTION_NONE};
    return hl_unit_mention(unit, pattern->word);
}

/* A loose match is no answer where the source has a generic of that very name. */
static gboolean has_answer(const Search *search)
{
    if (!search->best)
        return FALSE;
    return search->best_quality.score >= HL_SCORE_EXACT ||
           strongest_mention(search)->kind != HL_MENTION_GENERIC;
}

HlSearchResult *hl_search_function(HlTarget *target, const HlSearchOptions *options, GError **error)
{
    if (hl_target_generates_code(target))
        return hl_search_declarations(target, error);
    g_autoptr(HlPattern) pattern = hl_pattern_new(target->request.function);
    g_auto(Search) search = {target, options, pattern, hl_array_new(HlMention)};
    g_array_set_clear_func(search.mentions, (GDestroyNotify)hl_mention_clear);
    for (guint i = 0; i < target->units->len; i++) {
        HlMention mention = mention_in(hl_at(target->units, HlUnit, i), pattern);
        g_array_append_val(search.mentions, mention);
    }
    if (!try_builds(&search, FIRST_PASS, error) || !try_builds(&search, SECOND_PASS, error))
        return NULL;
    if (!has_answer(&search)) {
        explain_absence(&search, error);
        return NULL;
    }
    if (options->wants_standalone && !search.best_quality.suffices)
        hl_warn(target->context->sink, "not-standalone",
                "%s has no code of its own%s; these are its inlined copies", pattern->text,
                hl_at(target->units, HlUnit, 0)->source ? " even in a rebuild"
                                                        : ", and a compiled file cannot be rebuilt");
    return g_steal_pointer(&search.best);
}
