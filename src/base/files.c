/* Whole files and their paths. */
#include "base/files.h"

#include "base/error.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static gboolean is_readable(const struct stat *status, const char *path, guint64 limit, GError **error)
{
    if (!S_ISREG(status->st_mode))
        return hl_fail(error, HL_ERROR_FAILED, "%s is %s", path,
                       S_ISDIR(status->st_mode) ? "a folder, not a file" : "not a regular file");
    return (guint64)status->st_size <= limit ||
           hl_fail(error, HL_ERROR_FAILED, "%s is larger than the limit of %s", path,
                   hl_format_bytes((double)limit).text);
}

static GBytes *copy_descriptor(int fd, gsize size, const char *path, GError **error)
{
    g_autofree char *bytes = g_malloc(size);
    gsize done = 0;
    for (gssize more; done < size && (more = read(fd, bytes + done, size - done)) != 0; done += (gsize)more) {
        if (more < 0) {
            hl_fail_errno(error, "cannot read %s", path);
            return NULL;
        }
    }
    return g_bytes_new_take(g_steal_pointer(&bytes), done);
}

static GBytes *load_descriptor(int fd, const char *path, guint64 limit, guint64 most_copied,
                               HlLoadFacts *facts, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0) {
        hl_fail_errno(error, "cannot read %s", path);
        return NULL;
    }
    if (!is_readable(&status, path, limit, error))
        return NULL;
    HlLoadFacts found = {status.st_mtim.tv_sec * (gint64)HL_NS_PER_SECOND + status.st_mtim.tv_nsec,
                         .is_mapped = (guint64)status.st_size > most_copied};
    if (facts)
        *facts = found;
    if (!found.is_mapped)
        return copy_descriptor(fd, (gsize)status.st_size, path, error);
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, TRUE, NULL);
    if (!file)
        hl_fail_errno(error, "cannot read %s", path);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

GBytes *hl_load_file(const char *path, guint64 limit, guint64 most_copied, HlLoadFacts *facts, GError **error)
{
    /* Merely opening a device may do something. */
    struct stat status;
    if (stat(path, &status) == 0 && !is_readable(&status, path, limit, error))
        return NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        hl_fail_errno(error, "cannot open %s", path);
        return NULL;
    }
    GBytes *bytes = load_descriptor(fd, path, limit, most_copied, facts, error);
    close(fd);
    return bytes;
}

GBytes *hl_map_file(const char *path, guint64 limit, gint64 *modified, GError **error)
{
    HlLoadFacts facts = {0};
    GBytes *bytes = hl_load_file(path, limit, 0, &facts, error);
    if (bytes && modified)
        *modified = facts.modified;
    return bytes;
}

/* The file to replace, at the end of any links; NULL for a device, a pipe, or a descriptor by its name. */
static char *replaceable_file(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || S_ISREG(status.st_mode))
        return g_strdup(path);
    gboolean is_descriptor = hl_path_is_under(path, "/dev") || hl_path_is_under(path, "/proc");
    return !is_descriptor && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
}

static gboolean write_stream(FILE *stream, const void *data, gsize size)
{
    return fwrite(data, 1, size, stream) == size && fflush(stream) == 0;
}

gboolean hl_replace_file(const char *file, const struct iovec *parts, guint count)
{
    g_autofree char *draft = g_strconcat(file, ".XXXXXX", NULL);
    struct stat old;
    gboolean exists = stat(file, &old) == 0;
    int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, exists ? (int)old.st_mode & 0777 : 0666);
    FILE *stream = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (!stream)
        return FALSE;
    gboolean is_written = TRUE;
    for (guint i = 0; is_written && i < count; i++)
        is_written = write_stream(stream, parts[i].iov_base, parts[i].iov_len);
    is_written = is_written && (!exists || fsync(fd) == 0) && rename(draft, file) == 0;
    int cause = errno;
    (void)fclose(stream);
    if (!is_written)
        unlink(draft);
    errno = cause;
    return is_written;
}

gboolean hl_write_file(const char *path, const void *data, gsize size, GError **error)
{
    if (strcmp(path, "-") == 0)
        return write_stream(stdout, data, size) || hl_fail_errno(error, "cannot write to standard output");
    g_autofree char *file = replaceable_file(path);
    FILE *stream = file ? NULL : fopen(path, "we");
    gboolean is_written = file ? hl_replace_file(file, &(struct iovec){(void *)data, size}, 1)
                               : stream && write_stream(stream, data, size);
    if (!is_written)
        hl_fail_errno(error, "cannot write %s", path);
    if (stream)
        (void)fclose(stream);
    return is_written;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)remove(path);
    return 0;
}

void hl_remove_tree(const char *path)
{
    enum { OPEN_FOLDERS = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

gint64 hl_append_file_stamp(GString *stamp, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        status = (struct stat){0};
    g_string_append_printf(stamp, "%ju %jd %jd.%09ld\n", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                           (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    return status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
}

gboolean hl_path_is_under(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    while (length > 0 && folder[length - 1] == '/')
        length--;
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

const char *hl_path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

/* Cargo unpacks a crate into registry/src/INDEX/NAME-VERSION, and clones one into git/checkouts/NAME-HASH.
 * Go has pkg/mod/PATH@VERSION. NULL for any other path. */
static const char *from_dependency_root(const char *path)
{
    static const struct {
        const char *marker;
        gboolean skips_folder;
    } roots[] = {{"/registry/src/", TRUE}, {"/git/checkouts/"}, {"/rust/deps/"}, {"/pkg/mod/"}};
    for (guint i = 0; i < G_N_ELEMENTS(roots); i++) {
        const char *marker = strstr(path, roots[i].marker);
        const char *slash = marker ? marker + strlen(roots[i].marker) - 1 : NULL;
        if (slash && roots[i].skips_folder)
            slash = strchr(slash + 1, '/');
        if (slash && strchr(slash + 1, '/'))
            return slash + 1;
    }
    return NULL;
}

const char *hl_path_short(const char *path)
{
    const char *in_dependency = from_dependency_root(path);
    if (in_dependency)
        return in_dependency;
    char here[PATH_MAX];
    if (getcwd(here, sizeof here) && here[1] && hl_path_is_under(path, here) && path[strlen(here)])
        return path + strlen(here) + 1;
    const char *base = hl_path_base(path);
    const char *slash = base > path + 1 ? memrchr(path, '/', (size_t)(base - path - 1)) : NULL;
    return slash && slash > path ? slash + 1 : path;
}

char *hl_shell_word(const char *word)
{
    static const char plain[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=.,:/@%";
    return *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
}

char *hl_shell_command(char *const *argv)
{
    GString *command = g_string_new(NULL);
    for (char *const *word = argv; *word; word++) {
        g_autofree char *quoted = hl_shell_word(*word);
        g_string_append_printf(command, "%s%s", word == argv ? "" : " ", quoted);
    }
    return g_string_free(command, FALSE);
}

gboolean hl_is_agent(const char *path)
{
    return g_str_has_prefix(hl_path_base(path), "libhotloupe-");
}

char *hl_find_agent(const char *name, GError **error)
{
    static const char *const folders[] = {"agents", HL_AGENTS_FROM_BIN};
    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    if (!program)
        return NULL;
    g_autofree char *home = g_path_get_dirname(program);
    g_autofree char *path = NULL;
    for (guint i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *relative = g_build_filename(folders[i], name, NULL);
        g_free(path);
        path = g_canonicalize_filename(relative, home);
        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    hl_fail(
        error, HL_ERROR_FAILED,
        "cannot read %s, which is part of hotloupe\ninstall with `meson install`: a copy of the executable "
        "alone is not enough",
        path);
    return NULL;
}

gboolean hl_is_same_file(const char *path, const char *other_path)
{
    struct stat one;
    struct stat other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

gboolean hl_have_same_contents(const char *path, const char *other_path)
{
    g_autoptr(GBytes) one = hl_map_file(path, G_MAXUINT64, NULL, NULL);
    g_autoptr(GBytes) other = hl_map_file(other_path, G_MAXUINT64, NULL, NULL);
    return one && other && g_bytes_equal(one, other);
}
