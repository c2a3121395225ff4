/* Gives each thread a timer on its own CPU time. Such a timer fires only in a thread that is running, as it
 * returns to the program, so it interrupts no system call. */
#include "modules.h"
#include "stack.h"
#include "timer/timer.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#define NS_PER_SECOND 1000000000

static uint64_t period; /* 0 if no collector started this program */
static uint64_t tick;
static pthread_key_t at_thread_exit;

static __thread struct {
    int timer;
    uint64_t stack_low;
    uint64_t stack_high;
} thread;

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code != SI_TIMER || info->si_value.sival_ptr != &period) {
        hl_signal_pass_on(info, context);
        return;
    }
    int saved = errno;
    hl_take_sample(context, period * (1 + (uint64_t)info->si_overrun), thread.stack_low, thread.stack_high);
    errno = saved;
}

static struct timespec timespec_of(uint64_t time)
{
    return (struct timespec){(time_t)(time / NS_PER_SECOND), (long)(time % NS_PER_SECOND)};
}

/* The kernel looks at timers once a tick. With the first expiry anywhere in the rest of a period, a thread
 * that lives for a tenth of one has a chance in ten of a sample. */
static void start_timer(void)
{
    int saved = errno;
    struct sigevent event = {.sigev_value.sival_ptr = &period,
                             .sigev_signo = HL_TIMER_SIGNAL,
                             .sigev_notify = SIGEV_THREAD_ID,
                             ._sigev_un._tid = gettid()};
    uint64_t chance = hl_agent_ticks(false) * 0x9e3779b97f4a7c15 >> 32;
    struct itimerspec times = {timespec_of(period),
                               timespec_of(1 + (period > tick ? chance % (period - tick) : 0))};
    bool is_made = syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread.timer) == 0;
    pthread_setspecific(at_thread_exit, is_made ? &thread : NULL);
    if (is_made)
        syscall(SYS_timer_settime, thread.timer, 0, &times, NULL);
    errno = saved;
}

static void stop_timer(void *unused)
{
    syscall(SYS_timer_delete, thread.timer);
}

static __attribute__((noinline)) void enter_thread(void)
{
    pthread_attr_t attributes;
    void *low = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    thread.stack_low = (uint64_t)low;
    thread.stack_high = (uint64_t)low + size;
    hl_signal_unblock();
    start_timer();
}

static void set_up(void)
{
    int saved = errno;
    const char *asked = getenv(HL_AGENT_PERIOD_VARIABLE);
    if (asked && hl_ring_set_up(false) && hl_stack_set_up() && hl_ring_is_open() &&
        pthread_key_create(&at_thread_exit, stop_timer) == 0 && hl_signal_claim(on_signal)) {
        period = strtoull(asked, NULL, 10);
        tick = hl_timer_resolution();
        pthread_atfork(NULL, NULL, start_timer);
        enter_thread();
    }
    errno = saved;
}

/* Another library's constructor may start a thread before ours has run. */
__attribute__((constructor)) static void begin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
}

typedef struct {
    void *(*function)(void *);
    void *argument;
} Start;

/* NULL if the thread is to be started as it is. */
static Start *new_start(void *function, void *argument)
{
    begin();
    Start *start = period ? malloc(sizeof *start) : NULL;
    if (start)
        *start = (Start){function, argument};
    return start;
}

/* Ends in a tail call, and so is on no stack. That passes on a C11 thread's int as well as a pointer. */
static void *run_thread(void *data)
{
    Start start = *(Start *)data;
    free(data);
    enter_thread();
    return start.function(start.argument);
}

HL_EXPORT int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*function)(void *),
                             void *argument)
{
    Start *start = new_start(function, argument);
    int cause =
        HL_NEXT(pthread_create)(id, attributes, start ? run_thread : function, start ? start : argument);
    if (cause)
        free(start);
    return cause;
}

HL_EXPORT int thrd_create(thrd_t *id, thrd_start_t function, void *argument)
{
    Start *start = new_start(function, argument);
    int result = HL_NEXT(thrd_create)(id, start ? (thrd_start_t)(void *)run_thread : function,
                                      start ? start : argument);
    if (result != thrd_success)
        free(start);
    return result;
}

HL_EXPORT int dlclose(void *handle)
{
    int result = HL_NEXT(dlclose)(handle);
    if (period)
        hl_modules_forget();
    return result;
}
