/* A heap profile's side tables as a block of a recording. */
#pragma once

#include "profile/heap.h"
#include "store/blob.h"

void hl_pack_heap(HlPacker *packer, const HlHeap *heap);

/* Sets `profile->heap`. The profile must have its stacks. */
void hl_unpack_heap(HlProfile *profile, HlUnpacker *blob);
