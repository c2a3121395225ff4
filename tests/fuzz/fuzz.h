/* Each target takes any bytes, and uses what it makes of them as the commands would. */
#pragma once

#include "module/module.h"

#include <stdint.h>

void fuzz_profile(GBytes *input, const HlContext *context);
void fuzz_jit_log(GBytes *input, const HlContext *context);
void fuzz_dotnet(GBytes *input, const HlContext *context);
void fuzz_call_frames(GBytes *input, const HlContext *context);
void fuzz_debug_info(GBytes *input, const HlContext *context);

/* Runs the target that HOTLOUPE_FUZZ_TARGET names. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
