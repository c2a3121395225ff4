/* A trace's side tables as a block of a recording. */
#pragma once

#include "profile/trace.h"
#include "store/blob.h"

void hl_pack_trace(HlPacker *packer, const HlTrace *trace);

/* Sets `profile->trace`. The profile must have its stacks and threads. */
void hl_unpack_trace(HlProfile *profile, HlUnpacker *blob);
