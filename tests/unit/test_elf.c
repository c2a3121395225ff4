/* Giving back a section's pages, with this very program as the file. */
#include "module/elf/file.h"
#include "unit.h"

#include <fcntl.h>
#include <unistd.h>

#define SELF "/proc/self/exe"

/* The kernel has a word for each page, whose top bit says that it is resident. */
static gboolean is_resident(const void *address)
{
    int fd = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    guint64 entry = 0;
    off_t offset = (off_t)((guintptr)address / (guintptr)getpagesize() * sizeof entry);
    assert_int_equal(pread(fd, &entry, sizeof entry, offset), sizeof entry);
    close(fd);
    return entry >> 63 != 0;
}

/* Gives whether the middle of the largest section stayed resident. */
static gboolean release_all_and_compare(const HlElfFile *file)
{
    gsize size;
    const guint8 *bytes = g_bytes_get_data(file->bytes, &size);
    g_autofree guint8 *before = g_memdup2(bytes, size);
    HlCursor largest = {0};
    for (guint i = 0; i < file->sections->len; i++) {
        const HlElfSection *section = hl_at(file->sections, HlElfSection, i);
        hl_elf_section_release(file, section);
        HlCursor raw = hl_elf_section_raw(file, section);
        largest = raw.size > largest.size ? raw : largest;
    }
    hl_elf_section_release(file, NULL);
    gboolean has_stayed = is_resident(largest.bytes + largest.size / 2);
    assert_memory_equal(bytes, before, size);
    return has_stayed;
}

static void a_copied_file_keeps_its_bytes(void **state)
{
    g_autoptr(HlElfFile) file = hl_elf_file_open(SELF, NULL);
    assert_false(file->is_mapped);
    assert_true(release_all_and_compare(file));
}

static void a_mapped_file_gives_back_its_pages_and_keeps_a_changed_header(void **state)
{
    g_autoptr(HlElfFile) file = hl_elf_file_open_as(SELF, "/usr/lib/libexample.so", NULL);
    assert_true(file->is_mapped);
    guint8 *section_table = (guint8 *)g_bytes_get_data(file->bytes, NULL) + file->header.e_shoff;
    *section_table ^= 1;
    assert_false(release_all_and_compare(file));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copied_file_keeps_its_bytes),
        cmocka_unit_test(a_mapped_file_gives_back_its_pages_and_keeps_a_changed_header)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
