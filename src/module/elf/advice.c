/* What to tell someone whose module has no debug info. */
#include "base/files.h"
#include "module/elf/private.h"

static const char *rebuild_advice(const HlElfModule *elf)
{
    if (strstr(elf->base.path, "/target/hotloupe"))
        return "the project turns it off in its rustflags or in a [profile.*.package] section; take out "
               "`debug` "
               "and `strip` there";
    if (elf->language == HL_LANGUAGE_RUST || strstr(elf->base.path, "target/release/"))
        return "in its Cargo project, `cargo hotloupe cpu` (or `asm`) builds the same code with debug info"
               "\nor, without Cargo, build it with `rustc -O -g`";
    return elf->symbols->is_whole ? "build it with -g beside your -O flag (in CMake, "
                                    "-DCMAKE_BUILD_TYPE=RelWithDebInfo); that does not slow it"
                                  : "build it with -g beside your -O flag, and do not strip it (no -s)";
}

const char *hl_elf_debug_advice(HlModule *module)
{
    const HlElfModule *elf = hl_elf_open_dwarf(module);
    gboolean is_system = hl_is_system_module(module->path);
    /* rustc links in the debug info of its standard library even when it makes none for the program. */
    if (module->path[0] == '[' ||
        (elf->dwarf && (is_system || hl_dwarf_summary(elf->dwarf).has_program_source)))
        return NULL;
    hl_elf_load(module);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s has no debug info, so %s cannot be shown\n", module->path,
                    elf->symbols->is_whole ? "inlined functions and source lines"
                                           : "most function names and all source lines");
    if (!is_system) {
        g_string_append(text, rebuild_advice(elf));
    } else {
        g_string_append(
            text, "install its debug package (on Debian, its package's name with -dbgsym or -dbg added)");
        if (module->build_id)
            g_string_append_printf(text, "\nits build id is %s", module->build_id);
    }
    return hl_intern(module->strings, text->str);
}
