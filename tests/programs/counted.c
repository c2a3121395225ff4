/* Functions whose counts of instructions are in known ratios: every iteration of RUN's loop has the same.
 */
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUN(iterations)                                        \
    for (long left = (iterations); left > 0; left--) {         \
        __asm__ volatile(".rept 98\nnop\n.endr" : "+r"(left)); \
    }

static inline __attribute__((always_inline)) void seventy(long scale)
{
    RUN(70 * scale);
}

static inline __attribute__((always_inline)) void thirty(long scale)
{
    RUN(30 * scale);
}

__attribute__((noinline)) static void both(long scale)
{
    seventy(scale);
    thirty(scale);
}

__attribute__((noinline)) static void shared(long iterations)
{
    RUN(iterations);
}

__attribute__((noinline)) static void rarely(long scale)
{
    shared(10 * scale);
    __asm__ volatile("");
}

__attribute__((noinline)) static void often(long scale)
{
    shared(40 * scale);
    __asm__ volatile("");
}

__attribute__((noinline)) static void descend(long depth) // NOLINT(misc-no-recursion)
{
    if (depth > 0)
        descend(depth - 1);
    RUN(5);
}

/* With a second argument, it then does the same in a child, in a spawned program and after an exec. */
int main(int argc, char **argv)
{
    long scale = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    char *again[] = {argv[0], argv[argc > 1], NULL};
    both(scale);
    rarely(scale);
    often(scale);
    descend(scale);
    if (argc < 3)
        return 0;
    pid_t child = fork();
    if (child == 0) {
        both(scale);
        _exit(0);
    }
    waitpid(child, NULL, 0);
    both(scale);
    posix_spawn(&child, argv[0], NULL, NULL, again, NULL);
    waitpid(child, NULL, 0);
    both(scale);
    return execv(argv[0], again);
}
