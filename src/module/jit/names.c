/* From the names in JITs' logs to the names that people wrote.
 *
 *   .NET   instance float64 [App] Shapes.Circle::Area(int32)[OptimizedTier1]
 *   Mono   Shapes.Circle:Area (int)
 *   V8     JS:*area /src/shapes.js:12:14 */
#include "module/jit/private.h"

typedef struct {
    const char *theirs;
    const char *ours;
} Spelling;

static const Spelling clr_tiers[] = {{"[QuickJitted]", "tier0"},
                                     {"[InstrumentedTier]", "tier0-instrumented"},
                                     {"[OptimizedTier1OSR]", "osr"},
                                     {"[InstrumentedTierOptimized]", "tier1-instrumented"},
                                     {"[OptimizedTier1]", "tier1"},
                                     {"[Optimized]", "full-opts"},
                                     {"[MinOptJitted]", "min-opts"},
                                     {"[PreJIT]", "precompiled"},
                                     {NULL}};

static const Spelling v8_tiers[] = {
    {"~", "interpreted"}, {"^", "baseline"},      {"+", "maglev"}, {"*", "turbofan"},
    {"o+", "maglev-osr"}, {"o*", "turbofan-osr"}, {NULL}};

static const char *const v8_kinds[] = {
    "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:", NULL};

static const char *after_v8_kind(const char *name)
{
    for (const char *const *kind = v8_kinds; *kind; kind++)
        if (g_str_has_prefix(name, *kind))
            return name + strlen(*kind);
    return NULL;
}

HlJitDialect hl_jit_dialect(const char *name)
{
    const char *colon = strchr(name, ':');
    if (after_v8_kind(name))
        return HL_JIT_V8;
    if (!colon || !strchr(colon, '(') || g_str_has_prefix(name, "RegExp:"))
        return HL_JIT_OTHER;
    if (colon[1] == ':')
        return g_strrstr_len(name, colon - name, "] ") ? HL_JIT_CLR : HL_JIT_OTHER;
    return strstr(colon, " (") && g_str_has_suffix(name, ")") ? HL_JIT_MONO : HL_JIT_OTHER;
}

static const char *tier_of_method(const char *text, HlJitDialect dialect)
{
    if (dialect == HL_JIT_MONO)
        return "jit";
    const Spelling *tier = clr_tiers;
    while (tier->theirs && !g_str_has_suffix(text, tier->theirs))
        tier++;
    return tier->ours;
}

/* Cuts ":NUMBER" off the end; 0 if there is none. */
static guint32 cut_number(char *text)
{
    char *colon = strrchr(text, ':');
    guint64 number = 0;
    if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 0, G_MAXUINT32, &number, NULL))
        *colon = '\0';
    return (guint32)number;
}

/* Cuts " SCRIPT:LINE:COLUMN" off the end, and gives SCRIPT or NULL. Both parts may hold spaces. */
static const char *cut_script(char *name, guint32 *line)
{
    char *space = strstr(name, " /");
    space = space ? space : strrchr(name, ' ');
    if (!space)
        return NULL;
    *space = '\0';
    guint32 column = cut_number(space + 1);
    *line = cut_number(space + 1);
    *line = *line ? *line : column;
    return space[1] ? space + 1 : NULL;
}

char *hl_jit_script(const char *name)
{
    g_autofree char *copy = g_strdup(name);
    guint32 line;
    return g_strdup(cut_script(copy, &line));
}

static const char *name_script(HlFunction *function, const char *text, GStringChunk *strings)
{
    const Spelling *tier = v8_tiers;
    while (tier->theirs && !g_str_has_prefix(text, tier->theirs))
        tier++;
    text += tier->theirs ? strlen(tier->theirs) : 0;
    g_autofree char *name = g_strdup(text + (tier->theirs && *text == '\''));
    const char *script = cut_script(name, &function->line);
    g_autofree char *path = script ? g_filename_from_uri(script, NULL, NULL) : NULL;
    function->file = hl_intern(strings, path ? path : script);
    g_autofree char *anonymous = g_strdup_printf("{anonymous:%u}", function->line);
    function->name = function->instance = hl_intern(strings, *name ? name : anonymous);
    function->origin =
        !function->file || g_str_has_prefix(function->file, "node:") ? HL_ORIGIN_TOOLCHAIN : HL_ORIGIN_OWN;
    return tier->ours;
}

void hl_jit_name(HlFunction *function, const HlJitLoad *load, HlJitCode *code, GStringChunk *strings)
{
    HlJitDialect dialect = hl_jit_dialect(load->name);
    const char *tier = NULL;
    function->name = function->instance = load->name;
    function->origin = HL_ORIGIN_LIBRARY;
    if (hl_jit_name_plainly(function, load->name, strings))
        return;
    if (dialect == HL_JIT_V8) {
        tier = name_script(function, after_v8_kind(load->name), strings);
    } else if (dialect != HL_JIT_OTHER) {
        hl_jit_name_managed(function, load->name, code, strings);
        tier = tier_of_method(load->name, dialect);
    }
    if (load->function)
        *function = hl_function_copy(load->function, strings);
    g_autofree char *instance = tier ? g_strdup_printf("%s [%s]", function->instance, tier) : NULL;
    function->instance = tier ? hl_intern(strings, instance) : function->instance;
}

char *hl_jit_tier_of(const HlFunction *function)
{
    const char *open = g_strrstr(function->instance, " [");
    if (!open || strcmp(function->instance, function->name) == 0)
        return NULL;
    return g_strndup(open + 2, strcspn(open + 2, "]"));
}

gboolean hl_jit_is_stub(const char *name)
{
    return g_str_has_prefix(name, "stub ");
}
