/* System calls, memory and waiting. */
#include "system.h"

#include "record/agent/protocol.h"
#include "seccomp.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <sys/mman.h>

#define NAP_NS 200000
#define SPINS 200
#define YIELDS 20

int (*hl_read_clock)(clockid_t clock, struct timespec *time);

const void *hl_loader_code;
static long (*_Atomic next_syscall)(long, long, long, long, long, long, long);

bool hl_system_set_up(void)
{
    if (next_syscall)
        return hl_read_clock != NULL;
    if (_dl_find_object) {
        hl_read_clock = dlsym(RTLD_NEXT, "__clock_gettime");
        /* By name, as a reference would make the agent need glibc's loader, under musl too. */
        const struct r_debug *debug = dlsym(RTLD_NEXT, "_r_debug");
        hl_loader_code = debug ? (const void *)debug->r_brk : NULL;
    }
    next_syscall = dlsym(RTLD_NEXT, "syscall");
    return hl_read_clock != NULL;
}

long hl_next_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (!next_syscall)
        hl_system_set_up();
    return next_syscall(number, a, b, c, d, e, f);
}

long hl_system_call(long number, const long arguments[HL_SYSTEM_CALL_ARGUMENTS])
{
    if (!hl_seccomp_allows(number, arguments))
        return -EPERM;
    int saved = errno;
    long result = hl_next_syscall(number, arguments[0], arguments[1], arguments[2], arguments[3],
                                  arguments[4], arguments[5]);
    if (result == -1)
        result = -errno;
    errno = saved;
    return result;
}

void *hl_map_memory(size_t size, int flags, long fd)
{
    long address = HL_SYSTEM_CALL(mmap, 0, (long)size, PROT_READ | PROT_WRITE, flags, fd);
    return address < 0 ? NULL : (void *)address;
}

void hl_unmap_memory(void *memory, size_t size)
{
    HL_SYSTEM_CALL(munmap, (long)memory, (long)size);
}

void *hl_map_process_memory(size_t size)
{
    void *memory = hl_map_memory(size, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (!memory)
        return NULL;
    if (HL_SYSTEM_CALL(madvise, (long)memory, (long)size, MADV_WIPEONFORK) != 0) {
        hl_unmap_memory(memory, size);
        return NULL;
    }
    /* Little of it is touched, and huge pages would swell the program's resident memory. */
    HL_SYSTEM_CALL(madvise, (long)memory, (long)size, MADV_NOHUGEPAGE);
    return memory;
}

static void pause_processor(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

void hl_nap(void)
{
    struct timespec length = {0, NAP_NS};
    long result = HL_SYSTEM_CALL(nanosleep, (long)&length);
    if (result == 0 || result == -EINTR)
        return;
    /* The count ends it where the program has stopped its clock. */
    uint64_t end = hl_agent_ticks(false, hl_read_clock) + NAP_NS;
    for (unsigned spins = 0; spins < NAP_NS && hl_agent_ticks(false, hl_read_clock) < end; spins++)
        pause_processor();
}

void hl_back_off(unsigned tries)
{
    if (tries > SPINS + YIELDS)
        hl_nap();
    else if (tries > SPINS)
        HL_SYSTEM_CALL(sched_yield, 0);
    else
        pause_processor();
}
