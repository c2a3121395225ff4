/* What a site allocates, and for which kind of container, from the library's frames under it. */
#pragma once

#include "profile/sites.h"

typedef enum {
    HL_CONTAINER_OTHER,
    HL_CONTAINER_STREAM, /* a string stream, whose buffer cannot be reserved */
    HL_CONTAINER_STRING,
    HL_CONTAINER_DEQUE,
    HL_CONTAINER_TREE, /* an ordered map or set */
    HL_CONTAINER_HASH_TABLE,
    HL_CONTAINER_LIST,
    HL_CONTAINERS,
} HlContainer;

HlContainer hl_site_container(const HlSites *sites, const HlSite *site);

/* The type of the site's blocks or their elements; NULL if the debug info does not tell. */
char *hl_site_type(const HlSites *sites, const HlSite *site);
