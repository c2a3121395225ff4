/* decode FILE DISASSEMBLER intel|att: prints "address size target text" for all of the file's .text, in
 * hex, with "-" where there is no branch target. Standard input has the addresses at which to start anew. */
#include "disasm/disasm.h"
#include "module/elf/elf.h"

#include <stdio.h>

static gboolean decode(const char *path, const char *name, HlSyntax syntax, GError **error)
{
    g_autoptr(HlSink) sink = hl_sink_new(NULL, NULL);
    g_autoptr(HlSettings) settings = hl_settings_new();
    HlContext context = {sink, settings};
    g_autoptr(HlModule) module = hl_elf_module_open(path, &context, error);
    g_autoptr(HlDisassembler) disassembler =
        module ? hl_disassembler_new_of(&context, name, syntax, error) : NULL;
    if (!disassembler)
        return FALSE;
    g_autoptr(GArray) parts = hl_array_new(HlCode);
    HlRange rest = hl_elf_module_text(module);
    for (char line[64]; rest.start < rest.end;) {
        guint64 end = fgets(line, sizeof line, stdin) ? g_ascii_strtoull(line, NULL, 16) : rest.end;
        hl_push(parts, HlCode, module->arch, rest.start,
                module->ops->bytes(module, (HlRange){rest.start, end}));
        rest.start = end;
    }
    g_autoptr(HlDisassembly) disassembly =
        hl_disassemble(disassembler, hl_at(parts, HlCode, 0), parts->len, error);
    for (guint i = 0; disassembly && i < disassembly->instructions->len; i++) {
        const HlDecoded *one = hl_at(disassembly->instructions, HlDecoded, i);
        gboolean has_target = one->meaning.ref == HL_REF_CODE || strstr(one->text, "rip");
        printf("%lx %x ", one->address, one->size);
        printf(has_target && one->meaning.ref ? "%lx" : "-", one->meaning.target);
        printf(" %s\n", one->text);
    }
    return disassembly != NULL;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc == 4 &&
        decode(argv[1], argv[2], strcmp(argv[3], "att") == 0 ? HL_SYNTAX_ATT : HL_SYNTAX_INTEL, &error))
        return 0;
    g_printerr("%s\n", error ? error->message : "usage: decode FILE DISASSEMBLER intel|att");
    return 1;
}
