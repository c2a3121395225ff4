/* Mono loads this as its profiler "hotloupe". */
#include "dump.h"
#include "export.h"

#include <stdlib.h>
#include <string.h>

#define OF_MONO __attribute__((weak, visibility("default")))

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

/* Gives how many lines it wrote. */
static uint64_t put_lines(FILE *out, void *method, uint64_t start)
{
    DebugInfo *info = mono_debug_find_method(method, mono_domain_get());
    uint64_t count = 0;
    for (uint32_t i = 0; info && i < info->statement_count; i++) {
        uint32_t offset = info->statements[i].native_offset;
        Location *location = mono_debug_lookup_source_location(method, offset, mono_domain_get());
        if (location && location->file) {
            hl_dump_put(out, &(uint64_t){start + offset}, 8);
            hl_dump_put(out, (uint32_t[]){location->line, 0}, 8);
            hl_dump_put(out, location->file, strlen(location->file) + 1);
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
    hl_dump_put_header(dump, HL_RECORD_LINES, 16 + lines_size);
    hl_dump_put(dump, (uint64_t[]){start, count}, 16);
    hl_dump_put(dump, lines, lines_size);
    hl_dump_put_load(dump, name, code, size);
    funlockfile(dump);
    mono_free(name);
    free(lines);
}

/* `description` is "hotloupe:FOLDER". */
void mono_profiler_init_hotloupe(const char *description)
{
    FILE *dump = hl_dump_open(description + strlen("hotloupe:"));
    if (dump)
        mono_profiler_set_jit_done_callback(mono_profiler_create(dump), log_method);
}
