/* Goes through a module's bodies for the scopes that a question selects, and groups them by function. */
#include "module/find.h"

#include "module/name_parts.h"

/* 0 to pass a copy over; only those with the highest score are kept. */
typedef guint64 (*Judge)(HlCopy copy, const HlFunction *function, gconstpointer question);

typedef struct {
    guint64 size;
    HlCopy copy;
    const HlFunction *function;
} Found;

static void free_match(gpointer data)
{
    HlMatch *match = data;
    g_array_unref(match->copies);
    g_array_unref(match->sizes);
    g_free(match);
}

static int compare_found(gconstpointer a, gconstpointer b)
{
    const Found *left = a;
    const Found *right = b;
    int order = strcmp(left->function->name, right->function->name);
    order = order ? order : g_strcmp0(left->function->file, right->function->file);
    order = order ? order : g_strcmp0(left->function->signature, right->function->signature);
    if (order == 0 && !hl_function_equal(left->function, right->function))
        order = HL_COMPARE(left->function->line, right->function->line);
    order = order ? order : HL_COMPARE(left->copy.scope != 0, right->copy.scope != 0);
    return order ? order : HL_COMPARE(right->size, left->size);
}

static GPtrArray *group(GArray *found)
{
    g_array_sort(found, compare_found);
    GPtrArray *matches = g_ptr_array_new_with_free_func(free_match);
    HlMatch *match = NULL;
    for (guint i = 0; i < found->len; i++) {
        const Found *one = hl_at(found, Found, i);
        if (!match || !hl_function_equal(match->function, one->function)) {
            match = g_new(HlMatch, 1);
            *match = (HlMatch){one->function, hl_array_new(HlCopy), hl_array_new(guint64)};
            g_ptr_array_add(matches, match);
        }
        g_array_append_val(match->copies, one->copy);
        g_array_append_val(match->sizes, one->size);
    }
    return matches;
}

/* A recursive function may be inlined into itself; that is part of the outer copy. */
static gboolean lies_in_itself(HlCopy copy)
{
    const HlScope *scope = hl_body_scope(copy.body, copy.scope);
    for (guint32 outer = scope->parent; outer != HL_NO_ID; outer = hl_body_scope(copy.body, outer)->parent)
        if (hl_function_equal(hl_body_scope(copy.body, outer)->function, scope->function))
            return TRUE;
    return FALSE;
}

/* A copy that the question selects, if it has code. */
typedef struct {
    guint64 rank; /* the highest score first */
    HlCopy copy;
    const HlFunction *function;
} Candidate;

static void search_body(HlBody *body, Judge judge, gconstpointer question, GArray *candidates)
{
    for (guint i = 0; i < body->scopes->len + body->aliases->len; i++) {
        gboolean is_alias = i >= body->scopes->len;
        HlCopy copy = {body, is_alias ? 0 : i};
        const HlFunction *function =
            is_alias ? body->aliases->pdata[i - body->scopes->len] : hl_copy_function(copy);
        guint64 score = judge(copy, function, question);
        if (score > 0 && !lies_in_itself(copy))
            hl_push(candidates, Candidate, G_MAXUINT64 - score, copy, function);
    }
}

/* Sizes are costly, so only the best candidates get theirs. */
static GPtrArray *search(HlModule *module, const HlWord *word, Judge judge, gconstpointer question)
{
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    module->ops->bodies(module, word, bodies);
    g_autoptr(GArray) candidates = hl_array_new(Candidate);
    for (guint i = 0; i < bodies->len; i++)
        search_body(bodies->pdata[i], judge, question, candidates);
    hl_array_sort(candidates, NULL);
    g_autoptr(GArray) found = hl_array_new(Found);
    g_autofree guint64 *sizes = NULL;
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *one = hl_at(candidates, Candidate, i);
        if (found->len > 0 && one->rank != one[-1].rank)
            break;
        if (!sizes || one->copy.body != one[-1].copy.body) {
            g_free(sizes);
            sizes = hl_body_scope_sizes(one->copy.body);
        }
        if (sizes[one->copy.scope] > 0)
            hl_push(found, Found, sizes[one->copy.scope], one->copy, one->function);
    }
    return group(found);
}

static guint64 judge_name(HlCopy copy, const HlFunction *function, gconstpointer pattern)
{
    return hl_pattern_score(pattern, function);
}

/* Of the functions whose lines span the wanted one, the innermost starts last. */
static guint64 judge_line(HlCopy copy, const HlFunction *function, gconstpointer question)
{
    const HlPattern *pattern = question;
    gboolean spans_line = function->line <= pattern->line && hl_pattern_has_file(pattern, function->file) &&
                          hl_copy_last_line(copy) >= pattern->line;
    return spans_line ? (guint64)function->line + 1 : 0;
}

static guint64 judge_origin(HlCopy copy, const HlFunction *function, gconstpointer least)
{
    return function->origin >= *(const HlOrigin *)least;
}

/* The innermost function at an address that is as much the user's as any other there. */
static GPtrArray *find_address(HlModule *module, guint64 address)
{
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    g_autoptr(GArray) found = hl_array_new(Found);
    HlBody *body = hl_module_frames(module, address, frames);
    const HlFrame *best = hl_last(frames, HlFrame);
    for (guint i = frames->len; i-- > 0;) {
        const HlFrame *frame = hl_at(frames, HlFrame, i);
        if (frame->function->origin >= HL_ORIGIN_PROGRAM)
            best = frame;
    }
    if (body)
        hl_push(found, Found, hl_copy_size((HlCopy){body, best->scope}), {body, best->scope}, best->function);
    return group(found);
}

GPtrArray *hl_module_find(HlModule *module, const HlPattern *pattern)
{
    if (pattern->kind == HL_PATTERN_ADDRESS)
        return find_address(module, pattern->address);
    if (!pattern->word)
        return search(module, NULL, pattern->kind == HL_PATTERN_LINE ? judge_line : judge_name, pattern);
    /* An exact match has the whole word, and beats all others. */
    g_autoptr(GPtrArray) matches = search(module, &(HlWord){pattern->word, TRUE}, judge_name, pattern);
    if (matches->len > 0 &&
        hl_pattern_score(pattern, ((const HlMatch *)matches->pdata[0])->function) >= HL_SCORE_EXACT)
        return g_steal_pointer(&matches);
    return search(module, &(HlWord){pattern->word}, judge_name, pattern);
}

GPtrArray *hl_module_list(HlModule *module, HlOrigin least)
{
    return search(module, NULL, judge_origin, &least);
}

GPtrArray *hl_module_list_own(HlModule *module)
{
    GPtrArray *matches = hl_module_list(module, HL_ORIGIN_PROGRAM);
    if (matches->len > 0)
        return matches;
    g_ptr_array_unref(matches);
    return hl_module_list(module, HL_ORIGIN_LIBRARY);
}

void hl_module_fail_to_find(HlModule *module, const HlPattern *pattern, GError **error)
{
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    module->ops->bodies(module, NULL, bodies);
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint i = 0; i < bodies->len; i++) {
        const HlBody *body = bodies->pdata[i];
        for (guint32 scope = 0; scope < body->scopes->len; scope++)
            g_ptr_array_add(functions, (gpointer)hl_body_scope(body, scope)->function);
    }
    hl_pattern_fail(pattern, functions, module->name, error);
}
