/* The names of the Itanium mangling: what is spelled out. */
#include "module/itanium/private.h"

#define MAX_DEPTH 200

/* What the end of a function's name says about what follows it. */
typedef struct {
    gboolean is_template;
    gboolean lacks_return_type; /* a constructor, destructor or conversion */
    const char *qualifiers;     /* as mangled, up to the first other character */
    gsize class_start;          /* in the output: the last name, which a constructor repeats */
    gsize class_length;
} Name;

static void read_encoding(HlMangled *reader, GString *out);
static void read_name(HlMangled *reader, GString *out, Name *name);

void hl_mangled_nest(HlMangled *reader, void (*production)(HlMangled *reader))
{
    if (reader->depth == MAX_DEPTH)
        hl_mangled_fail(reader);
    if (reader->failed)
        return;
    reader->depth++;
    production(reader);
    reader->depth--;
}

static void put(GString *out, const char *text)
{
    if (out)
        g_string_append(out, text);
}

static gsize length_of(const GString *out)
{
    return out ? out->len : 0;
}

void hl_mangled_source_name(HlMangled *reader, GString *out)
{
    char *text = NULL;
    guint64 length = g_ascii_isdigit(*reader->at) ? g_ascii_strtoull(reader->at, &text, 10) : 0;
    if (length == 0 || strnlen(text, length) < length) {
        hl_mangled_fail(reader);
        return;
    }
    reader->at = text + length;
    if (g_str_has_prefix(text, "_GLOBAL__N"))
        put(out, "(anonymous namespace)");
    else if (out)
        g_string_append_len(out, text, (gssize)length);
}

void hl_mangled_operator_name(HlMangled *reader, GString *out)
{
    put(out, "operator");
    if (hl_mangled_take(reader, "cv")) {
        put(out, " T");
        hl_mangled_skip_type(reader);
    } else if (hl_mangled_take(reader, "li")) {
        put(out, "\"\" ");
        hl_mangled_source_name(reader, out);
    } else {
        const HlOperator *found = hl_mangled_take_operator(reader);
        if (found && found->spelling)
            put(out, found->spelling);
        else
            hl_mangled_fail(reader);
    }
}

/* The first of its kind has no number, and the second has 0. */
static void read_unnamed_number(HlMangled *reader, GString *out)
{
    guint64 number = g_ascii_isdigit(*reader->at) ? g_ascii_strtoull(reader->at, NULL, 10) + 2 : 1;
    hl_mangled_skip_all(reader, G_CSET_DIGITS);
    hl_mangled_expect(reader, "_");
    if (out)
        g_string_append_printf(out, "#%" G_GUINT64_FORMAT "}", number);
}

static void read_lambda(HlMangled *reader, GString *out)
{
    while (!hl_mangled_list_ends(reader))
        if (!hl_mangled_skip_parameter_declaration(reader) && !hl_mangled_skip_requires_clause(reader))
            hl_mangled_skip_type(reader);
    put(out, "{lambda(...)");
    read_unnamed_number(reader, out);
}

static void read_constructor(HlMangled *reader, GString *out, Name *name)
{
    put(out, *reader->at++ == 'D' ? "~" : "");
    gboolean is_inherited = hl_mangled_take(reader, "I");
    if (!hl_mangled_take_any(reader, "012345"))
        hl_mangled_fail(reader);
    if (is_inherited)
        hl_mangled_skip_name(reader);
    g_autofree char *class = out ? g_strndup(out->str + name->class_start, name->class_length) : NULL;
    put(out, class);
    name->lacks_return_type = TRUE;
}

static void read_unqualified_name(HlMangled *reader, GString *out, Name *name)
{
    /* Modules, and the marks of friends and of internal linkage, are no part of what people call it. */
    while (hl_mangled_take(reader, "WP") || hl_mangled_take(reader, "W"))
        hl_mangled_source_name(reader, NULL);
    hl_mangled_take(reader, "F");
    hl_mangled_take(reader, "L");
    name->is_template = FALSE;
    name->lacks_return_type = g_str_has_prefix(reader->at, "cv");
    gsize start = length_of(out);
    if (g_ascii_isdigit(*reader->at)) {
        hl_mangled_source_name(reader, out);
        name->class_start = start;
        name->class_length = length_of(out) - start;
    } else if (hl_mangled_take(reader, "Ul")) {
        read_lambda(reader, out);
    } else if (hl_mangled_take(reader, "Ut")) {
        put(out, "{unnamed type");
        read_unnamed_number(reader, out);
    } else if (*reader->at == 'C' || *reader->at == 'D') {
        read_constructor(reader, out, name);
    } else {
        hl_mangled_operator_name(reader, out);
    }
    while (hl_mangled_take(reader, "B"))
        hl_mangled_source_name(reader, NULL);
}

/* A function's own name refers back only if it is local to another, and then it cannot be spelled. */
static void read_substitution(HlMangled *reader, GString *out, Name *name)
{
    static const char *const standard[][2] = {{"Sa", "allocator"},     {"Sb", "basic_string"},
                                              {"Ss", "basic_string"},  {"Si", "basic_istream"},
                                              {"So", "basic_ostream"}, {"Sd", "basic_iostream"}};
    for (guint i = 0; i < G_N_ELEMENTS(standard); i++) {
        if (!hl_mangled_take(reader, standard[i][0]))
            continue;
        put(out, "std::");
        name->class_start = length_of(out);
        name->class_length = strlen(standard[i][1]);
        put(out, standard[i][1]);
        return;
    }
    hl_mangled_expect(reader, "S");
    hl_mangled_skip_all(reader, G_CSET_DIGITS G_CSET_A_2_Z);
    hl_mangled_expect(reader, "_");
    put(out, "{unnamed}");
}

static void read_part(HlMangled *reader, GString *out, Name *name)
{
    if (hl_mangled_take(reader, "St")) {
        put(out, "std::");
        read_unqualified_name(reader, out, name);
    } else if (*reader->at == 'S') {
        read_substitution(reader, out, name);
    } else if (*reader->at == 'T' || g_str_has_prefix(reader->at, "DT") ||
               g_str_has_prefix(reader->at, "Dt")) {
        hl_mangled_skip_type(reader);
        put(out, "{unnamed}");
    } else {
        read_unqualified_name(reader, out, name);
    }
    /* `operator<` must not run into its arguments. */
    const char *space = out && out->len > 0 && out->str[out->len - 1] == '<' ? " " : "";
    if (hl_mangled_skip_template_arguments(reader)) {
        put(out, space);
        put(out, HL_OMITTED_ARGUMENTS);
        name->is_template = TRUE;
    }
}

static void read_nested_name(HlMangled *reader, GString *out, Name *name)
{
    name->qualifiers = reader->at;
    hl_mangled_skip_all(reader, "rVKROH");
    for (const char *separator = ""; !hl_mangled_list_ends(reader); separator = "::") {
        put(out, separator);
        read_part(reader, out, name);
        /* It marks a variable whose initialiser holds a lambda. */
        hl_mangled_take(reader, "M");
    }
}

static void read_local_name(HlMangled *reader, GString *out, Name *name)
{
    read_encoding(reader, out);
    hl_mangled_expect(reader, "E");
    put(out, "::");
    /* It lies in a default argument. */
    if (hl_mangled_take(reader, "d")) {
        hl_mangled_skip_all(reader, G_CSET_DIGITS);
        hl_mangled_expect(reader, "_");
    }
    if (hl_mangled_take(reader, "s"))
        put(out, "string literal");
    else
        read_name(reader, out, name);
    /* A discriminator tells apart the entities of one name: _7, or __12_. */
    if (reader->at[0] == '_' && g_ascii_isdigit(reader->at[1])) {
        reader->at += 2;
    } else if (hl_mangled_take(reader, "__")) {
        hl_mangled_skip_all(reader, G_CSET_DIGITS);
        hl_mangled_expect(reader, "_");
    }
}

static void read_name(HlMangled *reader, GString *out, Name *name)
{
    if (reader->depth == MAX_DEPTH) {
        hl_mangled_fail(reader);
        return;
    }
    reader->depth++;
    if (hl_mangled_take(reader, "N"))
        read_nested_name(reader, out, name);
    else if (hl_mangled_take(reader, "Z"))
        read_local_name(reader, out, name);
    else
        read_part(reader, out, name);
    reader->depth--;
}

void hl_mangled_skip_name(HlMangled *reader)
{
    read_name(reader, NULL, &(Name){0});
}

static gboolean parameters_end(const HlMangled *reader)
{
    return strchr("EQ._", *reader->at) != NULL;
}

static void put_qualifiers(GString *out, const char *qualifiers)
{
    static const char *const words[][2] = {{"K", " const"}, {"V", " volatile"}, {"R", " &"}, {"O", " &&"}};
    for (guint i = 0; qualifiers && i < G_N_ELEMENTS(words); i++)
        if (memchr(qualifiers, *words[i][0], strspn(qualifiers, "rVKRO")))
            put(out, words[i][1]);
}

static void read_encoding(HlMangled *reader, GString *out)
{
    Name name = {0};
    read_name(reader, out, &name);
    if (parameters_end(reader))
        return;
    if (hl_mangled_take(reader, "Ua9enable_if"))
        hl_mangled_skip_template_arguments(reader);
    if (name.is_template && !name.lacks_return_type)
        hl_mangled_skip_type(reader);
    put(out, "(");
    hl_mangled_take(reader, "v");
    for (const char *parameter = "_"; !parameters_end(reader); parameter = ", _") {
        hl_mangled_skip_type(reader);
        put(out, parameter);
    }
    put(out, ")");
    put_qualifiers(out, name.qualifiers);
    hl_mangled_skip_requires_clause(reader);
}

void hl_mangled_skip_encoding(HlMangled *reader)
{
    read_encoding(reader, NULL);
}

/* What the compiler makes for a function, variable or class. */
static void read_special_prefix(HlMangled *reader, GString *out)
{
    static const struct {
        const char *code;
        const char *words;
        guint offsets;
    } kinds[] = {{"Th", "non-virtual thunk to ", 1},
                 {"Tv", "virtual thunk to ", 2},
                 {"TV", "vtable for "},
                 {"TI", "typeinfo for "},
                 {"TS", "typeinfo name for "},
                 {"GV", "guard variable for "}};
    for (guint i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!hl_mangled_take(reader, kinds[i].code))
            continue;
        put(out, kinds[i].words);
        for (guint offset = 0; offset < kinds[i].offsets; offset++) {
            hl_mangled_skip_all(reader, "n" G_CSET_DIGITS);
            hl_mangled_expect(reader, "_");
        }
        return;
    }
    if (*reader->at == 'T')
        hl_mangled_fail(reader);
}

char *hl_itanium_outline(const char *symbol)
{
    HlMangled reader = {symbol};
    GString *out = g_string_new(NULL);
    hl_mangled_expect(&reader, "_Z");
    read_special_prefix(&reader, out);
    read_encoding(&reader, out);
    gboolean is_whole = !reader.failed && (*reader.at == '\0' || *reader.at == '.');
    return g_string_free(out, !is_whole);
}
