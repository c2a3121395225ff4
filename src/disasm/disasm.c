/* The chain of back ends: each gets its turn until one reads the whole function. */
#include "base/arrays.h"
#include "disasm/decoder.h"
#include "disasm/tidy.h"

#define CHAIN_SETTING "annotate.disassemblers"

static const HlDecoder *const decoders[] = {&hl_zydis_decoder, &hl_llvm_decoder, &hl_capstone_decoder,
                                            &hl_objdump_decoder};

typedef struct {
    const HlDecoder *decoder;
    const HlArch *arch; /* what it was last opened for */
    gpointer state;
    GError *refusal;
} Link;

struct HlDisassembler {
    const HlContext *context;
    HlSyntax syntax;
    GArray *chain;    /* Link */
    const char *used; /* last, so that -v does not repeat itself */
};

typedef struct {
    HlDisassembly *disassembly;
    const HlCode *code;
    HlCursor bytes; /* of the part, from the next instruction on */
    HlPartialAddresses partial;
    GString *text;
    guint prefix_size; /* of what `text` holds already */
} Receiver;

static void close_link(gpointer data)
{
    Link *link = data;
    if (link->state)
        link->decoder->close(g_steal_pointer(&link->state));
    g_clear_error(&link->refusal);
}

static gboolean add_link(GArray *chain, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < chain->len; i++)
        if (g_ascii_strcasecmp(hl_at(chain, Link, i)->decoder->name, name) == 0)
            return TRUE;
    for (guint i = 0; i < G_N_ELEMENTS(decoders); i++) {
        if (g_ascii_strcasecmp(decoders[i]->name, name) == 0)
            return hl_push(chain, Link, .decoder = decoders[i]) != NULL;
        g_string_append_printf(names, "%s%s", i ? ", " : "", decoders[i]->name);
    }
    return hl_fail(error, HL_ERROR_USAGE, "there is no disassembler '%s'\nthe disassemblers are: %s", name,
                   names->str);
}

HlDisassembler *hl_disassembler_new_of(const HlContext *context, const char *names, HlSyntax syntax,
                                       GError **error)
{
    g_autoptr(HlDisassembler) disassembler = g_new(HlDisassembler, 1);
    *disassembler = (HlDisassembler){context, syntax, hl_array_new(Link)};
    g_array_set_clear_func(disassembler->chain, close_link);
    g_auto(GStrv) words = g_strsplit_set(names, ", \t", -1);
    for (char **word = words; *word; word++)
        if (**word && !add_link(disassembler->chain, *word, error))
            return NULL;
    return disassembler->chain->len > 0 || add_link(disassembler->chain, "", error)
               ? g_steal_pointer(&disassembler)
               : NULL;
}

HlDisassembler *hl_disassembler_new(const HlContext *context, HlSyntax syntax, GError **error)
{
    return hl_disassembler_new_of(context, hl_settings_get(context->settings, CHAIN_SETTING), syntax, error);
}

gboolean hl_disassembler_check_setting(const HlContext *context, const char *key, GError **error)
{
    if (strcmp(key, CHAIN_SETTING) != 0)
        return TRUE;
    g_autoptr(HlDisassembler) disassembler = hl_disassembler_new(context, HL_SYNTAX_INTEL, error);
    return disassembler != NULL;
}

HlSyntax hl_usual_syntax(const HlContext *context)
{
    return strcmp(hl_settings_get(context->settings, "annotate.disassembler_style"), "att") == 0
               ? HL_SYNTAX_ATT
               : HL_SYNTAX_INTEL;
}

void hl_disassembler_free(HlDisassembler *disassembler)
{
    g_array_unref(disassembler->chain);
    g_free(disassembler);
}

const char *hl_disassembler_link(const HlDisassembler *disassembler, guint index)
{
    return index < disassembler->chain->len ? hl_at(disassembler->chain, Link, index)->decoder->name : NULL;
}

const char *hl_disassembler_refusal(const HlDisassembler *disassembler)
{
    const GError *refusal = hl_at(disassembler->chain, Link, 0)->refusal;
    return refusal ? refusal->message : NULL;
}

void hl_disassembly_free(HlDisassembly *disassembly)
{
    g_array_unref(disassembly->instructions);
    g_string_chunk_free(disassembly->texts);
    g_free(disassembly);
}

static HlDecoded *add_item(Receiver *receiver, guint size, const char *text)
{
    HlDisassembly *disassembly = receiver->disassembly;
    hl_push(disassembly->instructions, HlDecoded, receiver->code->address + receiver->bytes.at, (guint8)size,
            text ? g_string_chunk_insert(disassembly->texts, text) : HL_UNDECODED);
    disassembly->undecoded += !text;
    hl_cursor_skip(&receiver->bytes, size);
    return hl_last(disassembly->instructions, HlDecoded);
}

static void receive(gpointer data, guint size, const char *text)
{
    Receiver *receiver = data;
    const HlArch *arch = receiver->code->arch;
    gsize start = receiver->text->len;
    size += receiver->prefix_size;
    if (text)
        hl_tidy_instruction(text, receiver->text);
    gboolean goes_on = text && size < G_MAXINT8 && size < hl_cursor_left(&receiver->bytes);
    receiver->prefix_size =
        goes_on && arch->is_prefix && arch->is_prefix(receiver->text->str + start + (start > 0)) ? size : 0;
    if (receiver->prefix_size)
        return;
    HlCursor rest = receiver->bytes;
    HlDecoded *decoded = add_item(receiver, size, text ? receiver->text->str : NULL);
    if (text && *text)
        arch->explain(&(HlRawInstruction){decoded->text, decoded->address, hl_cursor_slice(&rest, size),
                                          &receiver->partial},
                      &decoded->meaning);
    g_string_truncate(receiver->text, 0);
}

/* Constants that lie among the instructions, as ARM's do. */
static void receive_data(Receiver *receiver)
{
    while (hl_cursor_left(&receiver->bytes) > 0) {
        HlCursor rest = receiver->bytes;
        guint size = hl_cursor_left(&rest) >= 4 ? 4 : 1;
        g_autofree char *text =
            g_strdup_printf("%s 0x%x", size == 4 ? ".word" : ".byte", (guint)hl_cursor_uint(&rest, size));
        add_item(receiver, size, text);
    }
}

/* A back end that has failed is not asked again: one that hangs would cost its time-out for every function.
 */
static gboolean decode_part(const HlDisassembler *disassembler, Link *link, Receiver *receiver,
                            GError **error)
{
    if (link->arch != receiver->code->arch) {
        close_link(link);
        link->arch = receiver->code->arch;
        link->state =
            link->decoder->open(disassembler->context, link->arch, disassembler->syntax, &link->refusal);
    } else if (link->refusal) {
        return hl_fail(error, HL_ERROR_FAILED, "%s", link->refusal->message);
    }
    if (link->state)
        link->decoder->decode(link->state, receiver->code, receive, receiver, &link->refusal);
    if (!link->refusal)
        return TRUE;
    hl_say(disassembler->context->sink, HL_SAY_DETAIL, "%s is passed over: %s", link->decoder->name,
           link->refusal->message);
    return hl_fail(error, HL_ERROR_FAILED, "%s", link->refusal->message);
}

static HlDisassembly *try_link(const HlDisassembler *disassembler, Link *link, const HlCode *parts,
                               guint count, GError **error)
{
    g_autoptr(HlDisassembly) disassembly = g_new(HlDisassembly, 1);
    *disassembly =
        (HlDisassembly){hl_array_new(HlDecoded), link->decoder->name, g_string_chunk_new(4096), parts->arch};
    g_autoptr(GString) text = g_string_new(NULL);
    for (const HlCode *part = parts; part < parts + count; part++) {
        Receiver receiver = {disassembly, part, part->bytes, .text = text};
        receiver.bytes.big_endian = part->arch->big_endian;
        if (part->is_data)
            receive_data(&receiver);
        else if (part->bytes.size > 0 && !decode_part(disassembler, link, &receiver, error))
            return NULL;
    }
    if (disassembly->undecoded)
        hl_say(disassembler->context->sink, HL_SAY_DETAIL,
               "%s cannot decode %u places in the function at 0x%" G_GINT64_MODIFIER "x", link->decoder->name,
               disassembly->undecoded, parts->address);
    return g_steal_pointer(&disassembly);
}

HlDisassembly *hl_disassemble(HlDisassembler *disassembler, const HlCode *parts, guint count, GError **error)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    HlDisassembly *best = NULL;
    for (guint i = 0; i < disassembler->chain->len && (!best || best->undecoded > 0); i++) {
        Link *link = hl_at(disassembler->chain, Link, i);
        g_autoptr(GError) reason = NULL;
        g_autoptr(HlDisassembly) attempt = try_link(disassembler, link, parts, count, &reason);
        if (!attempt) {
            g_string_append_printf(reasons, "\n%s: %s", link->decoder->name, reason->message);
        } else if (!best || attempt->undecoded < best->undecoded) {
            g_clear_pointer(&best, hl_disassembly_free);
            best = g_steal_pointer(&attempt);
        }
    }
    if (!best)
        hl_fail(
            error, HL_ERROR_FAILED,
            "no disassembler reads this %s code%s\ninstall one of them, or choose others with --disassembler",
            parts->arch->name, reasons->str);
    else if (best->decoder != disassembler->used)
        hl_say(disassembler->context->sink, HL_SAY_DETAIL, "disassembling with %s",
               disassembler->used = best->decoder);
    return best;
}
