/* All that an agent asks of the kernel and of glibc goes through here.
 *
 * An agent runs in signal handlers, inside malloc and under sanitizers. So it makes its system calls
 * directly, because libc's wrappers may cancel the thread or be replaced. It makes none that the program's
 * seccomp filter would punish. It also loads under musl, where it does nothing, so glibc's own symbols are
 * weak. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <time.h>

#pragma weak _dl_find_object
#pragma weak __libc_single_threaded

#define HL_SYSTEM_CALL_ARGUMENTS 6

/* Before all else here; only the first call looks anything up. False under another C library than glibc. */
bool hl_system_set_up(void);

/* Some address in the dynamic loader's code, or NULL. */
extern const void *hl_loader_code;

/* Gives the result, or minus the errno; -EPERM if a filter forbids the call. The thread's errno is kept. */
long hl_system_call(long number, const long arguments[HL_SYSTEM_CALL_ARGUMENTS]);
#define HL_SYSTEM_CALL(name, ...) \
    hl_system_call(SYS_##name, (const long[HL_SYSTEM_CALL_ARGUMENTS]){__VA_ARGS__})

/* libc's syscall(), whatever a filter says. */
long hl_next_syscall(long number, long a, long b, long c, long d, long e, long f);

/* libc's clock_gettime, which a sanitizer does not replace. */
extern int (*hl_read_clock)(clockid_t clock, struct timespec *time);

/* Readable and writable memory; NULL if there is none. */
void *hl_map_memory(size_t size, int flags, long fd);
void hl_unmap_memory(void *memory, size_t size);

/* Zeroed memory that a forked child finds zeroed again, however it was forked. NULL if there is none. */
void *hl_map_process_memory(size_t size);

/* Sleeps for a fraction of a millisecond, or spins for as long where it may not sleep. */
void hl_nap(void);

/* Between tries for what another thread holds for a moment: spins, then yields, then sleeps. */
void hl_back_off(unsigned tries);

static inline bool hl_is_threaded(void)
{
    return !__libc_single_threaded;
}
