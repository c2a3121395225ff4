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

/* What names and places a function. An attribute that is absent has no code. */
typedef struct {
    Dwarf_Attribute name;
    Dwarf_Attribute linkage;
    Dwarf_Attribute file;
    Dwarf_Attribute line;
    Dwarf_Attribute next;
} Attributes;

static int note_attribute(Dwarf_Attribute *attribute, void *data)
{
    Attributes *found = data;
    unsigned code = attribute->code;
    Dwarf_Attribute *slot = code == DW_AT_name                                              ? &found->name
                            : code == DW_AT_linkage_name || code == DW_AT_MIPS_linkage_name ? &found->linkage
                            : code == DW_AT_decl_file                                       ? &found->file
                            : code == DW_AT_decl_line                                       ? &found->line
                            : code == DW_AT_abstract_origin || code == DW_AT_specification  ? &found->next
                                                                                            : NULL;
    if (slot && !slot->code)
        *slot = *attribute;
    return DWARF_CB_OK;
}

/* Through abstract origins and specifications, in one pass over each DIE. */
static Attributes attributes_of(Dwarf_Die die)
{
    Attributes found = {0};
    for (guint hops = 0; hops < MAX_HOPS; hops++) {
        found.next.code = 0;
        dwarf_getattrs(&die, note_attribute, &found, 0);
        if (!found.next.code || !dwarf_formref_die(&found.next, &die))
            break;
    }
    return found;
}

static const char *text_of(Dwarf_Attribute attribute)
{
    return attribute.code ? dwarf_formstring(&attribute) : NULL;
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
        const char *linkage =
            dwarf_tag(&die) == DW_TAG_subprogram ? text_of(attributes_of(die).linkage) : NULL;
        HlFunction outer = {0};
        if (linkage)
            hl_name_from_symbol(&outer, linkage, dwarf->module->strings);
        die = declaration_of(die);
        g_autofree char *part = linkage ? g_strdup(outer.instance) : spell_part(&die, language);
        if (text->len)
            g_string_prepend(text, "::");
        g_string_prepend(text, part);
        if (linkage || !hl_die_parent(dwarf, &die, &die))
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

static void place(HlDwarf *dwarf, Attributes attributes, HlFunction *function)
{
    function->file = hl_attribute_file(dwarf, attributes.file.code ? &attributes.file : NULL);
    function->line = hl_attribute_number(attributes.line.code ? &attributes.line : NULL);
}

/* GCC places a lambda only by its class. */
static void place_by_parent(HlDwarf *dwarf, Dwarf_Die die, HlFunction *function)
{
    die = declaration_of(die);
    if (hl_die_parent(dwarf, &die, &die))
        place(dwarf, attributes_of(die), function);
}

/* The strings last until the next call. */
static void spell(HlDwarf *dwarf, Dwarf_Die *die, const Attributes *attributes, HlFunction *function)
{
    GStringChunk *strings = dwarf->scratch;
    function->linkage = text_of(attributes->linkage);
    const char *name = text_of(attributes->name);
    g_string_chunk_clear(strings);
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

static guint8 language_at(HlDwarf *dwarf, HlUnit *unit, const Dwarf_Die *origin)
{
    HlLanguage language = hl_unit_language(hl_dwarf_unit(dwarf, origin->cu));
    return (guint8)(language != HL_LANGUAGE_OTHER ? language : hl_unit_language(unit));
}

const char *hl_dwarf_function_name(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die)
{
    Dwarf_Die origin = *die;
    follow(die, DW_AT_abstract_origin, &origin);
    HlFunction function = {.language = language_at(dwarf, unit, &origin)};
    Attributes attributes = attributes_of(origin);
    spell(dwarf, &origin, &attributes, &function);
    return function.name;
}

/* That of a function with a file depends on its name only in a program with a main crate, and there only
 * between two origins. */
static HlOrigin origin_of(HlDwarf *dwarf, const HlFunction *function)
{
    guint64 key = (guintptr)function->file;
    guint32 known = hl_id_map_get(&dwarf->origins, key);
    if (known != HL_NO_ID)
        return known;
    HlOrigin origin = hl_origin_of(function, dwarf->facts);
    if (function->file &&
        (!dwarf->facts->main_crate || origin == HL_ORIGIN_TOOLCHAIN || origin == HL_ORIGIN_OWN))
        hl_id_map_intern(&dwarf->origins, key, origin);
    return origin;
}

static void describe(HlDwarf *dwarf, Dwarf_Die *die, Attributes attributes, HlFunction *function)
{
    place(dwarf, attributes, function);
    if (!function->file)
        place_by_parent(dwarf, *die, function);
    spell(dwarf, die, &attributes, function);
    GStringChunk *strings = dwarf->module->strings;
    if (function->name != text_of(attributes.name)) {
        gboolean is_generic = strcmp(function->instance, function->name) != 0;
        function->name = hl_intern(strings, function->name);
        function->instance = is_generic ? g_string_chunk_insert(strings, function->instance) : function->name;
        function->signature = hl_intern(strings, function->signature);
    }
    function->origin = (guint8)origin_of(dwarf, function);
}

const HlFunction *hl_dwarf_function(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die)
{
    Dwarf_Die origin = *die;
    follow(die, DW_AT_abstract_origin, &origin);
    GPtrArray *all = dwarf->module->functions;
    guint32 id = hl_id_map_get(&dwarf->functions, (guintptr)origin.addr);
    if (id != HL_NO_ID)
        return all->pdata[id];
    Attributes attributes = attributes_of(origin);
    guint8 language = language_at(dwarf, unit, &origin);
    /* Every unit describes its inlined functions anew, and a mangled Rust symbol means only one. */
    const char *symbol = language == HL_LANGUAGE_RUST ? text_of(attributes.linkage) : NULL;
    id = symbol && symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R')
             ? hl_id_map_intern(&dwarf->functions, (guintptr)symbol, all->len)
             : all->len;
    if (id == all->len) {
        HlFunction *function = hl_module_new_function(dwarf->module);
        function->language = language;
        describe(dwarf, &origin, attributes, function);
    }
    return all->pdata[hl_id_map_intern(&dwarf->functions, (guintptr)origin.addr, id)];
}
