/* dlopen and dlsym. */
#include "base/library.h"

#include "base/error.h"

#include <dlfcn.h>

void *hl_library_open(const char *const *names, const char **found)
{
    for (; *names; names++) {
        void *library = dlopen(*names, RTLD_LAZY | RTLD_LOCAL);
        if (library && found)
            *found = *names;
        if (library)
            return library;
    }
    return NULL;
}

gboolean hl_library_bind(void *library, const char *const *names, void *functions, GError **error)
{
    for (char *slot = functions; *names; names++, slot += sizeof(void *)) {
        void *function = dlsym(library, *names);
        if (!function)
            return hl_fail(error, HL_ERROR_FAILED, "the installed version lacks %s", *names);
        memcpy(slot, &function, sizeof function);
    }
    return TRUE;
}
