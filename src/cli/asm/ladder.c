/* The ladder: a function's symbol in the real build, else its inlined copies there, else a rebuild that keeps
 * functions, else one that keeps generic instances. Builds are slow, so a look at the source decides which
 * units go first, and which are passed over. */
#include "base/files.h"
#include "cli/asm/private.h"
#include "listing/excerpts.h"
#include "listing/notes.h"
#include "module/elf/elf.h"
#include "target/mentions.h"

typedef struct {
    const HlAsm *job;
    HlTarget *target;
    const HlPattern *pattern;
    GArray *mentions; /* HlMention, for each unit */
    HlFinding *best;
    guint score;
    gboolean suffices; /* the best is in the form that was asked for */
    HlModule *fullest; /* to suggest names from */
} Climb;

void hl_finding_free(HlFinding *finding)
{
    g_free(finding->path);
    g_clear_pointer(&finding->matches, g_ptr_array_unref);
    g_clear_pointer(&finding->module, hl_module_unref);
    g_free(finding);
}

static const char *remark_for(const HlUnit *unit, HlKeep keep)
{
    if (keep == HL_KEEP_NOTHING)
        return NULL;
    return unit->is_library
               ? "left to be compiled into its callers; this is what it compiles to alone (rebuilt)"
               : "folded into its callers, or unused; this is what it compiles to alone (rebuilt)";
}

HlFinding *hl_asm_build(const HlAsm *job, HlTarget *target, const HlUnit *unit, HlKeep keep, GError **error)
{
    const HlContext *context = &job->cli->context;
    g_autoptr(HlProgram) program = hl_target_build(target, unit, (HlRecipe){keep, job->emit}, error);
    if (!program)
        return NULL;
    g_autoptr(HlFinding) finding = g_new(HlFinding, 1);
    *finding = (HlFinding){g_strdup(program->path), .remark = remark_for(unit, keep),
                           .only_alone = job->is_standalone || keep != HL_KEEP_NOTHING};
    if (job->emit != HL_EMIT_CODE)
        return g_steal_pointer(&finding);
    /* Under LTO a library holds bitcode, and only the rebuild has machine code. */
    gboolean may_lack_code = unit->is_library && keep == HL_KEEP_NOTHING;
    if (!(finding->module = hl_elf_module_open(program->path, context, may_lack_code ? NULL : error)))
        return NULL;
    const char *advice =
        unit->is_library || keep != HL_KEEP_NOTHING ? NULL : hl_module_debug_advice(finding->module);
    if (advice)
        hl_warn(context->sink, "no-debug-info", "%s", advice);
    return g_steal_pointer(&finding);
}

static gboolean is_in_file(const HlMatch *match, const char *file)
{
    g_autofree char *declared = match->function->file ? realpath(match->function->file, NULL) : NULL;
    return g_strcmp0(declared, file) == 0;
}

void hl_asm_prefer_file(const HlTarget *target, GPtrArray *matches)
{
    g_autofree char *file = target->file ? realpath(target->file, NULL) : NULL;
    gboolean has_any = FALSE;
    for (guint i = 0; file && !has_any && i < matches->len; i++)
        has_any = is_in_file(matches->pdata[i], file);
    for (guint i = matches->len; has_any && i-- > 0;)
        if (!is_in_file(matches->pdata[i], file))
            g_ptr_array_remove_index(matches, i);
}

/* A `mov` of 42 into the caller's stack says less than the function alone does. */
static gboolean is_folded(const HlAsm *job, const HlMatch *match)
{
    gboolean is_remnant = !job->wants_callers && !job->listing.copy && !job->listing.all_copies;
    for (guint i = 0; is_remnant && i < match->copies->len; i++) {
        HlCopy copy = *hl_at(match->copies, HlCopy, i);
        g_autoptr(HlListing) listing = copy.scope ? hl_listing_new(job->lister, copy, NULL, NULL) : NULL;
        is_remnant = listing && hl_listing_is_remnant(listing);
    }
    return is_remnant;
}

static void judge(Climb *climb, HlFinding *finding)
{
    guint score = 0;
    gboolean suffices = TRUE;
    if (!finding->module && finding->matches->len > 0)
        score = ((const HlExcerpt *)finding->matches->pdata[0])->score;
    for (guint i = 0; finding->module && i < finding->matches->len; i++) {
        const HlMatch *match = finding->matches->pdata[i];
        score = climb->pattern->kind == HL_PATTERN_NAME ? hl_pattern_score(climb->pattern, match->function)
                                                        : HL_SCORE_OWN;
        suffices &=
            finding->only_alone ? hl_at(match->copies, HlCopy, 0)->scope == 0 : !is_folded(climb->job, match);
    }
    score = MIN(score, HL_SCORE_OWN);
    if (score == 0 || score < climb->score || (score == climb->score && suffices <= climb->suffices)) {
        hl_finding_free(finding);
        return;
    }
    if (finding->remark && climb->best && score == climb->score && !climb->best->remark)
        finding->remark = "folded into its callers; this is what it compiles to alone (rebuilt)";
    if (finding->remark && !suffices)
        finding->remark = "folded away in the real build; this is from a rebuild that keeps its caller";
    g_clear_pointer(&climb->best, hl_finding_free);
    climb->best = finding;
    climb->score = score;
    climb->suffices = suffices;
}

static gboolean try_build(Climb *climb, const HlUnit *unit, HlKeep keep, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(HlFinding) finding = hl_asm_build(climb->job, climb->target, unit, keep, &cause);
    if (finding && finding->module) {
        finding->matches = hl_module_find(finding->module, climb->pattern);
        hl_asm_prefer_file(climb->target, finding->matches);
        if (!climb->fullest || (keep == HL_KEEP_FUNCTIONS && !unit->is_extra)) {
            g_clear_pointer(&climb->fullest, hl_module_unref);
            climb->fullest = hl_module_ref(finding->module);
        }
    } else if (finding) {
        finding->matches = hl_excerpts_find(finding->path, climb->job->emit == HL_EMIT_MIR,
                                            climb->target->root, climb->pattern, &cause);
    }
    if (cause) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    if (finding)
        judge(climb, g_steal_pointer(&finding));
    return TRUE;
}

static const HlMention *strongest_mention(const Climb *climb)
{
    const HlMention *best = hl_at(climb->mentions, HlMention, 0);
    for (guint i = 1; i < climb->mentions->len; i++)
        best = hl_at(climb->mentions, HlMention, i)->kind > best->kind ? hl_at(climb->mentions, HlMention, i)
                                                                       : best;
    return best;
}

/* A library's `add` must not stand in for the user's own, which may have vanished. */
static gboolean is_done(const Climb *climb, HlKeep next)
{
    if (!climb->suffices)
        return FALSE;
    if (climb->score >= HL_SCORE_OWN)
        return TRUE;
    return strongest_mention(climb)->kind < HL_MENTION_DEFINITION &&
           (climb->score >= HL_SCORE_EXACT || next != HL_KEEP_NOTHING);
}

/* 0 for the units that are tried first, 1 for those that are tried if that fails, 2 for never. */
static guint round_of(const Climb *climb, guint index, HlKeep keep)
{
    const HlUnit *unit = hl_at(climb->target->units, HlUnit, index);
    HlMentionKind mention = hl_at(climb->mentions, HlMention, index)->kind;
    if (mention >= HL_MENTION_DEFINITION)
        return 0;
    if (unit->is_extra)
        return mention == HL_MENTION_USE ? 1 : 2;
    /* The real program is the best place for a function of any library, so it goes first if it may use it. */
    gboolean is_defined = FALSE;
    gboolean is_for_programs = FALSE;
    for (guint i = 0; i < climb->mentions->len; i++) {
        const HlUnit *other = hl_at(climb->target->units, HlUnit, i);
        gboolean defines = hl_at(climb->mentions, HlMention, i)->kind >= HL_MENTION_DEFINITION;
        is_defined |= defines;
        is_for_programs |= defines && other->is_library;
    }
    return is_defined && !(is_for_programs && keep == HL_KEEP_NOTHING);
}

static gboolean climb_ladder(Climb *climb, GError **error)
{
    GArray *units = climb->target->units;
    HlKeep top = climb->pattern->kind == HL_PATTERN_ADDRESS ? HL_KEEP_NOTHING : HL_KEEP_INSTANCES;
    for (guint round = 0; round < 2; round++)
        for (HlKeep keep = HL_KEEP_NOTHING; keep <= top; keep++)
            for (guint i = 0; i < units->len; i++)
                if (round_of(climb, i, keep) == round && !is_done(climb, keep) &&
                    !try_build(climb, hl_at(units, HlUnit, i), keep, error))
                    return FALSE;
    return TRUE;
}

static void explain_absence(const Climb *climb, GError **error)
{
    const HlMention *mention = strongest_mention(climb);
    const char *word = climb->pattern->word;
    gboolean is_rust = mention->file && g_str_has_suffix(mention->file, ".rs");
    if (mention->kind == HL_MENTION_GENERIC) {
        hl_fail(error, HL_ERROR_NOT_FOUND,
                "%s (%s:%u) is generic and never instantiated%s, so it has no code\ncall it with real types "
                "from a "
                "function, a test or a benchmark",
                word, hl_path_short(mention->file), mention->line,
                *climb->pattern->arguments ? " with those types" : "");
        return;
    }
    if (climb->fullest)
        hl_module_fail_to_find(climb->fullest, climb->pattern, error);
    else
        hl_fail(error, HL_ERROR_NOT_FOUND, "no function in the compiler's output matches '%s'",
                climb->pattern->text);
    if (mention->kind == HL_MENTION_DEFINITION)
        hl_add_cure(
            error, HL_ERROR_NOT_FOUND, "%s:%u has that name: %s", hl_path_short(mention->file), mention->line,
            is_rust ? "it has no code if its type or trait is generic and never instantiated, or if a #[cfg] "
                      "leaves it out"
                    : "a template that is never instantiated has no code, unless you give its types: "
                      "'name<int>'");
    else if (hl_at(climb->target->units, HlUnit, 0)->source)
        hl_add_cure(error, HL_ERROR_NOT_FOUND, "leave out the name to list the functions that have code");
    else
        hl_add_cure(error, HL_ERROR_NOT_FOUND,
                    "the compiler may have removed it, or the file may be stripped; leave out the name to "
                    "list the functions that have code");
}

static HlMention mention_in(const HlUnit *unit, const HlPattern *pattern)
{
    if (pattern->kind == HL_PATTERN_LINE)
        return (HlMention){hl_pattern_has_file(pattern, unit->source) ? HL_MENTION_USE : HL_MENTION_NONE};
    return hl_unit_mention(unit, pattern->word);
}

HlFinding *hl_asm_find(const HlAsm *job, HlTarget *target, GError **error)
{
    g_autoptr(HlPattern) pattern = hl_pattern_new(job->request.function);
    g_autoptr(GArray) mentions = hl_array_new(HlMention);
    g_array_set_clear_func(mentions, (GDestroyNotify)hl_mention_clear);
    for (guint i = 0; i < target->units->len; i++) {
        HlMention mention = mention_in(hl_at(target->units, HlUnit, i), pattern);
        g_array_append_val(mentions, mention);
    }
    Climb climb = {job, target, pattern, mentions};
    if (!climb_ladder(&climb, error))
        g_clear_pointer(&climb.best, hl_finding_free);
    else if (!climb.best ||
             (climb.score < HL_SCORE_EXACT && strongest_mention(&climb)->kind == HL_MENTION_GENERIC)) {
        explain_absence(&climb, error);
        g_clear_pointer(&climb.best, hl_finding_free);
    } else if (!climb.suffices && job->is_standalone)
        hl_warn(job->cli->context.sink, "not-standalone",
                "%s has no code of its own%s; these are its inlined copies", pattern->text,
                hl_at(target->units, HlUnit, 0)->source ? " even in a rebuild"
                                                        : ", and a compiled file cannot be rebuilt");
    g_clear_pointer(&climb.fullest, hl_module_unref);
    return climb.best;
}
