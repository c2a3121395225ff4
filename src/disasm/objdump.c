/* The objdump back end, GNU's or LLVM's. The bytes go into a small ELF file of their own, as llvm-objdump
 * reads no raw code. */
#include "base/arrays.h"
#include "base/spawn.h"
#include "base/units.h"
#include "disasm/decoder.h"

#include <gelf.h>
#include <unistd.h>

/* Its time to answer: this much, and as much again for each megabyte. */
#define TIMEOUT (5 * HL_NS_PER_SECOND)
#define LONGEST_INSTRUCTION 16

typedef struct {
    HlSink *sink;
    char *program;
    gboolean is_llvm;
    HlSyntax syntax;
} Objdump;

typedef struct {
    guint64 address;
    char *text;
} Line;

static char *find_program(const HlContext *context, const HlArch *arch)
{
    const char *chosen = hl_settings_get(context->settings, "annotate.objdump");
    if (*chosen)
        return g_strdup(chosen);
    const HlArch *host = hl_arch_host();
    g_autofree char *cross = g_strconcat(arch->triple, "-objdump", NULL);
    gboolean is_native = arch == host || (hl_arch_is_x86(arch) && hl_arch_is_x86(host));
    const char *const names[] = {is_native ? "objdump" : cross, cross, "llvm-objdump", "objdump"};
    char *path = NULL;
    for (guint i = 0; i < G_N_ELEMENTS(names) && !path; i++)
        path = g_find_program_in_path(names[i]);
    return path;
}

static gpointer open_objdump(const HlContext *context, const HlArch *arch, HlSyntax syntax, GError **error)
{
    g_autofree char *program = find_program(context, arch);
    if (!program) {
        hl_fail(error, HL_ERROR_NOT_FOUND, "there is none on PATH (Debian: apt install binutils-multiarch)");
        return NULL;
    }
    HlSpawn question = {(const char *[]){program, "--version", NULL}, .timeout = TIMEOUT};
    g_autoptr(HlSpawned) answer = hl_spawn_checked(&question, context->sink, error);
    if (!answer)
        return NULL;
    Objdump *objdump = g_new(Objdump, 1);
    *objdump =
        (Objdump){context->sink, g_steal_pointer(&program), strstr(answer->out->str, "LLVM") != NULL, syntax};
    return objdump;
}

static void add_section(Elf *elf, GElf_Shdr header, const void *bytes, size_t size)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = elf_newdata(section);
    if (data)
        *data = (Elf_Data){(void *)bytes, ELF_T_BYTE, EV_CURRENT, size, .d_align = 1};
    gelf_update_shdr(section, &header);
}

static gboolean write_elf(int fd, const HlCode *code, GError **error)
{
    static const char names[] = "\0.text\0.shstrtab";
    const HlArch *arch = code->arch;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
    GElf_Ehdr header;
    gboolean is_written =
        gelf_newehdr(elf, arch->word_size == 8 ? ELFCLASS64 : ELFCLASS32) && gelf_getehdr(elf, &header);
    if (is_written) {
        header.e_ident[EI_DATA] = arch->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
        header.e_type = ET_EXEC;
        header.e_machine = arch->elf_machine;
        header.e_version = EV_CURRENT;
        header.e_flags = arch->elf_machine == EM_RISCV ? EF_RISCV_RVC : 0;
        header.e_shstrndx = 2;
        add_section(elf, (GElf_Shdr){1, SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, code->address},
                    code->bytes.bytes, code->bytes.size);
        add_section(elf, (GElf_Shdr){sizeof "\0.text", SHT_STRTAB}, names, sizeof names);
        is_written = gelf_update_ehdr(elf, &header) && elf_update(elf, ELF_C_WRITE) > 0;
    }
    elf_end(elf);
    return is_written || hl_fail(error, HL_ERROR_FAILED, "cannot write a file for it in %s: %s",
                                 g_get_tmp_dir(), elf_errmsg(-1));
}

/* What it must be told that the file does not say; NULL for nothing. */
static const char *arch_option(const Objdump *objdump, const HlArch *arch)
{
    if (hl_arch_is_x86(arch))
        return objdump->syntax == HL_SYNTAX_ATT ? "-Matt" : "-Mintel";
    if (arch == &hl_arch_thumb)
        return objdump->is_llvm ? "--triple=thumbv8a" : "-Mforce-thumb";
    if (arch == &hl_arch_arm && objdump->is_llvm)
        return "--triple=armv8a";
    return arch->elf_machine == EM_RISCV && objdump->is_llvm ? "--mattr=+m,+a,+f,+d,+c" : NULL;
}

static HlSpawned *run(const Objdump *objdump, const HlCode *code, GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("hotloupe-XXXXXX", &path, error);
    if (fd < 0)
        return NULL;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);
    HlSpawn command = {(const char *[]){objdump->program, "-d", "-z", "--no-show-raw-insn", path,
                                        arch_option(objdump, code->arch), NULL},
                       environment, .timeout = TIMEOUT * (1 + code->bytes.size / 1000000)};
    HlSpawned *result = write_elf(fd, code, error) ? hl_spawn_checked(&command, objdump->sink, error) : NULL;
    close(fd);
    unlink(path);
    return result;
}

/* Lines of instructions are "  ADDRESS: TEXT". Cuts `output` up. */
static GArray *find_lines(char *output)
{
    GArray *lines = hl_array_new(Line);
    for (char *line; (line = strsep(&output, "\n"));) {
        char *end;
        guint64 address = g_ascii_strtoull(line, &end, 16);
        if (end != line && end[0] == ':' && g_ascii_isspace(end[1]))
            hl_push(lines, Line, address, g_strchug(end + 1));
    }
    return lines;
}

static gboolean is_undecoded(const char *text)
{
    return !*text || *text == '.' || strstr(text, "(bad)") || strstr(text, "<unknown>") ||
           strstr(text, "<UNDEFINED>");
}

static gboolean decode(gpointer state, const HlCode *code, HlEmitFunc emit, gpointer receiver, GError **error)
{
    const Objdump *objdump = state;
    g_autoptr(HlSpawned) result = run(objdump, code, error);
    if (!result)
        return FALSE;
    g_autoptr(GArray) lines = find_lines(result->out->str);
    guint64 expected = code->address;
    guint64 end = code->address + code->bytes.size;
    for (guint i = 0; i < lines->len && expected < end; i++) {
        const Line *line = hl_at(lines, Line, i);
        guint64 next = i + 1 < lines->len ? line[1].address : end;
        if (line->address != expected || next <= expected || next > end ||
            next - expected > LONGEST_INSTRUCTION)
            break;
        emit(receiver, (guint)(next - expected), is_undecoded(line->text) ? NULL : line->text);
        expected = next;
    }
    return expected == end ||
           hl_fail(
               error, HL_ERROR_FAILED,
               "what %s printed is not a listing of this %s code (Debian: apt install binutils-multiarch)",
               objdump->program, code->arch->name);
}

static void close_objdump(gpointer state)
{
    g_free(((Objdump *)state)->program);
    g_free(state);
}

const HlDecoder hl_objdump_decoder = {
    .name = "objdump", .open = open_objdump, .decode = decode, .close = close_objdump};
