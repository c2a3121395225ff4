/* Hands the parts of a body to the disassembler. */
#include "flow/decode.h"

/* Appends the range as HlCode, in pieces where the kind of code changes. */
static gboolean add_parts(HlModule *module, HlRange range, GArray *parts)
{
    do {
        HlCodeKind kind = module->ops->code_kind ? module->ops->code_kind(module, range.start)
                                                 : (HlCodeKind){module->arch, FALSE, range.end};
        HlCursor bytes = module->ops->bytes(module, (HlRange){range.start, MIN(kind.end, range.end)});
        if (bytes.failed)
            return FALSE;
        hl_push(parts, HlCode, kind.arch, range.start, bytes, kind.is_data);
        range.start += bytes.size;
    } while (range.start < range.end);
    return TRUE;
}

HlDisassembly *hl_body_disassemble(HlBody *body, HlDisassembler *disassembler, GError **error)
{
    HlModule *module = body->module;
    if (!module->arch) {
        hl_fail(error, HL_ERROR_FAILED, "%s is for a processor whose code hotloupe cannot list",
                module->path);
        return NULL;
    }
    g_autoptr(GArray) parts = hl_array_new(HlCode);
    for (guint i = 0; i < body->ranges->len; i++) {
        if (!add_parts(module, *hl_at(body->ranges, HlRange, i), parts)) {
            const char *advice = module->ops->code_advice ? module->ops->code_advice(module) : NULL;
            hl_fail(error, HL_ERROR_FAILED, "the code of %s in %s cannot be read\n%s",
                    hl_body_scope(body, 0)->function->name, module->path,
                    advice ? advice : "if that is a separate debug file, name the program itself");
            return NULL;
        }
    }
    HlDisassembly *disassembly = hl_disassemble(disassembler, hl_at(parts, HlCode, 0), parts->len, error);
    for (guint i = 0; disassembly && module->ops->link && i < disassembly->instructions->len; i++) {
        HlDecoded *decoded = hl_at(disassembly->instructions, HlDecoded, i);
        module->ops->link(module, (HlRange){decoded->address, decoded->address + decoded->size},
                          &decoded->meaning);
    }
    return disassembly;
}
