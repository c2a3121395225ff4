/* Joins the compiler's remarks with machine code, and puts them in plain words. */
#pragma once

#include "explain/examined.h"

/* Sets the loop's `obstacle` and `shown.not_vectorised`, if it is scalar and a remark is about it. */
void hl_find_reason_for_loop(const HlExamined *examined, HlExaminedLoop *loop);

/* Why the call of the function with that name was not inlined. */
HlCompilerReason hl_reason_for_call(const HlExamined *examined, guint32 call, const char *callee);
