/* Making errors. */
#include "base/error.h"

#include <errno.h>

GQuark hl_error_quark(void)
{
    return g_quark_from_static_string("hotloupe");
}

gboolean hl_fail(GError **error, HlErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(HL_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean hl_fail_errno(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return hl_fail(error, cause == ENOENT ? HL_ERROR_NOT_FOUND : HL_ERROR_FAILED, "%s: %s", what,
                   g_strerror(cause));
}
