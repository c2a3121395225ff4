/* Loads ncurses. */
#include "ui/tui/curses_api.h"

#include "base/library.h"

#define NAME_OF(function) #function,

gboolean hl_curses_load(HlCurses *curses, GError **error)
{
    static const char *const libraries[] = {"libncursesw.so." G_STRINGIFY(NCURSES_VERSION_MAJOR), NULL};
    static const char *const names[] = {HL_CURSES_FUNCTIONS(NAME_OF) NULL};
    void *library = hl_library_open(libraries, NULL);
    if (!library)
        return hl_fail(error, HL_ERROR_FAILED,
                       "view needs %s, which is not installed\non Debian: apt install libncursesw6",
                       libraries[0]);
    if (hl_library_bind(library, names, curses, error))
        return TRUE;
    g_prefix_error(error, "view cannot use %s: ", libraries[0]);
    return FALSE;
}
