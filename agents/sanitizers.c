/* AddressSanitizer's shared runtime ends a program in which it is not the first library, lest another one
 * take over malloc. An agent passes every call on to it, so that check is switched off. The recorder also
 * says so in ASAN_OPTIONS, for a program that defines this function itself; this is for one that is given
 * other options. */
#include "export.h"

HL_EXPORT const char *__asan_default_options(void); /* NOLINT: the sanitizer's name */

const char *__asan_default_options(void) /* NOLINT */
{
    return "verify_asan_link_order=0";
}
