/* starters WAY waits|leaves keeps|clears PROGRAM: starts PROGRAM in one of the C library's ways. It waits for
 * PROGRAM or ends at once, and keeps or clears the environment. Without arguments, it allocates 5 MB. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile block;

static const char *loader_path(void)
{
    Dl_info loader;
    return dladdr((void *)getauxval(AT_BASE), &loader) ? loader.dli_fname : NULL;
}

static void execute(const char *way, char *program)
{
    char *arguments[] = {program, NULL};
    if (strcmp(way, "execv") == 0)
        execv(program, arguments);
    else if (strcmp(way, "execvp") == 0)
        execvp(program, arguments);
    else if (strcmp(way, "fexecve") == 0)
        fexecve(fcntl(open(program, O_RDONLY), F_DUPFD, 105), arguments, environ);
    else if (strcmp(way, "execveat") == 0)
        execveat(AT_FDCWD, program, arguments, environ, 0);
    else if (strcmp(way, "execveat-empty") == 0)
        execveat(open(program, O_RDONLY), "", arguments, environ, AT_EMPTY_PATH);
    else if (strcmp(way, "loader") == 0)
        execl(loader_path(), loader_path(), program, NULL);
    _exit(1);
}

int main(int argc, char **argv)
{
    if (argc < 5) {
        block = malloc(5000000);
        free(block);
        return 0;
    }
    const char *way = argv[1];
    char *program = argv[4];
    if (strcmp(argv[3], "clears") == 0)
        unsetenv("LD_PRELOAD");

    /* A function that is looked up only now would clear this error. */
    dlopen("libabsent.so", RTLD_NOW);
    pid_t child;
    int status = 0;
    if (strcmp(way, "system") == 0)
        status = system(program);
    else if (strcmp(way, "popen") == 0)
        popen(program, "w");
    else if (strcmp(way, "posix_spawn") == 0)
        posix_spawn(&child, program, NULL, NULL, (char *[]){program, NULL}, environ);
    else if (fork() == 0)
        execute(way, program);
    if (strcmp(argv[2], "waits") == 0)
        wait(&status);
    return status != 0 || !dlerror();
}
