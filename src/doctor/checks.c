/* The table of checks. */
#include "doctor/checks.h"

#include "base/arrays.h"

static const HlCheck *const checks[] = {
    &hl_sampling_check, &hl_timers_check, &hl_counters_check, &hl_heap_check,
    &hl_kernel_check,   &hl_zydis_check,  &hl_llvm_check,     &hl_capstone_check,
    &hl_objdump_check,  &hl_libc_check,   &hl_folder_check,   &hl_cargo_check,
    &hl_cc_check,       &hl_cxx_check,    &hl_runtimes_check, &hl_csharp_check,
};

static void clear_outcome(gpointer outcome)
{
    g_free(((HlCheckOutcome *)outcome)->text);
}

GArray *hl_run_checks(const HlContext *context)
{
    GArray *outcomes = hl_array_new(HlCheckOutcome);
    g_array_set_clear_func(outcomes, clear_outcome);
    for (guint i = 0; i < G_N_ELEMENTS(checks); i++) {
        g_autoptr(GError) cause = NULL;
        char *found = checks[i]->run(context, &cause);
        HlCheckStatus failure = checks[i]->is_essential ? HL_CHECK_FAILED : HL_CHECK_ABSENT;
        hl_push(outcomes, HlCheckOutcome, checks[i]->name, found ? HL_CHECK_OK : failure,
                found ? found : g_strdup(cause->message));
    }
    return outcomes;
}

const char *hl_check_status_name(HlCheckStatus status)
{
    static const char *const names[] = {
        [HL_CHECK_OK] = "ok", [HL_CHECK_ABSENT] = "absent", [HL_CHECK_FAILED] = "failed"};
    return names[status];
}

gboolean hl_any_check_failed(GArray *outcomes)
{
    for (guint i = 0; i < outcomes->len; i++)
        if (hl_at(outcomes, HlCheckOutcome, i)->status == HL_CHECK_FAILED)
            return TRUE;
    return FALSE;
}
