/* Steps over the types and template arguments of the Itanium mangling. */
#include "module/itanium/private.h"

/* T_, T3_, or with its level TL0__. */
void hl_mangled_skip_template_parameter(HlMangled *reader)
{
    guint numbers = hl_mangled_take(reader, "TL") ? 2 : 1;
    if (numbers == 1)
        hl_mangled_expect(reader, "T");
    while (numbers-- > 0) {
        hl_mangled_skip_all(reader, G_CSET_DIGITS);
        hl_mangled_expect(reader, "_");
    }
}

gboolean hl_mangled_skip_requires_clause(HlMangled *reader)
{
    if (!hl_mangled_take(reader, "Q"))
        return FALSE;
    hl_mangled_skip_expression(reader);
    return TRUE;
}

static void skip_template_template_parameters(HlMangled *reader)
{
    while (!hl_mangled_list_ends(reader))
        if (!hl_mangled_skip_parameter_declaration(reader) && !hl_mangled_skip_requires_clause(reader))
            hl_mangled_fail(reader);
}

gboolean hl_mangled_skip_parameter_declaration(HlMangled *reader)
{
    gboolean is_pack = hl_mangled_take(reader, "Tp");
    if (hl_mangled_take(reader, "Tk"))
        hl_mangled_skip_name(reader);
    else if (hl_mangled_take(reader, "Tn"))
        hl_mangled_skip_type(reader);
    else if (hl_mangled_take(reader, "Tt"))
        hl_mangled_nest(reader, skip_template_template_parameters);
    else if (!hl_mangled_take(reader, "Ty"))
        return is_pack;
    return TRUE;
}

static void skip_argument_pack(HlMangled *reader)
{
    while (!hl_mangled_list_ends(reader))
        hl_mangled_skip_template_argument(reader);
}

void hl_mangled_skip_template_argument(HlMangled *reader)
{
    hl_mangled_skip_parameter_declaration(reader);
    if (hl_mangled_take(reader, "X")) {
        hl_mangled_skip_expression(reader);
        hl_mangled_expect(reader, "E");
    } else if (hl_mangled_take(reader, "J")) {
        hl_mangled_nest(reader, skip_argument_pack);
    } else if (*reader->at == 'L') {
        hl_mangled_skip_expression(reader);
    } else {
        hl_mangled_skip_type(reader);
    }
}

gboolean hl_mangled_skip_template_arguments(HlMangled *reader)
{
    if (!hl_mangled_take(reader, "I"))
        return FALSE;
    while (!hl_mangled_list_ends(reader))
        if (!hl_mangled_skip_requires_clause(reader))
            hl_mangled_skip_template_argument(reader);
    return TRUE;
}

/* The size of an array, a vector or an integer: a number, an expression or nothing. */
static void skip_dimension(HlMangled *reader)
{
    if (g_ascii_isdigit(*reader->at))
        hl_mangled_skip_all(reader, G_CSET_DIGITS);
    else if (*reader->at != '_')
        hl_mangled_skip_expression(reader);
    hl_mangled_expect(reader, "_");
}

static void skip_function_type(HlMangled *reader)
{
    hl_mangled_take(reader, "Y");
    while (!hl_mangled_take(reader, "RE") && !hl_mangled_take(reader, "OE") && !hl_mangled_list_ends(reader))
        hl_mangled_skip_type(reader);
}

static void skip_type_after_d(HlMangled *reader)
{
    if (hl_mangled_take_any(reader, "pox")) { /* a pack; what may precede a function type */
        hl_mangled_skip_type(reader);
    } else if (hl_mangled_take_any(reader, "tT")) { /* decltype */
        hl_mangled_skip_expression(reader);
        hl_mangled_expect(reader, "E");
    } else if (hl_mangled_take(reader, "O")) { /* noexcept(...) */
        hl_mangled_skip_expression(reader);
        hl_mangled_expect(reader, "E");
        hl_mangled_skip_type(reader);
    } else if (hl_mangled_take(reader, "v")) { /* a vector */
        skip_dimension(reader);
        hl_mangled_skip_type(reader);
    } else if (hl_mangled_take_any(reader, "BU")) { /* _BitInt */
        skip_dimension(reader);
    } else if (hl_mangled_take(reader, "F")) { /* _Float16 and its kin */
        hl_mangled_skip_all(reader, G_CSET_DIGITS);
        hl_mangled_take_any(reader, "_bx");
    } else if (hl_mangled_take_any(reader, "kK")) { /* a constrained `auto` */
        hl_mangled_skip_name(reader);
    } else if (!hl_mangled_take_any(reader, "acdefhinsu")) {
        hl_mangled_fail(reader);
    }
}

static void skip_type(HlMangled *reader)
{
    /* Qualifiers, pointers and references stand before their type. */
    hl_mangled_skip_all(reader, "rVKPROCG");
    /* So do `struct`, `union` and `enum`, where they were written out. */
    if (reader->at[0] == 'T' && reader->at[1] && strchr("sue", reader->at[1]))
        reader->at += strlen("Ts");
    gboolean is_vendor_qualifier = reader->at[0] == 'U' && g_ascii_isdigit(reader->at[1]);
    if (is_vendor_qualifier || *reader->at == 'u') {
        reader->at++;
        hl_mangled_source_name(reader, NULL);
        hl_mangled_skip_template_arguments(reader);
        if (is_vendor_qualifier)
            hl_mangled_skip_type(reader);
    } else if (hl_mangled_take(reader, "D")) {
        skip_type_after_d(reader);
    } else if (hl_mangled_take(reader, "F")) {
        skip_function_type(reader);
    } else if (hl_mangled_take(reader, "A")) {
        skip_dimension(reader);
        hl_mangled_skip_type(reader);
    } else if (hl_mangled_take(reader, "M")) { /* a pointer to a member */
        hl_mangled_skip_type(reader);
        hl_mangled_skip_type(reader);
    } else if (*reader->at == 'T') {
        hl_mangled_skip_template_parameter(reader);
        hl_mangled_skip_template_arguments(reader);
    } else if (!hl_mangled_take_any(reader, "vwbcahstijlmxynofdegz")) {
        hl_mangled_skip_name(reader);
    }
}

void hl_mangled_skip_type(HlMangled *reader)
{
    hl_mangled_nest(reader, skip_type);
}
