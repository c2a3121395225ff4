#include "next.h"

#include <dlfcn.h>
#include <stdbool.h>

/* The linker defines these for the section. */
extern HlNextEntry first_entry[] __asm__("__start_hl_next_entries") __attribute__((visibility("hidden")));
extern HlNextEntry entries_end[] __asm__("__stop_hl_next_entries") __attribute__((visibility("hidden")));

__attribute__((constructor)) void hl_next_find_all(void)
{
    static _Atomic bool are_found;
    if (are_found)
        return;
    for (HlNextEntry *entry = first_entry; entry < entries_end; entry++) {
        entry->address = dlsym(RTLD_NEXT, entry->name);
        /* The program must not find our failure there. */
        if (!entry->address)
            (void)dlerror();
    }
    are_found = true;
}
