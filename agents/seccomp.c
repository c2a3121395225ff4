/* Stands in for prctl and syscall, and keeps a copy of each filter that the program installs through them.
 *
 * A filter is copied before it is installed, as another thread may be bound by it at once. It is taken to
 * bind the whole process, although it may be for one thread. A filter that is installed by a bare system call
 * instruction is not seen; for that case an agent makes as few calls as it can once the program has started.
 */
#include "seccomp.h"

#include "bpf.h"
#include "connection.h"
#include "export.h"
#include "next.h"
#include "system.h"

#include <linux/audit.h>
#include <stdlib.h>
#include <sys/prctl.h>

#if defined(__x86_64__)
#define HOST_ARCHITECTURE AUDIT_ARCH_X86_64
#elif defined(__aarch64__)
#define HOST_ARCHITECTURE AUDIT_ARCH_AARCH64
#else
#define HOST_ARCHITECTURE 0 /* which a filter takes for a foreign one, and forbids */
#endif

/* The kernel's own limit on the instructions of one thread's filters. */
#define MAX_INSTRUCTIONS 32768
#define MAX_FILTERS 256

typedef struct {
    const struct sock_filter *program;
    _Atomic size_t length; /* 0 while it is being copied, and if the kernel refused it */
} Filter;

static struct sock_filter instructions[MAX_INSTRUCTIONS];
static _Atomic size_t instruction_count;
static Filter filters[MAX_FILTERS];
static _Atomic size_t filter_count;
static atomic_bool forbids_all; /* there was no room for a filter, or the mode is strict */

static bool is_harmless(uint32_t verdict)
{
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    /* An errno of 0 would feign success. */
    if (action == SECCOMP_RET_ERRNO)
        return (verdict & SECCOMP_RET_DATA) != 0;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool hl_seccomp_allows(long number, const long *arguments)
{
    for (size_t i = 0; i < filter_count && i < MAX_FILTERS; i++) {
        struct seccomp_data call = {(int)number, HOST_ARCHITECTURE};
        for (size_t j = 0; j < HL_SYSTEM_CALL_ARGUMENTS; j++)
            call.args[j] = (uint64_t)arguments[j];
        size_t length = filters[i].length;
        if (length && !is_harmless(hl_bpf_run(filters[i].program, length, &call)))
            return false;
    }
    return !forbids_all;
}

/* NULL if there is no room. */
static Filter *copy_filter(const struct sock_fprog *program)
{
    size_t index = filter_count++;
    size_t start = atomic_fetch_add(&instruction_count, program->len);
    if (index >= MAX_FILTERS || start + program->len > MAX_INSTRUCTIONS) {
        forbids_all = true;
        return NULL;
    }
    for (size_t i = 0; i < program->len; i++)
        instructions[start + i] = program->filter[i];
    filters[index].program = &instructions[start];
    filters[index].length = program->len;
    return &filters[index];
}

/* A filter outlasts exec, and the agent of the next program would not know it. If that agent could be killed,
 * it is not told of the recorder, and so makes no call at all. */
static void protect_later_programs(void)
{
    static const long agents_calls[] = {
        SYS_bind,         SYS_close,        SYS_connect,     SYS_fcntl,          SYS_ftruncate,
        SYS_getpid,       SYS_gettid,       SYS_kill,        SYS_madvise,        SYS_memfd_create,
        SYS_munmap,       SYS_nanosleep,    SYS_prctl,       SYS_prlimit64,      SYS_recvmsg,
        SYS_rt_sigaction, SYS_rt_sigreturn, SYS_sched_yield, SYS_rt_sigprocmask, SYS_sched_getaffinity,
        SYS_sendmsg,      SYS_setsockopt,   SYS_sigaltstack, SYS_socket,         SYS_timer_create,
        SYS_timer_delete, SYS_timer_settime};
    static const long zeros[HL_SYSTEM_CALL_ARGUMENTS];
    char *socket_name = getenv(HL_AGENT_SOCKET_VARIABLE);
    for (size_t i = 0; socket_name && i < sizeof agents_calls / sizeof *agents_calls; i++)
        if (!hl_seccomp_allows(agents_calls[i], zeros))
            socket_name[0] = '\0';
}

/* Makes the system call that installs `program`, or with NULL that enters strict mode. */
static __attribute__((noinline)) long install(const struct sock_fprog *program, long number, long a, long b,
                                              long c)
{
    Filter *filter = program ? copy_filter(program) : NULL;
    if (!program) {
        /* Strict mode even takes away the processor's counter. */
        forbids_all = true;
        hl_connection_stand_down();
    }
    protect_later_programs();
    hl_agent_prepare_for_filter();
    long result = hl_next_syscall(number, a, b, c, 0, 0, 0);
    if (result == -1 && filter)
        filter->length = 0;
    return result;
}

/* Both functions are variadic in libc, and on our architectures that is the same as taking words. Defined so,
 * they end in a tail call, and are on no stack. */
HL_EXPORT long hl_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall");
HL_EXPORT int hl_prctl(int option, long b, long c, long d, long e) __asm__("prctl");

/* Libraries probe what the kernel supports with calls that have no program, or flags that strict mode lacks.
 */
long hl_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    bool is_prctl = number == SYS_prctl && (int)a == PR_SET_SECCOMP;
    bool is_seccomp = number == SYS_seccomp;
    bool is_filter =
        (is_prctl && (int)b == SECCOMP_MODE_FILTER) || (is_seccomp && (int)a == SECCOMP_SET_MODE_FILTER);
    bool is_strict = (is_prctl && (int)b == SECCOMP_MODE_STRICT) ||
                     (is_seccomp && (int)a == SECCOMP_SET_MODE_STRICT && (int)b == 0);
    const struct sock_fprog *program = is_filter ? (const struct sock_fprog *)c : NULL;
    if (is_strict || (program && program->filter))
        return install(program, number, a, b, c);
    return hl_next_syscall(number, a, b, c, d, e, f);
}

int hl_prctl(int option, long b, long c, long d, long e)
{
    if (option == PR_SET_SECCOMP)
        return (int)hl_syscall(SYS_prctl, option, b, c, d, e, 0);
    return HL_NEXT(prctl)(option, b, c, d, e);
}
