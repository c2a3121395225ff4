/* Calls into builds of library.c: 1,000 times into the one that it is linked to, with -DLINKED, and then 100
 * times into each that an argument names. It unloads each before it loads the next. */
#include <dlfcn.h>
#include <stdio.h>

void enter_library(int calls);

int main(int argc, char **argv)
{
#ifdef LINKED
    enter_library(1000);
#endif
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], i % 2 ? RTLD_NOW : RTLD_LAZY);
        if (!library) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        void (*enter)(int) = (void (*)(int))dlsym(library, "enter_library");
        enter(100);
        dlclose(library);
        if (dlopen(argv[i], RTLD_NOW | RTLD_NOLOAD)) {
            fprintf(stderr, "%s stayed loaded\n", argv[i]);
            return 1;
        }
    }
    return 0;
}
