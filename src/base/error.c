/* Making errors. */
#include "base/error.h"

#include <errno.h>

GQuark hl_error_quark(void)
{
    return g_quark_from_static_string("hotloupe");
}

void hl_set_error(GError **error, HlErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(HL_ERROR, (int)code, format, arguments));
    va_end(arguments);
}

void hl_set_errno_error(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    hl_set_error(error, cause == ENOENT ? HL_ERROR_NOT_FOUND : HL_ERROR_FAILED, "%s: %s", what,
                 g_strerror(cause));
}

void hl_add_fix(GError **error, HlErrorCode code, const char *format, ...)
{
    if (!error || !*error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *fix = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GError) cause = g_steal_pointer(error);
    hl_set_error(error, code, "%s\n%s", cause->message, fix);
}
