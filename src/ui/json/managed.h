/* The keys of "heap" that are about a managed heap. */
#pragma once

#include "profile/managed.h"
#include "ui/json/json.h"

void hl_json_managed_heap(json_object *heap, const HlSites *sites);
