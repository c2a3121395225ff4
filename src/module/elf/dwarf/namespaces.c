/* Takes inline namespaces out of C++ names, as people write the names without them. */
#include "module/elf/dwarf/units.h"
#include "module/name_parts.h"

/* Whether `name` up to the end of one of its scopes, which starts at `scope`, is an inline namespace. */
static gboolean is_inline_namespace(HlDwarf *dwarf, HlUnit *unit, const char *name, const char *scope,
                                    const char *scope_end)
{
    GArray *offsets = hl_unit_traits(dwarf, unit)->inline_namespaces;
    for (guint i = 0; offsets && i < offsets->len; i++) {
        Dwarf_Die die;
        if (!dwarf_offdie(dwarf_cu_getdwarf(unit->die.cu), unit->offset + *hl_at(offsets, guint32, i), &die))
            continue;
        const char *own = dwarf_diename(&die);
        if (!own || strlen(own) != (size_t)(scope_end - scope) || !g_str_has_prefix(scope, own))
            continue;
        /* Only now is it worth finding the scopes around it, which scans the unit again. */
        g_autofree char *qualified = hl_die_qualified_name(dwarf, die);
        if (strlen(qualified) == (size_t)(scope_end - name) && g_str_has_prefix(name, qualified))
            return TRUE;
    }
    return FALSE;
}

char *hl_without_inline_namespaces(HlDwarf *dwarf, HlUnit *unit, const char *name)
{
    const char *end = name + strlen(name);
    GString *out = g_string_new(NULL);
    const char *scope = name;
    for (const char *separator; (separator = hl_name_find(scope, end, "::")); scope = separator + 2)
        if (!is_inline_namespace(dwarf, unit, name, scope, separator))
            g_string_append_len(out, scope, separator + 2 - scope);
    return g_string_free(g_string_append(out, scope), FALSE);
}
