/* Turns Callgrind's places into a Profile's locations. An address is left to our own resolver, which knows
 * what was inlined there. */
#pragma once

#include "profile/profile.h"
#include "record/count/callgrind.h"

/* For a place that has no address, or whose object cannot be used. */
typedef guint32 HlLocateByName(const HlCallgrindPlace *place, const HlCallgrindFunction *function,
                               gpointer data);

/* Only the first three are needed. */
typedef struct {
    const HlCallgrind *data;
    HlProfile *profile;
    const HlContext *context;
    gint64 written; /* unless it is 0, an object that is newer than this was rebuilt, and is not used */
    HlLocateByName *by_name; /* with NULL, such a place is only its function's name */
    gpointer by_name_data;
    GHashTable *modules;    /* from hl_module_cache_new, to share modules among profiles */
    GHashTable *module_ids; /* private */
} HlPlaces;

GHashTable *hl_module_cache_new(void);

guint32 hl_places_locate(HlPlaces *places, const HlCallgrindPlace *place);

void hl_places_clear(HlPlaces *places);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlPlaces, hl_places_clear)
