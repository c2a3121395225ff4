/* An audit library for the dynamic loader (see rtld-audit(7)), with which `bench` keeps two builds apart.
 *
 * It logs each file of code that a process maps, and it makes an old build load its own libraries in place of
 * today's. bench/loads_protocol.h describes the variables that ask for either. The loader calls it under its
 * lock, so static buffers are safe.
 *
 * It does not link the C library. The loader would map a second copy of that for it, and Valgrind would then
 * know no function of the program's copy, not even `fork`. */
#include "bench/loads_protocol.h"
#include "export.h"
#include "kernel.h"

#include <fcntl.h>
#include <link.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static const char *log_path;
static const char *new_root;
static const char *old_root;

static long open_file(const char *path, long flags)
{
    return hl_call_kernel(SYS_openat, AT_FDCWD, (long)path, flags | O_CLOEXEC, 0);
}

static void close_file(long fd)
{
    hl_call_kernel(SYS_close, fd, 0, 0, 0);
}

static size_t length_of(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

/* What follows `prefix` in `text`, or NULL. */
static const char *after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return text;
}

/* False if the path would be too long. */
static bool append(char path[PATH_MAX], const char *text)
{
    size_t start = length_of(path);
    size_t length = length_of(text);
    if (start + length >= PATH_MAX)
        return false;
    for (size_t i = 0; i <= length; i++)
        path[start + i] = text[i];
    return true;
}

static bool is_under(const char *path, const char *folder)
{
    const char *rest = after(path, folder);
    return rest && *rest == '/';
}

/* As realpath. The kernel resolves the links, and /proc tells where that led. */
static bool resolve(const char *path, char resolved[PATH_MAX])
{
    static char link[PATH_MAX];
    long fd = open_file(path, O_PATH);
    if (fd < 0)
        return false;
    char digits[24];
    char *first = digits + sizeof digits - 1;
    *first = '\0';
    long rest = fd;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    link[0] = '\0';
    append(link, "/proc/self/fd/");
    append(link, first);
    long length = hl_call_kernel(SYS_readlinkat, AT_FDCWD, (long)link, (long)resolved, PATH_MAX - 1);
    close_file(fd);
    resolved[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* Resolves the links in the folders of `name`, but not its last part: libx.so.1 keeps its name when the file
 * behind it gets a new one. */
static bool resolve_folder(const char *name, char resolved[PATH_MAX])
{
    static char folder[PATH_MAX];
    size_t base = length_of(name);
    while (base > 0 && name[base - 1] != '/')
        base--;
    folder[0] = '\0';
    if (base == 0 || !append(folder, name))
        return false;
    folder[base] = '\0';
    if (!resolve(folder, resolved))
        return false;
    bool is_root = resolved[1] == '\0';
    return append(resolved, is_root ? name + base : name + base - 1);
}

static uintptr_t take_hex(const char **text)
{
    uintptr_t number = 0;
    for (; (**text >= '0' && **text <= '9') || (**text >= 'a' && **text <= 'f'); ++*text)
        number = 16 * number + (uintptr_t)(**text <= '9' ? **text - '0' : **text - 'a' + 10);
    return number;
}

/* The file of a line of /proc/self/maps, if that maps `address`; else NULL. */
static const char *file_at(const char *line, uintptr_t address)
{
    uintptr_t start = take_hex(&line);
    line += *line == '-';
    uintptr_t end = take_hex(&line);
    while (*line && *line != '/')
        line++;
    return *line && start <= address && address < end ? line : NULL;
}

/* The loader's own name for an object does not show a redirection, so the kernel is asked. */
static const char *find_mapped_file(const void *address)
{
    static char chunk[PATH_MAX];
    static char line[2 * PATH_MAX];
    long maps = open_file("/proc/self/maps", O_RDONLY);
    if (maps < 0)
        return NULL;
    const char *file = NULL;
    size_t used = 0;
    for (long got; !file && (got = hl_call_kernel(SYS_read, maps, (long)chunk, sizeof chunk, 0)) > 0;)
        for (long i = 0; i < got && !file; i++) {
            if (chunk[i] == '\n') {
                line[used] = '\0';
                used = 0;
                file = file_at(line, (uintptr_t)address);
            } else if (used + 1 < sizeof line) {
                line[used++] = chunk[i];
            }
        }
    close_file(maps);
    return file;
}

static const char *variable(char **environment, const char *name)
{
    for (; *environment; environment++) {
        const char *rest = after(*environment, name);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}

/* glibc passes a constructor the arguments of `main`. */
__attribute__((constructor)) static void read_variables(int argc, char **argv, char **environment)
{
    log_path = variable(environment, HL_LOADS_LOG);
    new_root = variable(environment, HL_LOADS_NEW_ROOT);
    old_root = variable(environment, HL_LOADS_OLD_ROOT);
}

HL_EXPORT unsigned la_version(unsigned version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

HL_EXPORT unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    static char name[PATH_MAX];
    const char *mapped = log_path ? find_mapped_file(map->l_ld) : NULL;
    if (!mapped)
        return 0;
    const char *asked = resolve_folder(map->l_name, name) ? name : mapped;
    long fd = open_file(log_path, O_WRONLY | O_APPEND);
    if (fd < 0)
        return 0;
    /* One write, as other processes append to the same file. */
    struct iovec record[] = {{(void *)asked, length_of(asked) + 1}, {(void *)mapped, length_of(mapped) + 1}};
    hl_call_kernel(SYS_writev, fd, (long)record, 2, 0);
    close_file(fd);
    return 0;
}

HL_EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    static char today[PATH_MAX];
    static char old[PATH_MAX];
    static char real[PATH_MAX];
    if (!new_root || !old_root || !resolve_folder(name, today))
        return (char *)name;
    if (is_under(today, old_root) || !is_under(today, new_root))
        return (char *)name;
    old[0] = '\0';
    bool fits = append(old, old_root) && append(old, after(today, new_root));
    return fits && resolve(old, real) && is_under(real, old_root) ? old : (char *)name;
}
