/* A hash table from 64-bit keys to 32-bit ids, for hot paths: GHashTable would box every key. */
#pragma once

#include <glib.h>

#define HL_NO_ID G_MAXUINT32

typedef struct {
    guint64 key;
    guint32 id_plus_one;
} __attribute__((packed)) HlIdSlot;

/* All zeros is an empty map. */
typedef struct {
    HlIdSlot *slots;
    gsize capacity;
    gsize count;
} HlIdMap;

void hl_id_map_clear(HlIdMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlIdMap, hl_id_map_clear)

/* HL_NO_ID if absent. */
guint32 hl_id_map_get(const HlIdMap *map, guint64 key);

/* The key's id; a new key gets `fresh`. */
guint32 hl_id_map_intern(HlIdMap *map, guint64 key, guint32 fresh);

static inline guint64 hl_id_pair(guint32 high, guint32 low)
{
    return (guint64)high << 32 | low;
}
