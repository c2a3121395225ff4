/* Says whether all of a process's heap was seen, and if not, why. */
#pragma once

#include "record/heap/allocators.h"
#include "record/heap/process.h"

/* At the end of a process. Warns, and gives the HlHeapFlags that follow. */
guint hl_judge_process(const HlProcessHeap *heap, gboolean is_subject, const HlAllocators *allocators,
                       HlRecording *recording);
