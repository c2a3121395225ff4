/* Steps over the expressions of the Itanium mangling, which are written in prefix notation. */
#include "module/itanium/private.h"

/* clang-format off */
static const HlOperator operators[] = {
    {"aN", "&=", "ee"},  {"aS", "=", "ee"},    {"aa", "&&", "ee"},  {"ad", "&", "e"},    {"an", "&", "ee"},
    {"cl", "()", "l"},   {"cm", ",", "ee"},    {"co", "~", "e"},    {"dV", "/=", "ee"},  {"de", "*", "e"},
    {"dv", "/", "ee"},   {"eO", "^=", "ee"},   {"eo", "^", "ee"},   {"eq", "==", "ee"},  {"ge", ">=", "ee"},
    {"gt", ">", "ee"},   {"ix", "[]", "ee"},   {"lS", "<<=", "ee"}, {"le", "<=", "ee"},  {"ls", "<<", "ee"},
    {"lt", "<", "ee"},   {"mI", "-=", "ee"},   {"mL", "*=", "ee"},  {"mi", "-", "ee"},   {"ml", "*", "ee"},
    {"mm", "--", "_e"},  {"ne", "!=", "ee"},   {"ng", "-", "e"},    {"nt", "!", "e"},    {"oR", "|=", "ee"},
    {"oo", "||", "ee"},  {"or", "|", "ee"},    {"pL", "+=", "ee"},  {"pl", "+", "ee"},   {"pm", "->*", "ee"},
    {"pp", "++", "_e"},  {"ps", "+", "e"},     {"pt", "->", "ee"},  {"rM", "%=", "ee"},  {"rS", ">>=", "ee"},
    {"rm", "%", "ee"},   {"rs", ">>", "ee"},   {"ss", "<=>", "ee"},
    {"aw", " co_await", "e"}, {"dl", " delete", "e"}, {"da", " delete[]", "e"}, {"nw", " new", "n"},
    {"na", " new[]", "n"},
    /* Casts, and sizeof, alignof, typeid, noexcept and throw. */
    {"cc", NULL, "te"},  {"dc", NULL, "te"},   {"rc", NULL, "te"},  {"sc", NULL, "te"},  {"cv", NULL, "tc"},
    {"st", NULL, "t"},   {"sz", NULL, "e"},    {"at", NULL, "t"},   {"az", NULL, "e"},   {"ti", NULL, "t"},
    {"te", NULL, "e"},   {"nx", NULL, "e"},    {"tw", NULL, "e"},   {"tr", NULL, ""},
    /* Members, the conditional operator, calls without argument-dependent lookup, and global names. */
    {"dt", NULL, "ee"},  {"ds", NULL, "ee"},   {"so", NULL, "tev"}, {"mc", NULL, "tev"}, {"qu", NULL, "eee"},
    {"cp", NULL, "l"},   {"gs", NULL, "e"},
    /* Packs and folds. */
    {"sp", NULL, "e"},   {"sZ", NULL, "e"},    {"sP", NULL, "a"},   {"fl", NULL, "oe"},  {"fr", NULL, "oe"},
    {"fL", NULL, "oee"}, {"fR", NULL, "oee"},
    /* Braced lists and their designators. */
    {"il", NULL, "l"},   {"tl", NULL, "tl"},   {"di", NULL, "se"},  {"dx", NULL, "ee"},  {"dX", NULL, "eee"},
    /* Requires-expressions, and the compiler's built-ins. */
    {"rq", NULL, "r"},   {"rQ", NULL, "pr"},   {"u", NULL, "sa"},
};
/* clang-format on */

const HlOperator *hl_mangled_take_operator(HlMangled *reader)
{
    for (guint i = 0; i < G_N_ELEMENTS(operators); i++)
        if (*reader->at == *operators[i].code && hl_mangled_take(reader, operators[i].code))
            return &operators[i];
    return NULL;
}

static void skip_until(HlMangled *reader, const char *end, void (*skip_item)(HlMangled *reader))
{
    while (!reader->failed && !hl_mangled_take(reader, end))
        skip_item(reader);
}

static void skip_requirement(HlMangled *reader)
{
    if (hl_mangled_take(reader, "X")) {
        hl_mangled_skip_expression(reader);
        hl_mangled_take(reader, "N");
        if (hl_mangled_take(reader, "R"))
            hl_mangled_skip_name(reader);
    } else if (hl_mangled_take(reader, "T")) {
        hl_mangled_skip_type(reader);
    } else if (!hl_mangled_skip_requires_clause(reader)) {
        hl_mangled_fail(reader);
    }
}

/* A number or the digits of a float, and the E that ends it. */
static void skip_value(HlMangled *reader)
{
    hl_mangled_skip_all(reader, G_CSET_DIGITS G_CSET_a_2_z "_");
    hl_mangled_expect(reader, "E");
}

static void skip_operand(HlMangled *reader, char kind)
{
    switch (kind) {
    case 'e':
        hl_mangled_skip_expression(reader);
        break;
    case 't':
        hl_mangled_skip_type(reader);
        break;
    case 's':
        hl_mangled_source_name(reader, NULL);
        break;
    case 'o':
        if (!hl_mangled_take_operator(reader))
            hl_mangled_fail(reader);
        break;
    case 'v':
        skip_value(reader);
        break;
    case '_': /* the mark of a prefix increment */
        hl_mangled_take(reader, "_");
        break;
    case 'l':
        skip_until(reader, "E", hl_mangled_skip_expression);
        break;
    case 'a':
        skip_until(reader, "E", hl_mangled_skip_template_argument);
        break;
    case 'p': /* parameters */
        skip_until(reader, "_", hl_mangled_skip_type);
        break;
    case 'r':
        skip_until(reader, "E", skip_requirement);
        break;
    case 'c': /* what a conversion converts: one expression, or a list */
        skip_operand(reader, hl_mangled_take(reader, "_") ? 'l' : 'e');
        break;
    default: /* `new`: its placement, its type and its initialiser */
        skip_until(reader, "_", hl_mangled_skip_expression);
        hl_mangled_skip_type(reader);
        hl_mangled_take(reader, "pi");
        skip_operand(reader, g_str_has_prefix(reader->at, "il") ? 'e' : 'l');
    }
}

static void skip_literal(HlMangled *reader)
{
    if (hl_mangled_take(reader, "_Z") || hl_mangled_take(reader, "Z")) {
        hl_mangled_skip_encoding(reader);
        hl_mangled_expect(reader, "E");
    } else {
        hl_mangled_skip_type(reader);
        skip_value(reader);
    }
}

/* fpT for `this`; else fp or fL LEVEL p, then qualifiers, a number and _. */
static void skip_function_parameter(HlMangled *reader)
{
    if (hl_mangled_take(reader, "fpT"))
        return;
    reader->at += strlen("fp");
    hl_mangled_skip_all(reader, G_CSET_DIGITS "prVK");
    hl_mangled_expect(reader, "_");
}

static void skip_simple_id(HlMangled *reader)
{
    hl_mangled_source_name(reader, NULL);
    hl_mangled_skip_template_arguments(reader);
}

/* A name that depends on a template parameter, such as `T::value` or `std::is_integral_v<T>`. */
static void skip_unresolved_name(HlMangled *reader)
{
    if (hl_mangled_take(reader, "srN")) {
        hl_mangled_skip_type(reader);
        skip_until(reader, "E", skip_simple_id);
    } else if (hl_mangled_take(reader, "sr")) {
        if (g_ascii_isdigit(*reader->at))
            skip_until(reader, "E", skip_simple_id);
        else
            hl_mangled_skip_type(reader);
    }
    if (hl_mangled_take(reader, "dn")) {
        hl_mangled_skip_type(reader);
    } else if (hl_mangled_take(reader, "on")) {
        hl_mangled_operator_name(reader, NULL);
        hl_mangled_skip_template_arguments(reader);
    } else {
        skip_simple_id(reader);
    }
}

static void skip_expression(HlMangled *reader)
{
    const char *at = reader->at;
    const HlOperator *found;
    if (hl_mangled_take(reader, "L"))
        skip_literal(reader);
    else if (*at == 'T')
        hl_mangled_skip_template_parameter(reader);
    else if (g_str_has_prefix(at, "fp") || (g_str_has_prefix(at, "fL") && g_ascii_isdigit(at[2])))
        skip_function_parameter(reader);
    else if ((found = hl_mangled_take_operator(reader)))
        for (const char *kind = found->operands; *kind; kind++)
            skip_operand(reader, *kind);
    else
        skip_unresolved_name(reader);
}

void hl_mangled_skip_expression(HlMangled *reader)
{
    hl_mangled_nest(reader, skip_expression);
}
