/* Open addressing with linear probing. */
#include "base/ids.h"

static HlIdSlot *slot_for(const HlIdMap *map, guint64 key)
{
    guint64 hash = (key ^ key >> 32) * G_GUINT64_CONSTANT(0x9e3779b97f4a7c15);
    for (gsize i = hash ^ hash >> 29;; i++) {
        HlIdSlot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->id_plus_one || slot->key == key)
            return slot;
    }
}

static void grow(HlIdMap *map)
{
    HlIdMap old = *map;
    map->capacity = MAX(16, old.capacity * 2);
    map->slots = g_new0(HlIdSlot, map->capacity);
    for (gsize i = 0; i < old.capacity; i++)
        if (old.slots[i].id_plus_one)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    g_free(old.slots);
}

void hl_id_map_clear(HlIdMap *map)
{
    g_free(map->slots);
    *map = (HlIdMap){0};
}

guint32 hl_id_map_get(const HlIdMap *map, guint64 key)
{
    return map->slots ? slot_for(map, key)->id_plus_one - 1 : HL_NO_ID;
}

guint32 hl_id_map_intern(HlIdMap *map, guint64 key, guint32 fresh)
{
    if (map->count * 3 >= map->capacity * 2)
        grow(map);
    HlIdSlot *slot = slot_for(map, key);
    if (!slot->id_plus_one) {
        *slot = (HlIdSlot){key, fresh + 1};
        map->count++;
    }
    return slot->id_plus_one - 1;
}
