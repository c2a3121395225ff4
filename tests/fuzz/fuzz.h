/* Each target takes any bytes, and uses what it makes of them as the commands would. */
#pragma once

#include "module/module.h"

#include <stdint.h>

void fuzz_profile(GBytes *input, const HlContext *context);
void fuzz_callgrind(GBytes *input, const HlContext *context);
void fuzz_remarks(GBytes *input, const HlContext *context);
void fuzz_jit_log(GBytes *input, const HlContext *context);
void fuzz_dotnet(GBytes *input, const HlContext *context);
void fuzz_call_frames(GBytes *input, const HlContext *context);
void fuzz_debug_info(GBytes *input, const HlContext *context);
void fuzz_package(GBytes *input, const HlContext *context);
void fuzz_jump_tables(GBytes *input, const HlContext *context);

/* For a parser that takes a path: writes a temporary file whose name ends in `suffix`. The caller removes the
 * file, and frees the path. */
char *fuzz_write_file(HlCursor contents, const char *suffix);

static inline HlCursor fuzz_cursor(GBytes *input)
{
    return hl_cursor(g_bytes_get_data(input, NULL), g_bytes_get_size(input));
}

/* Runs the target that HOTLOUPE_FUZZ_TARGET names. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
