/* Matches the user's patterns across modules. */
#include "record/trace/choice.h"

#include "module/origin.h"

typedef struct {
    HlPattern *pattern;
    guint least_score;
    gboolean has_matched;
} Wish;

struct HlChoice {
    GArray *wishes;
    gboolean is_all;
};

static void clear_wish(gpointer wish)
{
    hl_pattern_free(((Wish *)wish)->pattern);
}

HlChoice *hl_choice_new(const HlTraceOptions *options)
{
    HlChoice *choice = g_new(HlChoice, 1);
    *choice = (HlChoice){hl_array_new(Wish), options->is_all};
    g_array_set_clear_func(choice->wishes, clear_wish);
    for (char **text = options->functions; text && *text; text++)
        hl_push(choice->wishes, Wish, hl_pattern_new(*text));
    return choice;
}

void hl_choice_free(HlChoice *choice)
{
    g_array_unref(choice->wishes);
    g_free(choice);
}

gboolean hl_choice_is_by_name(const HlChoice *choice)
{
    return choice->wishes->len > 0;
}

static gboolean is_system_library(const HlModule *module)
{
    return !module->is_executable && hl_is_system_module(module->path);
}

/* NULL if nothing matches well enough. A part of a name is never taken for a function of the system's, and an
 * address is the executable's. */
static GPtrArray *find(const Wish *wish, HlModule *module, guint *score)
{
    const HlPattern *pattern = wish->pattern;
    gboolean is_name = pattern->kind == HL_PATTERN_NAME;
    if ((is_system_library(module) && (!is_name || wish->least_score >= HL_SCORE_OWN)) ||
        (pattern->kind == HL_PATTERN_ADDRESS && !module->is_executable))
        return NULL;
    g_autoptr(GPtrArray) matches = hl_module_find(module, pattern);
    if (matches->len == 0)
        return NULL;
    *score = is_name ? hl_pattern_score(pattern, ((const HlMatch *)matches->pdata[0])->function) : 1;
    if (*score < wish->least_score || (is_system_library(module) && *score < HL_SCORE_EXACT))
        return NULL;
    return g_steal_pointer(&matches);
}

void hl_choice_settle(HlChoice *choice, GPtrArray *modules)
{
    for (guint i = 0; i < choice->wishes->len; i++) {
        Wish *wish = hl_at(choice->wishes, Wish, i);
        for (guint j = 0; j < modules->len; j++) {
            guint score = 0;
            g_autoptr(GPtrArray) matches = find(wish, modules->pdata[j], &score);
            if (matches)
                wish->least_score = score;
            wish->has_matched |= matches != NULL;
        }
    }
}

static gboolean has_any_source(GPtrArray *matches)
{
    for (guint i = 0; i < matches->len; i++)
        if (((const HlMatch *)matches->pdata[i])->function->file)
            return TRUE;
    return FALSE;
}

/* An installed program counts as the user's own if it is the one that they named and has debug info. A shell
 * that only starts their program has none. A few symbols without debug info, which pass for the user's own,
 * must not stand in for the rest of it. */
static GPtrArray *list_own(HlModule *module, gboolean is_subject)
{
    if (!is_subject)
        return hl_is_system_module(module->path) ? NULL : hl_module_list(module, HL_ORIGIN_OWN);
    g_autoptr(GPtrArray) own = hl_module_list(module, HL_ORIGIN_OWN);
    if (has_any_source(own) || (hl_is_system_module(module->path) && hl_module_debug_advice(module)))
        return g_steal_pointer(&own);
    return hl_module_list(module, HL_ORIGIN_PROGRAM);
}

GPtrArray *hl_choice_select(HlChoice *choice, HlModule *module, gboolean is_subject)
{
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < choice->wishes->len; i++) {
        Wish *wish = hl_at(choice->wishes, Wish, i);
        guint score = 0;
        GPtrArray *matches = find(wish, module, &score);
        if (matches)
            g_ptr_array_add(lists, matches);
        wish->has_matched |= matches != NULL;
    }
    if (hl_choice_is_by_name(choice))
        return lists;
    GPtrArray *matches =
        choice->is_all ? hl_module_list(module, HL_ORIGIN_TOOLCHAIN) : list_own(module, is_subject);
    if (matches)
        g_ptr_array_add(lists, matches);
    return lists;
}

gboolean hl_choice_check(const HlChoice *choice, HlModule *module, GError **error)
{
    for (guint i = 0; i < choice->wishes->len; i++) {
        const Wish *wish = hl_at(choice->wishes, Wish, i);
        if (wish->has_matched)
            continue;
        if (!module)
            return hl_fail(error, HL_ERROR_FAILED, "no function matches `%s`", wish->pattern->text);
        /* Its own error would be taken to mean that the program was not found. */
        g_autoptr(GError) cause = NULL;
        hl_module_fail_to_find(module, wish->pattern, &cause);
        return hl_fail(error, HL_ERROR_USAGE, "%s", cause->message);
    }
    return TRUE;
}
