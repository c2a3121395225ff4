/* Call-frame information says, for each instruction, where the caller's registers are. This finds an ELF
 * file's tables of it, .eh_frame and .debug_frame. */
#pragma once

#include "module/elf/file.h"
#include "unwind/cfi.h"

/* Threads may share it. It borrows the file. */
typedef struct HlCallFrames HlCallFrames;

HlCallFrames *hl_call_frames_new(const HlElfFile *file, const HlFrameRegisters *registers);
void hl_call_frames_free(HlCallFrames *frames);

gboolean hl_call_frames_row(HlCallFrames *frames, guint64 address, HlUnwindRow *row);

/* The address of the exception table (LSDA) of the code at `address`, or 0. Sets `*start` to the address from
 * which that table counts. */
guint64 hl_call_frames_exception_table(HlCallFrames *frames, guint64 address, guint64 *start);

/* The extent of the function at `address`, which even a stripped file tells. */
gboolean hl_call_frames_extent(HlCallFrames *frames, guint64 address, HlRange *extent);
