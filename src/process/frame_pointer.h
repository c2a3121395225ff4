/* Recovers the frame pointer of a thread of which only the stack and instruction pointers are known.
 *
 * /proc shows no other registers of a blocked thread. That is enough until a walk reaches a function whose
 * frame is based on the frame pointer, and none of whose callees has saved that register. The register then
 * points at the function's frame record, which is the caller's frame pointer followed by the return address.
 *
 * A search from the stack pointer up could be misled, because uninitialised local variables hold the records
 * of calls that have long returned. So the function's prologue is read to learn the size of its locals, and
 * the search starts above them, where there are only the registers that it has saved. */
#pragma once

#include "module/module.h"
#include "unwind/walk.h"

/* The module and the module's own address for an address of the process; NULL outside the code of files. */
typedef HlModule *(*HlFindCodeFunc)(gpointer data, guint64 address, guint64 *inside);

/* Sets the frame pointer in `walk`, whose current frame has the given row. Gives HL_STEP_CALLER if it has. */
HlStep hl_recover_frame_pointer(HlWalk *walk, const HlUnwindRow *row, HlFindCodeFunc find_code,
                                gpointer data);
