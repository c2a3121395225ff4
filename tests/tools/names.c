/* names: for each C++ symbol on standard input, prints "its name <tab> the name in its outline". */
#include "module/names.h"
#include "module/itanium/outline.h"

#include <stdio.h>
#include <stdlib.h>

static const char *name_in(const char *text, GStringChunk *strings)
{
    HlFunction function = {.language = HL_LANGUAGE_CXX};
    hl_name_from_text(&function, text ? text : "", strings);
    return function.name;
}

int main(void)
{
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, stdin) > 0;) {
        g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
        g_autofree char *symbol = g_strchomp(g_strdup(line));
        g_autofree char *name = hl_symbol_name(symbol);
        g_autofree char *outline = hl_itanium_outline(symbol);
        printf("%s\t%s\n", name, name_in(outline, strings));
    }
    free(line);
    return 0;
}
