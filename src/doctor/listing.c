/* Checks of what listings need. */
#include "listing/listing.h"
#include "doctor/checks.h"
#include "module/elf/elf.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>

/* The module of the C library, and the address of one of its functions. */
static HlModule *open_libc(const HlContext *context, guint64 *address, GError **error)
{
    Dl_info found;
    if (!dladdr((void *)gnu_get_libc_version, &found)) {
        hl_fail(error, HL_ERROR_FAILED, "cannot find the C library");
        return NULL;
    }
    *address = (guint64)((const char *)found.dli_saddr - (const char *)found.dli_fbase);
    return hl_elf_module_open(found.dli_fname, context, error);
}

/* Has one back end read the start of a function of the C library. */
static char *try_disassembler(const char *name, const HlContext *context, GError **error)
{
    guint64 address = 0;
    g_autoptr(HlModule) libc = open_libc(context, &address, error);
    g_autoptr(HlDisassembler) disassembler =
        libc ? hl_disassembler_new_of(context, name, HL_SYNTAX_INTEL, error) : NULL;
    if (!disassembler)
        return NULL;
    HlCode code = {libc->arch, address, libc->ops->bytes(libc, (HlRange){address, address + 8})};
    g_autoptr(HlDisassembly) disassembly = hl_disassemble(disassembler, &code, 1, NULL);
    if (disassembly)
        return g_strdup_printf("reads %s code", libc->arch->name);
    hl_fail(error, HL_ERROR_FAILED, "%s", hl_disassembler_refusal(disassembler));
    return NULL;
}

static char *check_zydis(const HlContext *context, GError **error)
{
    return try_disassembler("zydis", context, error);
}

static char *check_llvm(const HlContext *context, GError **error)
{
    return try_disassembler("llvm", context, error);
}

static char *check_capstone(const HlContext *context, GError **error)
{
    return try_disassembler("capstone", context, error);
}

static char *check_objdump(const HlContext *context, GError **error)
{
    return try_disassembler("objdump", context, error);
}

static char *check_libc(const HlContext *context, GError **error)
{
    guint64 address = 0;
    g_autoptr(HlModule) libc = open_libc(context, &address, error);
    if (!libc)
        return NULL;
    g_autoptr(GArray) frames = hl_array_new(HlFrame);
    hl_module_frames(libc, address, frames);
    if (hl_at(frames, HlFrame, 0)->line)
        return g_strdup_printf("%s has its functions and lines", libc->name);
    hl_fail(error, HL_ERROR_FAILED,
            "%s has none, so its inner functions, such as memcpy's, show as addresses\n"
            "on Debian and Ubuntu: sudo apt install libc6-dbg",
            libc->name);
    return NULL;
}

const HlCheck hl_zydis_check = {"zydis", FALSE, check_zydis};
const HlCheck hl_llvm_check = {"llvm", FALSE, check_llvm};
const HlCheck hl_capstone_check = {"capstone", FALSE, check_capstone};
const HlCheck hl_objdump_check = {"objdump", FALSE, check_objdump};
const HlCheck hl_libc_check = {"libc's debug info", FALSE, check_libc};
