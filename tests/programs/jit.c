/* A JIT of two functions, which take 75% and 25% of its time. It logs them as its first argument says; a
 * second one is the seed for damaging the log. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* push rbp; mov rbp, rsp; mov eax, MARK; again: dec rdi; jne again; pop rbp; ret */
static unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xb8, 0,    0,    0,
                               0,    0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void dump(FILE *log, const char *name, const void *place, unsigned *seed)
{
    uint64_t size = 56 + 16 + sizeof code;
    uint64_t record[11] = {size << 32,       now(CLOCK_MONOTONIC), 0,
                           (uintptr_t)place, (uintptr_t)place,     sizeof code};
    size_t length = strlen(name) + 1;
    memcpy(record + 7, name, length);
    memcpy((char *)(record + 7) + length, code, sizeof code);
    for (int i = 0; *seed && i < 4; i++)
        ((unsigned char *)record)[rand_r(seed) % sizeof record] = (unsigned char)rand_r(seed);
    (void)fwrite(record, 1, sizeof record, log);
}

int main(int count, char **words)
{
    int is_dump = strcmp(words[1], "dump") == 0;
    int is_untidy = strcmp(words[1], "untidy-map") == 0;
    unsigned seed = count > 2 ? (unsigned)strtoul(words[2], NULL, 10) : 0;
    uint64_t quarter = count > 2 ? 15000000 : 300000000;
    char path[64];
    (void)snprintf(path, sizeof path, is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    FILE *log = fopen(path, "w+");
    unsigned char *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!log || page == MAP_FAILED)
        abort();
    if (is_dump) {
        (void)fwrite((uint32_t[10]){0x4a695444, 1, 40}, 4, 10, log);
        (void)mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(log), 0);
    }
    for (size_t i = 0; i < 2; i++) {
        const char *name = i ? "second one" : "first";
        unsigned char *place = page + (is_dump ? 0 : 64 * i);
        code[5] = (unsigned char)(i + 1);
        memcpy(place, code, sizeof code);
        if (is_dump)
            dump(log, name, place, &seed);
        else
            (void)fprintf(log, is_untidy ? "\xef\xbb\xbf%#lX\t%zX  %s \r\n\r\n# a note\r" : "%lx %zx %s\n",
                          (uintptr_t)place, sizeof code, name);
        (void)fflush(log);
        for (uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + (i ? 1 : 3) * quarter;
             now(CLOCK_THREAD_CPUTIME_ID) < end;)
            ((void (*)(long))place)(1000000);
    }
    /* A perf map's code is read from our memory, by a recorder that a busy machine may have held up. */
    if (!is_dump)
        sleep(1);
    printf("%d\n", getpid());
    return 0;
}
