/* The chain of back ends: each gets its turn until one reads the whole function. */
#include "base/arrays.h"
#include "disasm/decoder.h"
#include "disasm/tidy.h"

static const HlDecoder *const decoders[] = {&hl_zydis_decoder};

typedef struct {
    const HlDecoder *decoder;
    const HlArch *arch; /* what it was last opened for */
    gpointer state;
    GError *refusal;
} Link;

struct HlDisassembler {
    const HlContext *context;
    HlSyntax syntax;
    GArray *chain; /* Link */
};

typedef struct {
    HlDisassembly *disassembly;
    const HlArch *arch;
    guint64 address;
    guint undecoded;
    GString *text;
} Receiver;

static void close_link(gpointer data)
{
    Link *link = data;
    if (link->state)
        link->decoder->close(g_steal_pointer(&link->state));
    g_clear_error(&link->refusal);
}

HlDisassembler *hl_disassembler_new(const HlContext *context, HlSyntax syntax, GError **error)
{
    HlDisassembler *disassembler = g_new(HlDisassembler, 1);
    *disassembler = (HlDisassembler){context, syntax, hl_array_new(Link)};
    g_array_set_clear_func(disassembler->chain, close_link);
    for (guint i = 0; i < G_N_ELEMENTS(decoders); i++)
        hl_push(disassembler->chain, Link, .decoder = decoders[i]);
    return disassembler;
}

void hl_disassembler_free(HlDisassembler *disassembler)
{
    g_array_unref(disassembler->chain);
    g_free(disassembler);
}

void hl_disassembly_free(HlDisassembly *disassembly)
{
    g_array_unref(disassembly->instructions);
    g_string_chunk_free(disassembly->texts);
    g_free(disassembly);
}

static void receive(gpointer data, guint size, const char *text)
{
    Receiver *receiver = data;
    HlDecoded decoded = {.address = receiver->address, .size = (guint8)size, .text = "(bad)"};
    if (text) {
        hl_tidy_instruction(text, receiver->text);
        decoded.text = g_string_chunk_insert(receiver->disassembly->texts, receiver->text->str);
        if (receiver->arch->explain)
            receiver->arch->explain(decoded.text, decoded.address, size, &decoded.meaning);
    } else {
        receiver->undecoded++;
    }
    g_array_append_val(receiver->disassembly->instructions, decoded);
    receiver->address += size;
}

static HlDisassembly *try_link(const HlDisassembler *disassembler, Link *link, const HlCode *parts,
                               guint count, guint *undecoded, GError **error)
{
    if (link->arch != parts->arch) {
        close_link(link);
        link->arch = parts->arch;
        link->state =
            link->decoder->open(disassembler->context, link->arch, disassembler->syntax, &link->refusal);
    }
    if (!link->state) {
        g_propagate_error(error, g_error_copy(link->refusal));
        return NULL;
    }
    g_autoptr(HlDisassembly) disassembly = g_new(HlDisassembly, 1);
    *disassembly = (HlDisassembly){hl_array_new(HlDecoded), link->decoder->name, g_string_chunk_new(4096)};
    g_autoptr(GString) text = g_string_new(NULL);
    Receiver receiver = {.disassembly = disassembly, .arch = link->arch, .text = text};
    for (guint i = 0; i < count; i++) {
        receiver.address = parts[i].address;
        if (!link->decoder->decode(link->state, &parts[i], receive, &receiver, error))
            return NULL;
    }
    *undecoded = receiver.undecoded;
    return g_steal_pointer(&disassembly);
}

HlDisassembly *hl_disassemble(HlDisassembler *disassembler, const HlCode *parts, guint count, GError **error)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    HlDisassembly *best = NULL;
    guint fewest = G_MAXUINT;
    for (guint i = 0; i < disassembler->chain->len && fewest > 0; i++) {
        Link *link = hl_at(disassembler->chain, Link, i);
        g_autoptr(GError) reason = NULL;
        guint undecoded = 0;
        g_autoptr(HlDisassembly) attempt = try_link(disassembler, link, parts, count, &undecoded, &reason);
        if (!attempt) {
            g_string_append_printf(reasons, "\n%s: %s", link->decoder->name, reason->message);
        } else if (undecoded < fewest) {
            fewest = undecoded;
            g_clear_pointer(&best, hl_disassembly_free);
            best = g_steal_pointer(&attempt);
        }
    }
    if (!best)
        hl_fail(error, HL_ERROR_FAILED, "no disassembler reads this %s code%s", parts->arch->name,
                reasons->str);
    return best;
}
