/* The search in a target whose code is generated as it runs. Making the code takes a run for each variant, so
 * a match has no copies, and only the function that is chosen gets compiled. */
#pragma once

#include "search/search.h"

/* What hl_search_function does for such a target. */
HlSearchResult *hl_search_declarations(HlTarget *target, GError **error);

/* A result with every function, or with only the benchmarks. */
HlSearchResult *hl_search_all_declarations(HlTarget *target, gboolean only_benchmarks, GError **error);

/* One function in each variant and tier. */
typedef struct {
    GPtrArray *listings; /* HlListing */
    GPtrArray *titles;   /* for each listing */
    gboolean has_failures;
    GPtrArray *code; /* HlGeneratedCode, which the listings refer to */
} HlVariantListings;

/* A variant that fails gets a warning, and costs only its own listings. */
HlVariantListings *hl_search_variant_listings(HlTarget *target, const HlSearchResult *result,
                                              const HlMatch *match, HlTier tier, HlLister *lister,
                                              GError **error);
void hl_variant_listings_free(HlVariantListings *listings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HlVariantListings, hl_variant_listings_free)
