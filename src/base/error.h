/* The one error convention: GError, whose message gives the cause and then, on lines of its own, the cure. */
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

/* Sets `error` and returns FALSE. */
gboolean hl_fail(GError **error, HlErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, with ": " and the meaning of errno appended. */
gboolean hl_fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
