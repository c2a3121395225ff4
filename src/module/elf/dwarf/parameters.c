/* Where a function finds its parameters. An optimiser that sees all callers may drop some, and move the rest.
 */
#include "module/elf/dwarf/units.h"

#include <dwarf.h>

#define NO_REGISTER (-1)

/* Counts the children of `parent` that have `tag`, and takes the one at `position`. */
static gboolean find_child(Dwarf_Die *parent, int tag, guint position, Dwarf_Die *child)
{
    for (int status = dwarf_child(parent, child); status == 0; status = dwarf_siblingof(child, child))
        if (dwarf_tag(child) == tag && position-- == 0)
            return TRUE;
    return FALSE;
}

/* The copy of a function that was also inlined may list its parameters in any order, or leave some out. */
static gboolean find_parameter(Dwarf_Die *function, guint position, Dwarf_Die *parameter)
{
    Dwarf_Die origin = hl_die_origin(*function);
    Dwarf_Die declared;
    if (!find_child(&origin, DW_TAG_formal_parameter, position, &declared))
        return FALSE;
    for (guint i = 0; find_child(function, DW_TAG_formal_parameter, i, parameter); i++)
        if (hl_die_origin(*parameter).addr == declared.addr)
            return TRUE;
    return FALSE;
}

static gboolean find_member(Dwarf_Die *parameter, const char *name, guint64 *offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    Dwarf_Die member;
    if (!dwarf_formref_die(dwarf_attr_integrate(parameter, DW_AT_type, &attribute), &type))
        return FALSE;
    for (guint i = 0; find_child(&type, DW_TAG_member, i, &member); i++) {
        *offset = hl_attribute_number(dwarf_attr(&member, DW_AT_data_member_location, &attribute));
        if (g_strcmp0(hl_die_string(&member, DW_AT_name), name) == 0)
            return TRUE;
    }
    return FALSE;
}

/* A location is one place, or a series of places that are each followed by the size of their piece. */
static int register_of_piece(const Dwarf_Op *operations, size_t count, guint64 offset)
{
    size_t first = 0;
    for (size_t i = 0; i < count && offset > 0; i++) {
        if (operations[i].atom != DW_OP_piece)
            continue;
        if (operations[i].number > offset)
            return NO_REGISTER;
        offset -= operations[i].number;
        first = i + 1;
    }
    gboolean is_alone =
        first + 1 == count || (first + 1 < count && operations[first + 1].atom == DW_OP_piece);
    gboolean is_register =
        is_alone && operations[first].atom >= DW_OP_reg0 && operations[first].atom <= DW_OP_reg31;
    return offset == 0 && is_register ? operations[first].atom - DW_OP_reg0 : NO_REGISTER;
}

int hl_dwarf_parameter_register(HlDwarf *dwarf, guint64 entry, guint position, const char *member)
{
    const HlCodeRange *code = hl_dwarf_function_at(dwarf, entry);
    Dwarf_Die function;
    Dwarf_Die parameter;
    guint64 offset = 0;
    if (!code || !hl_unit_die(code->unit, code->node, &function) ||
        !find_parameter(&function, position, &parameter) ||
        (member && !find_member(&parameter, member, &offset)))
        return NO_REGISTER;
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_getlocation_addr(dwarf_attr(&parameter, DW_AT_location, &location), entry, &operations, &count,
                               1) != 1)
        return NO_REGISTER;
    return register_of_piece(operations, count, offset);
}
