/* Computes and allocates on a stack that is unusual in the way that the first argument names. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define APART __attribute__((noinline))
#define STACK_SIZE (1 << 20)

static volatile unsigned long sink;

static APART void work(void)
{
    for (int block = 0; block < 1000; block++) {
        unsigned long x = sink + 1;
        for (int i = 0; i < 200000; i++)
            x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9;
        sink = x;
        void *volatile memory = malloc(100000);
        free(memory);
    }
}

static void fiber(void)
{
    work();
    sink++;
}

/* Frames of 16 bytes. */
static APART void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        work();
    sink++;
}

static void deep(void)
{
    descend(25000);
    sink++;
}

static void run_fiber(void (*function)(void))
{
    ucontext_t outer;
    ucontext_t inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){malloc(STACK_SIZE), 0, STACK_SIZE};
    inner.uc_link = &outer;
    makecontext(&inner, function, 0);
    swapcontext(&outer, &inner);
    free(inner.uc_stack.ss_sp);
}

static void inner_handler(int number)
{
    work();
    sink += (unsigned long)number;
}

static void outer_handler(int number)
{
    (void)raise(SIGUSR2);
    sink += (unsigned long)number;
}

int main(int argc, char **argv)
{
    const char *trial = argc > 1 ? argv[1] : "";
    if (strcmp(trial, "handlers") == 0) {
        static char signal_stack[STACK_SIZE];
        sigaltstack(&(stack_t){signal_stack, 0, sizeof signal_stack}, NULL);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = outer_handler, .sa_flags = SA_ONSTACK}, NULL);
        sigaction(SIGUSR2, &(struct sigaction){.sa_handler = inner_handler, .sa_flags = SA_ONSTACK}, NULL);
        (void)raise(SIGUSR1);
    } else if (strcmp(trial, "deep") == 0) {
        deep();
    } else {
        run_fiber(strcmp(trial, "fiber") == 0 ? fiber : deep);
    }
    return 0;
}
