/* Preloaded into hotloupe. In the middle of commit number $FAIL_IN_COMMIT to a recording, it makes the file
 * `failed`; and then the disk is full for good or, if $FAIL_BY_DYING is set, the process is killed. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
    static long commits;
    static int pages;
    static int is_full;
    char link[64];
    char path[4096] = "";
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const char *fatal = getenv("FAIL_IN_COMMIT");
    if (!fatal || readlink(link, path, sizeof path - 1) < 0 || !strstr(path, ".loupe"))
        return syscall(SYS_pwrite64, fd, bytes, size, offset);
    /* A commit writes its journal from the start, and then pages of the file. */
    if (!strstr(path, "-journal")) {
        pages++;
    } else if (offset == 0) {
        commits++;
        pages = 0;
    }
    if (!is_full && commits == strtol(fatal, NULL, 10) && pages == 2) {
        is_full = 1;
        close(creat("failed", 0666));
        if (getenv("FAIL_BY_DYING"))
            (void)raise(SIGKILL);
    }
    errno = ENOSPC;
    return is_full ? -1 : syscall(SYS_pwrite64, fd, bytes, size, offset);
}
