/* The Capstone back end, for versions 4 and 5. */
#include "base/library.h"
#include "disasm/decoder.h"

enum { ARCH_ARM = 0, ARCH_ARM64 = 1, ARCH_X86 = 3, ARCH_PPC = 4, ARCH_BPF = 14, ARCH_RISCV = 15 };
enum {
    MODE_BPF_EXTENDED = 1,
    MODE_RISCV32 = 1,
    MODE_RISCV64 = 2,
    MODE_RISCV_COMPRESSED = 4,
    MODE_32 = 4,
    MODE_64 = 8,
    MODE_THUMB = 16
};
enum { OPTION_SYNTAX = 1, SYNTAX_ATT = 2 };

#define MODE_BIG_ENDIAN (1U << 31)

/* In a cs_insn the text follows the bytes, for which version 5 has more room. */
#define MNEMONIC_OFFSET(version) ((version) == 4 ? 34 : 42)
#define MNEMONIC_ROOM 32

typedef struct {
    unsigned (*version)(int *major, int *minor);
    int (*open)(int arch, unsigned mode, size_t *handle);
    int (*option)(size_t handle, int type, size_t value);
    char *(*allocate)(size_t handle);
    bool (*decode)(size_t handle, const guint8 **bytes, size_t *size, uint64_t *address, char *instruction);
    void (*free)(char *instruction, size_t count);
    int (*close)(size_t *handle);
} Api;

typedef struct {
    Api api;
    int version;
    size_t handle;
    char *instruction;
} Capstone;

static const struct {
    const HlArch *arch;
    int id;
    unsigned mode;
} targets[] = {
    {&hl_arch_x86_64, ARCH_X86, MODE_64},
    {&hl_arch_i386, ARCH_X86, MODE_32},
    {&hl_arch_aarch64, ARCH_ARM64, 0},
    {&hl_arch_arm, ARCH_ARM, 0},
    {&hl_arch_thumb, ARCH_ARM, MODE_THUMB},
    {&hl_arch_riscv64, ARCH_RISCV, MODE_RISCV64 | MODE_RISCV_COMPRESSED},
    {&hl_arch_riscv32, ARCH_RISCV, MODE_RISCV32 | MODE_RISCV_COMPRESSED},
    {&hl_arch_ppc, ARCH_PPC, MODE_32},
    {&hl_arch_ppcle, ARCH_PPC, MODE_32},
    {&hl_arch_ppc64, ARCH_PPC, MODE_64},
    {&hl_arch_ppc64le, ARCH_PPC, MODE_64},
    {&hl_arch_bpf, ARCH_BPF, MODE_BPF_EXTENDED},
    {&hl_arch_bpfeb, ARCH_BPF, MODE_BPF_EXTENDED},
};

static gpointer open_capstone(const HlContext *context, const HlArch *arch, HlSyntax syntax, GError **error)
{
    static const char *const libraries[] = {"libcapstone.so.5", "libcapstone.so.4", NULL};
    static const char *const names[] = {"cs_version",     "cs_open", "cs_option", "cs_malloc",
                                        "cs_disasm_iter", "cs_free", "cs_close",  NULL};
    const char *found = NULL;
    void *library = hl_library_open(libraries, &found);
    if (!library) {
        hl_fail(error, HL_ERROR_NOT_FOUND,
                "Capstone 4 or 5 is not installed (Debian: apt install libcapstone4)");
        return NULL;
    }
    hl_say(context->sink, HL_SAY_DETAIL, "capstone: loaded %s", found);
    g_autofree Capstone *capstone = g_new0(Capstone, 1);
    if (!hl_library_bind(library, names, &capstone->api, error))
        return NULL;
    capstone->api.version(&capstone->version, &(int){0});
    guint i = 0;
    while (targets[i].arch != arch)
        i++;
    if (capstone->api.open(targets[i].id, targets[i].mode | (arch->big_endian ? MODE_BIG_ENDIAN : 0),
                           &capstone->handle) != 0) {
        hl_fail(error, HL_ERROR_FAILED, "version %d does not read %s", capstone->version, arch->name);
        return NULL;
    }
    if (hl_arch_is_x86(arch) && syntax == HL_SYNTAX_ATT)
        capstone->api.option(capstone->handle, OPTION_SYNTAX, SYNTAX_ATT);
    capstone->instruction = capstone->api.allocate(capstone->handle);
    return g_steal_pointer(&capstone);
}

static gboolean decode(gpointer state, const HlCode *code, HlEmitFunc emit, gpointer receiver, GError **error)
{
    const Capstone *capstone = state;
    const char *mnemonic = capstone->instruction + MNEMONIC_OFFSET(capstone->version);
    g_autoptr(GString) text = g_string_new(NULL);
    for (HlCursor bytes = code->bytes; hl_cursor_left(&bytes) > 0;) {
        HlCursor rest = bytes;
        size_t before = hl_cursor_left(&rest);
        size_t after = before;
        const guint8 *at = hl_cursor_take(&rest, before);
        gboolean decoded = capstone->api.decode(capstone->handle, &at, &after,
                                                &(uint64_t){code->address + bytes.at}, capstone->instruction);
        guint size = (guint)(decoded ? before - after : MIN(before, code->arch->alignment));
        if (decoded)
            g_string_printf(text, "%s %s", mnemonic, mnemonic + MNEMONIC_ROOM);
        emit(receiver, size, decoded ? text->str : NULL);
        hl_cursor_skip(&bytes, size);
    }
    return TRUE;
}

static void close_capstone(gpointer state)
{
    Capstone *capstone = state;
    capstone->api.free(capstone->instruction, 1);
    capstone->api.close(&capstone->handle);
    g_free(capstone);
}

const HlDecoder hl_capstone_decoder = {
    .name = "capstone", .open = open_capstone, .decode = decode, .close = close_capstone};
