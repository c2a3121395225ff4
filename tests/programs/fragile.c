/* Programs that a preloaded library can easily kill. The first argument names one. Each allocates, computes,
 * and prints "done". */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define ALLOCATIONS 200000

/* From linux/filter.h and linux/seccomp.h, which musl's compiler does not find. */
typedef struct {
    unsigned short code;
    unsigned char if_true, if_false;
    unsigned operand;
} Instruction;
enum {
    LOAD_WORD = 0x20,
    JUMP_IF_EQUAL = 0x15,
    RETURN = 0x06,
    STRICT_MODE = 1,
    FILTER_MODE = 2,
    SET_FILTER = 1
};
#define ALLOW 0x7fff0000U
#define KILL_PROCESS 0x80000000U

static _Thread_local volatile unsigned long sink;

static APART void work(void)
{
    for (int i = 0; i < ALLOCATIONS; i++) {
        void *volatile block = malloc(24);
        unsigned long x = sink + 1;
        for (int step = 0; step < 500; step++)
            x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9;
        sink = x;
        free(block);
    }
}

static void *work_in_thread(void *unused)
{
    work();
    sink++;
    return unused;
}

static APART void *work_at_stack_end(void *spare)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    volatile char *room = __builtin_alloca((size_t)((char *)&attributes - (char *)low) - (size_t)spare);
    room[0] = 1;
    work();
    return room[0] ? NULL : spare;
}

static void run_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, argument) != 0)
        abort();
    pthread_join(thread, NULL);
}

/* Kills the process for every call but those of `work` and `finish`, and the `more` that end with -1. */
static void allow_only(const char *way, const int *more)
{
    static const int needed[] = {SYS_brk, SYS_write, SYS_exit_group, -1};
    static Instruction filter[64] = {{LOAD_WORD}};
    unsigned short length = 1;
    for (const int *list = needed; list; list = list == needed ? more : NULL) {
        for (const int *call = list; *call >= 0; call++) {
            filter[length++] = (Instruction){JUMP_IF_EQUAL, 0, 1, (unsigned)*call};
            filter[length++] = (Instruction){RETURN, 0, 0, ALLOW};
        }
    }
    filter[length++] = (Instruction){RETURN, 0, 0, KILL_PROCESS};
    struct {
        unsigned short length;
        Instruction *filter;
    } program = {length, filter};
    long result = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (strcmp(way, "prctl") == 0)
        result |= prctl(PR_SET_SECCOMP, FILTER_MODE, &program);
    else if (strcmp(way, "syscall") == 0)
        result |= syscall(SYS_seccomp, SET_FILTER, 0, &program);
    else
        __asm__ volatile("syscall"
                         : "=a"(result)
                         : "a"(SYS_seccomp), "D"(SET_FILTER), "S"(0), "d"(&program)
                         : "rcx", "r11", "memory");
    if (result != 0)
        abort();
}

static void work_in_child(void)
{
    int status = 0;
    if (fork() == 0) {
        work();
        _exit(0);
    }
    if (wait(&status) < 0 || status != 0)
        abort();
}

static void use_all_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16});
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
}

static void do_nothing(int number)
{
    (void)number;
}

/* Calls functions that the agents stand in for. If one is looked up only now, that clears the error. */
static void keep_a_loader_error(void)
{
    sigset_t none;
    sigemptyset(&none);
    stack_t stack;
    struct sigaction action;
    dlopen("libabsent.so", RTLD_NOW);
    prctl(PR_SET_NAME, "renamed");
    (void)signal(SIGUSR1, do_nothing);
    sigaction(SIGUSR1, NULL, &action);
    sigprocmask(SIG_BLOCK, &none, NULL);
    pthread_sigmask(SIG_BLOCK, &none, NULL);
    sigaltstack(NULL, &stack);
    run_thread(work_in_thread, NULL);
    if (!dlerror())
        abort();
}

static void say_done(void)
{
    if (write(STDOUT_FILENO, "done\n", 5) != 5)
        abort();
}

int main(int argc, char **argv)
{
    const char *trial = argc > 1 ? argv[1] : "";
    const char *option = argc > 2 ? argv[2] : "";
    void *volatile first = malloc(1);
    free(first);
    if (strcmp(trial, "threads") == 0) {
        run_thread(work_in_thread, NULL);
    } else if (strcmp(trial, "stack-end") == 0) {
        run_thread(work_at_stack_end, (void *)strtol(option, NULL, 10));
    } else if (strcmp(trial, "allow-list") == 0) {
        allow_only(option, (const int[]){SYS_rt_sigreturn, -1});
        work();
    } else if (strcmp(trial, "no-sigreturn") == 0) {
        allow_only("prctl", (const int[]){-1});
        work();
    } else if (strcmp(trial, "fork-in-sandbox") == 0) {
        allow_only("prctl", (const int[]){SYS_rt_sigreturn, SYS_clone, SYS_wait4, SYS_set_robust_list,
                                          SYS_rt_sigprocmask, -1});
        work_in_child();
    } else if (strcmp(trial, "exec-in-sandbox") == 0) {
        allow_only("prctl",
                   (const int[]){SYS_execve, SYS_access, SYS_openat, SYS_newfstatat, SYS_fstat, SYS_read,
                                 SYS_pread64, SYS_mmap, SYS_mprotect, SYS_munmap, SYS_close, SYS_arch_prctl,
                                 SYS_set_tid_address, SYS_set_robust_list, 334 /* rseq */, SYS_prlimit64,
                                 SYS_getrandom, SYS_rt_sigreturn, -1});
        execl(argv[0], argv[0], NULL);
    } else if (strcmp(trial, "strict") == 0) {
        if (prctl(PR_SET_SECCOMP, STRICT_MODE) != 0)
            abort();
        work();
        say_done();
        syscall(SYS_exit, 0);
    } else if (strcmp(trial, "fork-without-descriptors") == 0) {
        use_all_descriptors();
        work_in_child();
    } else if (strcmp(trial, "dlerror") == 0) {
        keep_a_loader_error();
    } else if (strcmp(trial, "crash") == 0) {
        (void)raise(SIGSEGV);
    } else {
        work();
    }
    say_done();
    return 0;
}
