/* The one error convention: GError, whose message gives the cause and then, on lines of its own, the fix. */
#pragma once

#include <glib.h>

#define HL_ERROR (hl_error_quark())

typedef enum {
    HL_ERROR_FAILED,
    HL_ERROR_USAGE,      /* the command line is wrong */
    HL_ERROR_NOT_FOUND,  /* no such program, file or function */
    HL_ERROR_CANNOT_RUN, /* the program exists, but does not start */
    HL_ERROR_REFUSED,    /* the system does not permit it */
} HlErrorCode;

GQuark hl_error_quark(void);

void hl_set_error(GError **error, HlErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, with ": " and the meaning of errno appended. */
void hl_set_errno_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline gboolean hl_failed(void)
{
    return FALSE;
}

/* These set the error and give FALSE, in a way that compilers and analysers can see. */
#define hl_fail(...) (hl_set_error(__VA_ARGS__), hl_failed())
#define hl_fail_errno(...) (hl_set_errno_error(__VA_ARGS__), hl_failed())

/* Appends a line to the error that is set, and changes its code. */
void hl_add_fix(GError **error, HlErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);
