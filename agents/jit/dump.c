/* Writes a jitdump, as perf's documentation describes it. */
#include "dump.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

void hl_dump_put(FILE *out, const void *bytes, size_t size)
{
    (void)fwrite(bytes, 1, size, out);
}

FILE *hl_dump_open(const char *folder)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/jit-%d.dump", folder, getpid());
    FILE *dump = fopen(path, "w+e");
    if (!dump)
        return NULL;
    hl_dump_put(dump, (uint32_t[10]){0x4a695444, 1, 40, 0, 0, (uint32_t)getpid()}, 40);
    /* A recorder learns of a jitdump when it is mapped as code. */
    if (fflush(dump) == 0 && mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) != MAP_FAILED)
        return dump;
    (void)fclose(dump);
    return NULL;
}

void hl_dump_put_header(FILE *dump, uint32_t kind, size_t size)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    hl_dump_put(dump, (uint32_t[]){kind, (uint32_t)size + 16}, 8);
    hl_dump_put(dump, &(uint64_t){(uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec}, 8);
}

void hl_dump_put_load(FILE *dump, const char *name, const void *code, uint64_t size)
{
    flockfile(dump);
    hl_dump_put_header(dump, HL_RECORD_LOAD, 40 + strlen(name) + 1 + size);
    hl_dump_put(dump, (uint32_t[]){(uint32_t)getpid(), (uint32_t)gettid()}, 8);
    hl_dump_put(dump, (uint64_t[]){(uintptr_t)code, (uintptr_t)code, size, 0}, 32);
    hl_dump_put(dump, name, strlen(name) + 1);
    hl_dump_put(dump, code, size);
    (void)fflush(dump);
    funlockfile(dump);
}
