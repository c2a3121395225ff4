/* Whatever is unusual makes a name not plain, and so leaves its unit to naming.c. */
#include "module/elf/dwarf/plain_names.h"

#include <dwarf.h>

/* The DIE that names the node's function, as an offset from the unit's header. One outside the unit means
 * that the name is not plain. */
static guint64 origin_of(const HlUnitReader *reader, const HlDieNode *node)
{
    if (node->origin)
        return node->origin - reader->offset;
    HlAttributeWalk walk;
    hl_attribute_walk_init(&walk, reader, node->offset);
    while (walk.has_other_name && hl_attribute_walk_next(&walk))
        if (walk.attribute.name == DW_AT_abstract_origin)
            return hl_attribute_walk_reference(&walk);
    return node->offset;
}

/* C has a linkage name where a declaration has an `asm` label, or Clang's `overloadable`. */
static gboolean may_be_mangled(const char *linkage)
{
    return !linkage || g_str_has_prefix(linkage, "_Z") || g_str_has_prefix(linkage, "_R");
}

/* NULL if it is not plain. */
static const char *name_at(const HlUnitReader *reader, guint64 offset)
{
    if (offset < reader->dies.at)
        return NULL;
    const char *name = NULL;
    HlAttributeWalk walk;
    hl_attribute_walk_init(&walk, reader, offset);
    while ((!name || walk.has_other_name) && hl_attribute_walk_next(&walk)) {
        switch (walk.attribute.name) {
        case DW_AT_name:
            name = hl_attribute_walk_string(&walk);
            break;
        case DW_AT_linkage_name:
        case DW_AT_MIPS_linkage_name:
            if (may_be_mangled(hl_attribute_walk_string(&walk)))
                return NULL;
            break;
        case DW_AT_abstract_origin:
        case DW_AT_specification:
            return NULL;
        default:
            break;
        }
    }
    return walk.values.failed ? NULL : name;
}

guint32 *hl_find_plain_names(const HlUnitReader *reader, GArray *nodes, GPtrArray *names)
{
    if (reader->language != HL_LANGUAGE_C)
        return NULL;
    g_autofree guint32 *name_of_node = g_new(guint32, nodes->len + 1);
    g_auto(HlIdMap) by_origin = {0};
    for (guint32 i = 0; i < nodes->len; i++) {
        const HlDieNode *node = hl_at(nodes, HlDieNode, i);
        name_of_node[i] = HL_NO_ID;
        if (!node->is_physical && !node->is_inlined)
            continue;
        guint64 origin = origin_of(reader, node);
        name_of_node[i] = hl_id_map_intern(&by_origin, origin, names->len);
        if (name_of_node[i] < names->len)
            continue;
        const char *name = name_at(reader, origin);
        if (!name)
            return NULL;
        g_ptr_array_add(names, (gpointer)name);
    }
    return g_steal_pointer(&name_of_node);
}
