/* The checks of `hotloupe doctor`. Each tries the thing for real. */
#pragma once

#include "base/context.h"

typedef struct {
    const char *name;
    gboolean is_essential; /* without it a main command cannot work */
    /* Says what works, or gives NULL with the cause and the fix. */
    char *(*run)(const HlContext *context, GError **error);
} HlCheck;

typedef enum { HL_CHECK_OK, HL_CHECK_ABSENT, HL_CHECK_FAILED } HlCheckStatus;

typedef struct {
    const char *name;
    HlCheckStatus status;
    char *text;
} HlCheckOutcome;

/* HlCheckOutcome, for every check. */
GArray *hl_run_checks(const HlContext *context);

const char *hl_check_status_name(HlCheckStatus status);

extern const HlCheck hl_sampling_check;
extern const HlCheck hl_timers_check;
extern const HlCheck hl_counters_check;
extern const HlCheck hl_heap_check;
extern const HlCheck hl_kernel_check;
extern const HlCheck hl_zydis_check;
extern const HlCheck hl_llvm_check;
extern const HlCheck hl_capstone_check;
extern const HlCheck hl_objdump_check;
extern const HlCheck hl_libc_check;
extern const HlCheck hl_folder_check;
extern const HlCheck hl_cargo_check;
extern const HlCheck hl_cc_check;
extern const HlCheck hl_cxx_check;
extern const HlCheck hl_runtimes_check;
extern const HlCheck hl_csharp_check;

gboolean hl_any_check_failed(GArray *outcomes);
