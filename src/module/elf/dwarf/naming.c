/* Names the function of a DIE: from its linkage name, or else from the DIEs that enclose it, as GCC gives
 * no linkage name to lambdas and static C++ functions. Where no DIEs enclose it, sparse.c takes over. */
#include "module/elf/dwarf/sparse.h"
#include "module/itanium/outline.h"
#include "module/name_parts.h"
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

/* Clang gives some regions a name, and others only a linkage name. */
static gboolean is_region(Attributes attributes)
{
    return hl_is_region_name(text_of(attributes.name.code ? attributes.name : attributes.linkage));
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

char *hl_die_qualified_name(HlDwarf *dwarf, Dwarf_Die die)
{
    g_autofree char *text = spell_qualified(dwarf, die, HL_LANGUAGE_CXX);
    HlFunction named = {.language = HL_LANGUAGE_CXX};
    hl_name_from_text(&named, text, dwarf->scratch);
    return g_strdup(named.name);
}

/* The first name behind the pointers and qualifiers of the type that `die` has, or NULL. */
static const char *name_of_type(Dwarf_Die die)
{
    const char *name = NULL;
    for (guint hops = 0; !name && hops < MAX_HOPS && follow(&die, DW_AT_type, &die); hops++)
        name = dwarf_diename(&die);
    return name;
}

/* GCC splits a coroutine into a ramp, which makes the frame, and artificial functions that resume and destroy
 * it. Those have no linkage name, nor has the ramp of a static coroutine. But each has a pointer to the
 * frame, whose type is named after the coroutine's symbol. Gives that symbol, or else NULL. */
static char *symbol_of_coroutine(Dwarf_Die function)
{
    gboolean is_ramp = !dwarf_hasattr_integrate(&function, DW_AT_artificial);
    Dwarf_Die child;
    for (int status = dwarf_child(&function, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != (is_ramp ? DW_TAG_variable : DW_TAG_formal_parameter))
            continue;
        if (is_ramp && !dwarf_hasattr(&child, DW_AT_artificial))
            continue;
        const char *type = name_of_type(child);
        if (type && g_str_has_suffix(type, HL_COROUTINE_FRAME))
            return g_strndup(type, strlen(type) - strlen(HL_COROUTINE_FRAME));
    }
    return NULL;
}

/* Go writes generic arguments in square brackets, also in the middle: `main.(*List[int]).Push`. */
static const char *without_go_generics(const char *name, GStringChunk *strings)
{
    const char *end = name + strlen(name);
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = name; at < end;) {
        if (*at == '[' && at > name && g_ascii_isalnum(at[-1]))
            at = hl_name_skip_group(at, end);
        else
            g_string_append_c(plain, *at++);
    }
    return g_string_chunk_insert(strings, plain->str);
}

/* The arguments of a template that the demangler left out, the DIE's own name has. */
static void refine_cxx(HlFunction *function, Dwarf_Die die, const char *die_name, GStringChunk *strings)
{
    const char *arguments = g_str_has_prefix(die_name, "operator") ? NULL : strchr(die_name, '<');
    if (!arguments || function->closure_depth > 0 || !strstr(function->instance, HL_OMITTED_ARGUMENTS))
        return;
    g_autoptr(GString) instance = g_string_new(function->name);
    g_string_append(instance, arguments);
    die = declaration_of(die);
    append_parameters(instance, &die);
    function->instance = g_string_chunk_insert(strings, instance->str);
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
        g_autofree char *instance = g_strconcat(owner, "::", die_name, NULL);
        function->instance = g_string_chunk_insert(strings, instance);
        return;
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

/* GCC places a lambda only by its class, which has no name. A coroutine's other parents say nothing of where
 * it is. */
static void place_by_parent(HlDwarf *dwarf, Dwarf_Die die, gboolean is_coroutine, HlFunction *function)
{
    die = declaration_of(die);
    if (!hl_die_parent(dwarf, &die, &die))
        return;
    gboolean is_lambda = dwarf_tag(&die) == DW_TAG_structure_type && !dwarf_diename(&die);
    if (is_lambda || !is_coroutine)
        place(dwarf, attributes_of(die), function);
}

static gboolean is_qualified(const HlFunction *function)
{
    return function->language == HL_LANGUAGE_CXX || function->language == HL_LANGUAGE_RUST;
}

/* `function->linkage` is set. The strings last until the next function is named. */
static void spell(HlDwarf *dwarf, Dwarf_Die *die, const char *name, HlFunction *function)
{
    GStringChunk *strings = dwarf->scratch;
    if (function->linkage &&
        (!name || g_str_has_prefix(function->linkage, "_Z") || g_str_has_prefix(function->linkage, "_R"))) {
        hl_name_from_symbol(function, function->linkage, strings);
    } else if (is_qualified(function) && !function->linkage) {
        g_autofree char *text = spell_qualified(dwarf, *die, function->language);
        hl_name_from_text(function, text, strings);
    } else {
        function->name = function->instance = name ? name : "{unnamed}";
        if (strchr(function->name, '[') && dwarf_srclang(&hl_dwarf_unit(dwarf, die->cu)->die) == DW_LANG_Go)
            function->name = without_go_generics(function->name, strings);
    }
    if (function->language == HL_LANGUAGE_RUST && name)
        refine_rust(function, name, strings);
}

static HlUnit *declaring_unit(HlDwarf *dwarf, Dwarf_Die die)
{
    return hl_dwarf_unit(dwarf, declaration_of(die).cu);
}

/* Whether neither a linkage name nor the DIEs around it give the function's scopes. */
static gboolean is_bare(HlDwarf *dwarf, Dwarf_Die die, const HlFunction *function)
{
    return is_qualified(function) && !function->linkage &&
           !hl_unit_traits(dwarf, declaring_unit(dwarf, die))->has_scopes;
}

static guint8 language_at(HlDwarf *dwarf, HlUnit *unit, const Dwarf_Die *origin)
{
    HlLanguage language = hl_unit_language(hl_dwarf_unit(dwarf, origin->cu));
    return (guint8)(language != HL_LANGUAGE_OTHER ? language : hl_unit_language(unit));
}

const char *hl_dwarf_function_name(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die)
{
    Dwarf_Die origin = hl_die_origin(*die);
    Attributes attributes = attributes_of(origin);
    const char *name = text_of(attributes.name);
    HlFunction function = {.linkage = text_of(attributes.linkage),
                           .language = language_at(dwarf, unit, &origin)};
    gboolean has_bare_name = is_bare(dwarf, origin, &function);
    /* These are named after the function around them. */
    if (is_region(attributes) || (has_bare_name && hl_is_closure_name(name)))
        return hl_dwarf_function(dwarf, unit, die)->name;
    if (has_bare_name && name)
        return name;
    g_string_chunk_clear(dwarf->scratch);
    spell(dwarf, &origin, name, &function);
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

/* GCC nests an OpenMP region's DIE in that of its function, and Clang leaves that to their lines. */
static const HlFunction *function_of_region(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die region)
{
    Dwarf_Die outer = declaration_of(region);
    /* A parent precedes its child, so this ends. */
    while (hl_die_parent(dwarf, &outer, &outer) && dwarf_tag(&outer) == DW_TAG_subprogram)
        if (!is_region(attributes_of(hl_die_origin(outer))))
            return hl_dwarf_function(dwarf, unit, &outer);
    return hl_function_around(dwarf, unit, &region);
}

static void place_and_name(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die, Attributes attributes,
                           HlFunction *function)
{
    const char *name = text_of(attributes.name);
    place(dwarf, attributes, function);
    function->linkage = text_of(attributes.linkage);
    gboolean may_be_coroutine = !function->linkage && function->language == HL_LANGUAGE_CXX;
    g_autofree char *coroutine = may_be_coroutine ? symbol_of_coroutine(*die) : NULL;
    if (coroutine)
        function->linkage = hl_intern(dwarf->module->strings, coroutine);
    /* A region whose function has no DIE is still named after that function's symbol. */
    if (hl_is_region_name(name)) {
        function->linkage = name;
        name = NULL;
    }
    if (is_bare(dwarf, *die, function)) {
        hl_describe_bare_function(dwarf, unit, die, function);
        if (function->language == HL_LANGUAGE_RUST && function->linkage && name)
            refine_rust(function, name, dwarf->scratch);
        return;
    }
    if (!function->file && function->language == HL_LANGUAGE_CXX)
        place_by_parent(dwarf, *die, coroutine != NULL, function);
    if (!function->file)
        hl_place_by_lines(dwarf, unit, die, function);
    spell(dwarf, die, name, function);
    if (function->language != HL_LANGUAGE_CXX)
        return;
    if (name)
        refine_cxx(function, *die, name, dwarf->scratch);
    g_autofree char *written =
        hl_without_inline_namespaces(dwarf, declaring_unit(dwarf, *die), function->name);
    function->name = g_string_chunk_insert(dwarf->scratch, written);
}

static void describe(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die, Attributes attributes,
                     HlFunction *function)
{
    const HlFunction *around = is_region(attributes) ? function_of_region(dwarf, unit, *die) : NULL;
    if (around) {
        *function = *around;
        return;
    }
    place_and_name(dwarf, unit, die, attributes, function);
    GStringChunk *strings = dwarf->module->strings;
    if (function->name != text_of(attributes.name) || function->instance != function->name) {
        gboolean is_generic = g_strcmp0(function->instance, function->name) != 0;
        function->name = hl_intern(strings, function->name);
        function->instance = is_generic ? g_string_chunk_insert(strings, function->instance) : function->name;
        function->signature = hl_intern(strings, function->signature);
    }
    function->origin = (guint8)origin_of(dwarf, function);
    g_string_chunk_clear(dwarf->scratch);
}

const HlFunction *hl_dwarf_function(HlDwarf *dwarf, HlUnit *unit, Dwarf_Die *die)
{
    Dwarf_Die origin = hl_die_origin(*die);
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
    if (hl_id_map_intern(&dwarf->functions, (guintptr)origin.addr, id) == all->len) {
        /* Describing it may ask for other functions, which in a damaged file may lead back to this one. */
        HlFunction *function = hl_module_new_function(dwarf->module);
        *function = (HlFunction){.name = "{unnamed}", .instance = "{unnamed}", .language = language};
        describe(dwarf, unit, &origin, attributes, function);
    }
    return all->pdata[id];
}
