/* V8 and CPython write their jitdumps through a buffer of megabytes, which is flushed here after each piece
 * of code. */
#include "dump.h"
#include "export.h"
#include "next.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { LOAD_WORDS = 7, CODE_SIZE_WORD = 5 };

static int is_own_jitdump(FILE *stream)
{
    char link[64];
    char name[64];
    char path[PATH_MAX] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(stream));
    (void)snprintf(name, sizeof name, "/jit-%d.dump", getpid());
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, name);
}

/* The jitdump, which the runtime writes under a lock and in small pieces. A load's code is the last of them.
 */
static struct {
    FILE *stream;
    uint64_t code_size; /* in the last load's header */
    int is_understood;  /* a load has come in such pieces */
} jitdump;

/* Both do this right after opening the file. */
HL_EXPORT int setvbuf(FILE *stream, char *buffer, int mode, size_t size)
{
    if (mode == _IOFBF && is_own_jitdump(stream))
        jitdump.stream = stream;
    return HL_NEXT(setvbuf)(stream, buffer, mode, size);
}

static int may_end_load(const void *bytes, size_t size)
{
    uint64_t header[LOAD_WORDS];
    int is_code = size == jitdump.code_size;
    if (size == sizeof header) {
        memcpy(header, bytes, sizeof header);
        jitdump.code_size =
            (uint32_t)header[0] == HL_RECORD_LOAD ? header[CODE_SIZE_WORD] : jitdump.code_size;
    }
    jitdump.is_understood |= is_code;
    return is_code || !jitdump.is_understood;
}

HL_EXPORT size_t fwrite(const void *bytes, size_t size, size_t count, FILE *stream)
{
    flockfile(stream);
    size_t written = fwrite_unlocked(bytes, size, count, stream);
    if (stream == jitdump.stream && written && may_end_load(bytes, size * written))
        (void)fflush_unlocked(stream);
    funlockfile(stream);
    return written;
}
