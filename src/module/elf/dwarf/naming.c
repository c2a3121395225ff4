/* Names the function of a DIE: from its linkage name, or else from the DIEs that enclose it, as GCC gives
 * no linkage name to lambdas and static C++ functions. */
#include "module/elf/dwarf/units.h"
#include "module/names.h"

#include <dwarf.h>

/* Bounds every chain of references, which a damaged file may close into a ring. */
#define MAX_HOPS 16

static gboolean follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr(die, attribute, &found), target) != NULL;
}

/* The DIE that stands where the function was declared. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    for (guint hops = 0; hops < MAX_HOPS; hops++)
        if (!follow(&die, DW_AT_abstract_origin, &die) && !follow(&die, DW_AT_specification, &die))
            break;
    return die;
}

static gboolean parent_of(HlDwarf *dwarf, Dwarf_Die *die, Dwarf_Die *parent)
{
    HlUnit *unit = hl_dwarf_unit(dwarf, die->cu);
    const HlDieNode *node = hl_array_floor(hl_unit_nodes(dwarf, unit), dwarf_dieoffset(die));
    return node && node->offset == dwarf_dieoffset(die) && node->parent != HL_NO_ID &&
           hl_unit_die(unit, node->parent, parent);
}

static const char *linkage_name(Dwarf_Die *die)
{
    const char *name = hl_die_string(die, DW_AT_linkage_name);
    return name ? name : hl_die_string(die, DW_AT_MIPS_linkage_name);
}

/* Appends the type that `die` has, as a demangler spells it but without namespaces. */
static void append_type(GString *out, Dwarf_Die die)
{
    gsize start = out->len;
    const char *name = NULL;
    for (guint hops = 0; !name && hops < MAX_HOPS && follow(&die, DW_AT_type, &die); hops++) {
        int tag = dwarf_tag(&die);
        const char *mark = tag == DW_TAG_pointer_type            ? "*"
                           : tag == DW_TAG_reference_type        ? "&"
                           : tag == DW_TAG_rvalue_reference_type ? "&&"
                           : tag == DW_TAG_const_type && hops    ? " const"
                                                                 : "";
        g_string_insert(out, (gssize)start, mark);
        name = dwarf_diename(&die);
    }
    g_string_insert(out, (gssize)start, name ? name : "void");
}

static void append_parameters(GString *out, Dwarf_Die *function)
{
    g_string_append_c(out, '(');
    gsize start = out->len;
    Dwarf_Die child;
    for (int status = dwarf_child(function, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter || dwarf_hasattr(&child, DW_AT_artificial))
            continue;
        if (out->len > start)
            g_string_append(out, ", ");
        append_type(out, child);
    }
    g_string_append_c(out, ')');
}

/* One part of a qualified name, as a demangler would spell it. */
static char *spell_part(Dwarf_Die *die, HlLanguage language)
{
    const char *name = dwarf_diename(die);
    int tag = dwarf_tag(die);
    if (!name)
        return g_strdup(tag == DW_TAG_namespace    ? "(anonymous namespace)"
                        : tag == DW_TAG_subprogram ? "{unnamed}"
                                                   : "{lambda}");
    GString *part = g_string_new(name);
    if (language == HL_LANGUAGE_CXX && tag == DW_TAG_subprogram) {
        /* GCC calls a lambda's constructor <lambda>, which would read as template arguments. */
        g_string_replace(part, "<lambda>", "lambda", 0);
        append_parameters(part, die);
    }
    return g_string_free(part, FALSE);
}

static char *spell_qualified(HlDwarf *dwarf, Dwarf_Die die, HlLanguage language)
{
    GString *text = g_string_new(NULL);
    for (guint hops = 0; hops < MAX_HOPS; hops++) {
        const char *linkage = dwarf_tag(&die) == DW_TAG_subprogram ? linkage_name(&die) : NULL;
        HlFunction outer = {0};
        if (linkage)
            hl_name_from_symbol(&outer, linkage, dwarf->module->strings);
        die = declaration_of(die);
        g_autofree char *part = linkage ? g_strdup(outer.instance) : spell_part(&die, language);
        if (text->len)
            g_string_prepend(text, "::");
        g_string_prepend(text, part);
        if (linkage || !parent_of(dwarf, &die, &die))
            break;
    }
    return g_string_free(text, FALSE);
}

/* What a legacy Rust symbol leaves out, the DIE's own name has: the generic arguments, and whether a
 * closure is really the body of an `async fn`. */
static void refine_rust(HlFunction *function, const char *die_name, GStringChunk *strings)
{
    const char *closure = function->closure_depth == 1 ? g_strrstr(function->name, "::{closure") : NULL;
    if (closure && g_str_has_prefix(die_name, "{async_fn")) {
        g_autofree char *owner = g_strndup(function->name, (gsize)(closure - function->name));
        function->name = hl_intern(strings, owner);
        function->closure_depth = 0;
    }
    if (function->linkage && g_str_has_prefix(function->linkage, "_R"))
        return;
    const char *arguments = strchr(die_name, '<');
    g_autofree char *instance =
        g_strconcat(function->name, arguments ? arguments : function->signature, NULL);
    function->instance = g_string_chunk_insert(strings, instance);
}

static void place(HlDwarf *dwarf, Dwarf_Die *die, HlFunction *function)
{
    function->file = hl_die_file(dwarf, die, DW_AT_decl_file);
    function->line = hl_die_number(die, DW_AT_decl_line);

    /* GCC places a lambda only by its class. */
    Dwarf_Die declaration = declaration_of(*die);
    Dwarf_Die parent;
    if (!function->file && parent_of(dwarf, &declaration, &parent)) {
        function->file = hl_die_file(dwarf, &parent, DW_AT_decl_file);
        function->line = hl_die_number(&parent, DW_AT_decl_line);
    }
}

static void spell(HlDwarf *dwarf, Dwarf_Die *die, HlFunction *function, GStringChunk *strings)
{
    function->linkage = linkage_name(die);
    const char *name = hl_die_string(die, DW_AT_name);
    gboolean is_qualified = function->language == HL_LANGUAGE_CXX || function->language == HL_LANGUAGE_RUST;
    if (function->linkage &&
        (!name || g_str_has_prefix(function->linkage, "_Z") || g_str_has_prefix(function->linkage, "_R"))) {
        hl_name_from_symbol(function, function->linkage, strings);
    } else if (is_qualified && !function->linkage) {
        g_autofree char *text = spell_qualified(dwarf, *die, function->language);
        hl_name_from_text(function, text, strings);
    } else {
        function->name = function->instance = name ? name : "{unnamed}";
    }
    if (function->language == HL_LANGUAGE_RUST && name)
        refine_rust(function, name, strings);
}

static guint8 language_at(HlDwarf *dwarf, const HlUnit *unit, const Dwarf_Die *origin)
{
    HlLanguage language = hl_dwarf_unit(dwarf, origin->cu)->language;
    return (guint8)(language != HL_LANGUAGE_OTHER ? language : unit->language);
}

const char *hl_dwarf_function_name(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die, GStringChunk *strings)
{
    Dwarf_Die origin = *die;
    follow(die, DW_AT_abstract_origin, &origin);
    HlFunction function = {.language = language_at(dwarf, unit, &origin)};
    spell(dwarf, &origin, &function, strings);
    return function.name;
}

const HlFunction *hl_dwarf_function(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die)
{
    Dwarf_Die origin = *die;
    follow(die, DW_AT_abstract_origin, &origin);
    HlFunction *function = g_hash_table_lookup(dwarf->functions, origin.addr);
    if (!function) {
        function = hl_module_new_function(dwarf->module);
        function->language = language_at(dwarf, unit, &origin);
        place(dwarf, &origin, function);
        spell(dwarf, &origin, function, dwarf->module->strings);
        function->origin = (guint8)hl_origin_of(function, dwarf->facts);
        g_hash_table_insert(dwarf->functions, origin.addr, function);
    }
    return function;
}
