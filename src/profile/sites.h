/* A heap profile by site: the nearest line of the user's own code, with the library call that it made. */
#pragma once

#include "profile/heap.h"
#include "profile/reading.h"

typedef struct {
    guint32 function;
    const char *file;
    guint32 line;
    guint32 via; /* the library function that it called, or HL_NO_ID */
} HlSitePlace;

typedef struct {
    HlSitePlace place;
    guint32 main_stack; /* the one that allocates most often */
    double figures[HL_HEAP_METRICS];
    HlHeapShape shape;
    gint64 *live;          /* at the end of each interval of the timeline; NULL if always 0 */
    gint64 *most;          /* in each interval; NULL likewise */
    gboolean kept_growing; /* through each of the last three quarters of the run */
} HlSite;

typedef struct {
    const HlReading *reading;
    const HlHeap *heap;
    HlSite total;
    GArray *sites; /* HlSite, by the reading's metric */
} HlSites;

/* NULL unless the profile has heap tables. Borrows `reading`, and obeys its filters. */
HlSites *hl_sites_new(const HlReading *reading);
void hl_sites_free(HlSites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlSites, hl_sites_free)

/* As hl_heap_knows. The figures of a metric that is not known are 0, and mean nothing. */
gboolean hl_sites_know(const HlSites *sites, HlHeapMetric metric);

gint64 hl_site_most_live(const HlSites *sites, const HlSite *site);

/* The sites (const HlSite *) that hold the most at some time, largest first. */
GPtrArray *hl_sites_on_timeline(const HlSites *sites, guint limit);

/* The same query with every inlined frame, and perhaps another metric; NULL if there is no such metric. */
HlReading *hl_reading_in_full(const HlReading *reading, const char *metric);

/* Of a path of such a reading. Without a frame of the user's, the site is the innermost frame of a
 * dependency, or else the innermost of all. */
HlSitePlace hl_site_of_path(const HlReading *reading, guint32 path);

/* Numbers sites from 0, in the order in which they are first seen. All zeros is an empty one. */
typedef struct {
    HlIdMap files;
    HlIdMap homes;
    HlIdMap lines;
} HlSiteIds;

guint32 hl_site_id(HlSiteIds *ids, const HlSitePlace *place);
void hl_site_ids_clear(HlSiteIds *ids);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HlSiteIds, hl_site_ids_clear)
