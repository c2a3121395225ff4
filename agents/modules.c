/* Finds modules through _dl_find_object, which takes no lock and is safe in signal handlers. */
#include "modules.h"

#include "ring.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_MODULES 4096
#define MAX_LINE (PATH_MAX + 128)

typedef struct {
    _Atomic uint32_t generation;
    _Atomic uint32_t count;
    const void *_Atomic announced[MAX_MODULES];
} Modules;

static Modules *modules;
static struct dl_find_object agent;
static struct dl_find_object loader;

static bool holds(const struct dl_find_object *module, uint64_t address)
{
    return address >= (uint64_t)module->dlfo_map_start && address < (uint64_t)module->dlfo_map_end;
}

bool hl_modules_set_up(void)
{
    modules = hl_map_process_memory(sizeof *modules);
    _dl_find_object((void *)_r_debug.r_brk, &loader);
    return modules && _dl_find_object(&agent, &agent) == 0;
}

bool hl_modules_is_agent(uint64_t address)
{
    return holds(&agent, address);
}

uint32_t hl_modules_generation(void)
{
    return modules->generation;
}

static const void *_Atomic *find_announced(const void *record)
{
    for (uint32_t i = 0; i < modules->count && i < MAX_MODULES; i++)
        if (modules->announced[i] == record)
            return &modules->announced[i];
    return NULL;
}

void hl_modules_notice_free(const void *block, const void *caller)
{
    const void *_Atomic *entry = holds(&loader, (uint64_t)caller) ? find_announced(block) : NULL;
    if (entry) {
        *entry = NULL;
        modules->generation++;
    }
}

void hl_modules_forget(void)
{
    for (uint32_t i = 0; i < modules->count && i < MAX_MODULES; i++)
        modules->announced[i] = NULL;
    modules->generation++;
}

/* Sends the line of /proc/self/maps that holds code of the module. */
static void send_line(const struct dl_find_object *module, uint64_t *line, size_t length)
{
    const char *permissions = strchr((char *)line, ' ');
    if (permissions && strlen(permissions) > 3 && permissions[3] == 'x' &&
        holds(module, strtoull((char *)line, NULL, 16)))
        hl_ring_write((HlAgentEvent){HL_AGENT_MAPPING, .word_count = (uint16_t)(length / sizeof *line + 1)},
                      line);
}

static void announce(const struct dl_find_object *module)
{
    /* Not on the stack, which may be a small one. */
    struct {
        uint64_t line[MAX_LINE / sizeof(uint64_t)];
        char chunk[4096];
    } *buffers = hl_map_process_memory(sizeof *buffers);
    if (!buffers)
        return;
    char *line = (char *)buffers->line;
    size_t length = 0;
    long fd = syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    for (long size; (size = syscall(SYS_read, fd, buffers->chunk, sizeof buffers->chunk)) > 0;) {
        for (long i = 0; i < size; i++) {
            if (buffers->chunk[i] == '\n') {
                line[length] = '\0';
                send_line(module, buffers->line, length);
                length = 0;
            } else if (length + 1 < MAX_LINE) {
                line[length++] = buffers->chunk[i];
            }
        }
    }
    syscall(SYS_close, fd);
    syscall(SYS_munmap, buffers, sizeof *buffers);
}

static void remember(const void *record)
{
    const void *_Atomic *vacant = find_announced(NULL);
    const void *none = NULL;
    if (vacant && atomic_compare_exchange_strong(vacant, &none, record))
        return;
    uint32_t index = modules->count++;
    if (index < MAX_MODULES)
        modules->announced[index] = record;
}

/* The tables say where they end, and the loader trusts them as well. */
static HlCursor unbounded(uint64_t address)
{
    return hl_cursor((const void *)address, INT32_MAX);
}

bool hl_modules_find_row(uint64_t address, HlCfi *cfi, HlUnwindRow *row)
{
    struct dl_find_object module;
    if (_dl_find_object((void *)address, &module) != 0)
        return false;
    if (!hl_modules_is_agent(address) && !find_announced(module.dlfo_link_map)) {
        announce(&module);
        remember(module.dlfo_link_map);
    }
    uint64_t header = (uint64_t)module.dlfo_eh_frame;
    *cfi = (HlCfi){hl_arch_host()->registers, .header = unbounded(header), .header_address = header};
    if (!header || !hl_cfi_read_header(cfi->header, header, &cfi->frames_address))
        return false;
    cfi->frames = unbounded(cfi->frames_address);
    return hl_cfi_find_row(cfi, address, row);
}
