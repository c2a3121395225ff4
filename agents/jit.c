/* Preloaded into runtimes that do not log their code as a recorder needs it: at once, and with its bytes.
 *
 * Mono loads this as its profiler "hotloupe", and gets a jitdump written for it. V8 writes its own, but
 * through a buffer of megabytes, which is flushed here after each piece of code. */
#include "export.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define OF_MONO __attribute__((weak, visibility("default")))

enum { RECORD_LOAD = 0, RECORD_LINES = 2, LOAD_WORDS = 7, CODE_SIZE_WORD = 5 };

/* The first members of Mono's structs. */
typedef struct {
    const char *file;
    uint32_t line;
} Location;

typedef struct {
    uint32_t il_offset;
    uint32_t native_offset;
} Statement;

typedef struct {
    const uint8_t *code;
    uint32_t size;
    uint32_t prologue_end;
    uint32_t epilogue_start;
    const uint8_t *wrapper;
    uint32_t statement_count;
    const Statement *statements;
} DebugInfo;

OF_MONO void *mono_profiler_create(void *state);
OF_MONO void mono_profiler_set_jit_done_callback(void *profiler, void (*done)(void *, void *, void *));
OF_MONO const uint8_t *mono_jit_info_get_code_start(void *info);
OF_MONO int mono_jit_info_get_code_size(void *info);
OF_MONO void *mono_jit_info_get_method(void *info);
OF_MONO char *mono_method_full_name(void *method, int with_signature);
OF_MONO void *mono_domain_get(void);
OF_MONO DebugInfo *mono_debug_find_method(void *method, void *domain);
OF_MONO void mono_debug_free_method_jit_info(DebugInfo *info);
OF_MONO Location *mono_debug_lookup_source_location(void *method, uint32_t offset, void *domain);
OF_MONO void mono_debug_free_source_location(Location *location);
OF_MONO void mono_free(void *memory);

HL_EXPORT void mono_profiler_init_hotloupe(const char *description);

static void put(FILE *out, const void *bytes, size_t size)
{
    (void)fwrite(bytes, 1, size, out);
}

static void put_header(FILE *out, uint32_t kind, size_t size)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    put(out, (uint32_t[]){kind, (uint32_t)size + 16}, 8);
    put(out, &(uint64_t){(uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec}, 8);
}

/* Gives how many lines it wrote. */
static uint64_t put_lines(FILE *out, void *method, uint64_t start)
{
    DebugInfo *info = mono_debug_find_method(method, mono_domain_get());
    uint64_t count = 0;
    for (uint32_t i = 0; info && i < info->statement_count; i++) {
        uint32_t offset = info->statements[i].native_offset;
        Location *location = mono_debug_lookup_source_location(method, offset, mono_domain_get());
        if (location && location->file) {
            put(out, &(uint64_t){start + offset}, 8);
            put(out, (uint32_t[]){location->line, 0}, 8);
            put(out, location->file, strlen(location->file) + 1);
            count++;
        }
        if (location)
            mono_debug_free_source_location(location);
    }
    if (info)
        mono_debug_free_method_jit_info(info);
    return count;
}

static void log_method(void *dump, void *asked_for, void *info)
{
    void *method = mono_jit_info_get_method(info);
    const uint8_t *code = mono_jit_info_get_code_start(info);
    uint64_t start = (uintptr_t)code;
    uint64_t size = (uint64_t)mono_jit_info_get_code_size(info);
    char *lines = NULL;
    size_t lines_size = 0;
    FILE *table = open_memstream(&lines, &lines_size);
    if (!table)
        return;
    uint64_t count = put_lines(table, method, start);
    (void)fclose(table);
    char *name = mono_method_full_name(method, 1);

    flockfile(dump);
    put_header(dump, RECORD_LINES, 16 + lines_size);
    put(dump, (uint64_t[]){start, count}, 16);
    put(dump, lines, lines_size);
    put_header(dump, RECORD_LOAD, 40 + strlen(name) + 1 + size);
    put(dump, (uint32_t[]){(uint32_t)getpid(), (uint32_t)gettid()}, 8);
    put(dump, (uint64_t[]){start, start, size, 0}, 32);
    put(dump, name, strlen(name) + 1);
    put(dump, code, size);
    (void)fflush(dump);
    funlockfile(dump);
    mono_free(name);
    free(lines);
}

/* `description` is "hotloupe:FOLDER". */
void mono_profiler_init_hotloupe(const char *description)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/jit-%d.dump", description + strlen("hotloupe:"), getpid());
    FILE *dump = fopen(path, "w+e");
    if (!dump)
        return;
    put(dump, (uint32_t[10]){0x4a695444, 1, 40, 0, 0, (uint32_t)getpid()}, 40);
    /* A recorder learns of a jitdump when it is mapped as code. */
    if (fflush(dump) != 0 ||
        mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED) {
        (void)fclose(dump);
        return;
    }
    mono_profiler_set_jit_done_callback(mono_profiler_create(dump), log_method);
}

static int is_own_jitdump(FILE *stream)
{
    char link[64];
    char name[64];
    char path[PATH_MAX] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fileno(stream));
    (void)snprintf(name, sizeof name, "/jit-%d.dump", getpid());
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, name);
}

/* V8's jitdump, which it writes under a lock and in small pieces. A load's code is the last of them. */
static struct {
    FILE *stream;
    uint64_t code_size; /* in the last load's header */
    int is_understood;  /* a load has come in such pieces */
} v8;

/* V8 does this right after opening the file. */
HL_EXPORT int setvbuf(FILE *stream, char *buffer, int mode, size_t size)
{
    int (*next)(FILE *, char *, int, size_t) = dlsym(RTLD_NEXT, "setvbuf");
    if (mode == _IOFBF && is_own_jitdump(stream))
        v8.stream = stream;
    return next(stream, buffer, mode, size);
}

static int may_end_load(const void *bytes, size_t size)
{
    uint64_t header[LOAD_WORDS];
    int is_code = size == v8.code_size;
    if (size == sizeof header) {
        memcpy(header, bytes, sizeof header);
        v8.code_size = (uint32_t)header[0] == RECORD_LOAD ? header[CODE_SIZE_WORD] : v8.code_size;
    }
    v8.is_understood |= is_code;
    return is_code || !v8.is_understood;
}

HL_EXPORT size_t fwrite(const void *bytes, size_t size, size_t count, FILE *stream)
{
    flockfile(stream);
    size_t written = fwrite_unlocked(bytes, size, count, stream);
    if (stream == v8.stream && written && may_end_load(bytes, size * written))
        (void)fflush_unlocked(stream);
    funlockfile(stream);
    return written;
}
