/* fuzz FILE...: stands in for libFuzzer in the other builds, and runs the target once on each file. */
#include "fuzz.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        g_autofree char *bytes = NULL;
        gsize size;
        if (!g_file_get_contents(argv[i], &bytes, &size, NULL))
            g_error("cannot read %s", argv[i]);
        g_print("%s\n", argv[i]);
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, size);
    }
    return 0;
}
