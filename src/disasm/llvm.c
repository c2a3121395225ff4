/* The LLVM back end, through the C interface of whichever libLLVM is installed. */
#include "base/library.h"
#include "disasm/decoder.h"

#include <stdlib.h>

#define OLDEST_VERSION 14
#define NEWEST_VERSION 40
#define OPTION_OTHER_SYNTAX 4

typedef struct {
    void *(*create)(const char *triple, const char *cpu, const char *features, void *info, int tag,
                    void *get_info, void *look_up);
    int (*set_options)(void *context, uint64_t options);
    size_t (*decode)(void *context, const guint8 *bytes, uint64_t size, uint64_t address, char *text,
                     size_t room);
    void (*dispose)(void *context);
} Api;

typedef struct {
    Api api;
    void *context;
} Llvm;

typedef struct {
    const HlArch *arch;
    const char *target;
    const char *triple;
    const char *cpu;
    const char *features;
} Target;

/* Each asks for as much as every supported version knows: an unknown feature is complained of on stderr. */
static const Target targets[] = {
    {&hl_arch_x86_64, "X86", "x86_64", "", ""},
    {&hl_arch_i386, "X86", "i686", "", ""},
    {&hl_arch_aarch64, "AArch64", "aarch64", "",
     "+v8.7a,+sve2,+aes,+sha2,+sha3,+sm4,+fullfp16,+fp16fml,+mte"},
    {&hl_arch_arm, "ARM", "armv8a", "", "+crc,+crypto,+neon,+fp-armv8"},
    {&hl_arch_thumb, "ARM", "thumbv8a", "", "+crc,+crypto,+neon,+fp-armv8"},
    {&hl_arch_riscv64, "RISCV", "riscv64", "", "+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbc,+zbs"},
    {&hl_arch_riscv32, "RISCV", "riscv32", "", "+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbc,+zbs"},
    {&hl_arch_ppc, "PowerPC", "powerpc", "pwr10", ""},
    {&hl_arch_ppcle, "PowerPC", "powerpcle", "pwr10", ""},
    {&hl_arch_ppc64, "PowerPC", "powerpc64", "pwr10", ""},
    {&hl_arch_ppc64le, "PowerPC", "powerpc64le", "pwr10", ""},
    {&hl_arch_bpf, "BPF", "bpfel", "v3", ""},
    {&hl_arch_bpfeb, "BPF", "bpfeb", "v3", ""},
};

static void *open_library(HlSink *sink)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (int version = NEWEST_VERSION; version >= OLDEST_VERSION; version--) {
        g_ptr_array_add(names,
                        g_strdup_printf(version >= 18 ? "libLLVM.so.%d.1" : "libLLVM-%d.so.1", version));
        g_ptr_array_add(names, g_strdup_printf("libLLVM-%d.so", version));
    }
    g_ptr_array_add(names, NULL);
    const char *found = NULL;
    void *library = hl_library_open((const char *const *)names->pdata, &found);
    if (library)
        hl_say(sink, HL_SAY_DETAIL, "llvm: loaded %s", found);
    return library;
}

static gboolean register_target(void *library, const char *target, GError **error)
{
    static const char *const parts[] = {"TargetInfo", "TargetMC", "Disassembler"};
    for (guint i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *name = g_strconcat("LLVMInitialize", target, parts[i], NULL);
        void (*initialise)(void) = NULL;
        if (!hl_library_bind(library, (const char *[]){name, NULL}, &initialise, error))
            return FALSE;
        initialise();
    }
    return TRUE;
}

static gpointer open_llvm(const HlContext *context, const HlArch *arch, HlSyntax syntax, GError **error)
{
    static const char *const names[] = {"LLVMCreateDisasmCPUFeatures", "LLVMSetDisasmOptions",
                                        "LLVMDisasmInstruction", "LLVMDisasmDispose", NULL};
    const Target *target = targets;
    while (target->arch != arch)
        target++;
    void *library = open_library(context->sink);
    if (!library) {
        hl_fail(error, HL_ERROR_NOT_FOUND,
                "libLLVM %d or later is not installed (Debian: apt install libllvm14)", OLDEST_VERSION);
        return NULL;
    }
    g_autofree Llvm *llvm = g_new0(Llvm, 1);
    if (!hl_library_bind(library, names, &llvm->api, error) ||
        !register_target(library, target->target, error))
        return NULL;
    llvm->context = llvm->api.create(target->triple, target->cpu, target->features, NULL, 0, NULL, NULL);
    if (!llvm->context) {
        hl_fail(error, HL_ERROR_FAILED, "the installed version does not read %s", arch->name);
        return NULL;
    }
    if (hl_arch_is_x86(arch) && syntax == HL_SYNTAX_INTEL)
        llvm->api.set_options(llvm->context, OPTION_OTHER_SYNTAX);
    return g_steal_pointer(&llvm);
}

/* LLVM gives an x86 branch's distance from the next instruction. */
static void make_target_absolute(char *text, gsize room, guint64 next, const HlArch *arch)
{
    char *operand = strrchr(text, '\t');
    gboolean branches =
        strstr(text, "\tj") || strstr(text, "\tcall") || strstr(text, "\tloop") || strstr(text, "\txbegin");
    if (!branches || !operand++)
        return;
    char *end;
    guint64 target = next + (guint64)strtoll(operand, &end, 10);
    if (end != operand && !*end)
        g_snprintf(operand, room - (gsize)(operand - text), "0x%" G_GINT64_MODIFIER "x",
                   arch->word_size == 4 ? (guint32)target : target);
}

static gboolean decode(gpointer state, const HlCode *code, HlEmitFunc emit, gpointer receiver, GError **error)
{
    const Llvm *llvm = state;
    for (HlCursor bytes = code->bytes; hl_cursor_left(&bytes) > 0;) {
        char text[256];
        HlCursor rest = bytes;
        gsize left = hl_cursor_left(&rest);
        gsize size = llvm->api.decode(llvm->context, hl_cursor_take(&rest, left), left,
                                      code->address + bytes.at, text, sizeof text);
        hl_cursor_skip(&bytes, size ? size : MIN(left, code->arch->alignment));
        if (size && hl_arch_is_x86(code->arch))
            make_target_absolute(text, sizeof text, code->address + bytes.at, code->arch);
        emit(receiver, (guint)(left - hl_cursor_left(&bytes)), size ? text : NULL);
    }
    return TRUE;
}

static void close_llvm(gpointer state)
{
    Llvm *llvm = state;
    llvm->api.dispose(llvm->context);
    g_free(llvm);
}

const HlDecoder hl_llvm_decoder = {.name = "llvm", .open = open_llvm, .decode = decode, .close = close_llvm};
