/* Walks all the disassemblies in step. After a disagreement it goes on from where they next meet. */
#include "listing/cross_check.h"

static void clear_decoder(gpointer data)
{
    HlDecoderResult *decoder = data;
    hl_disassembler_free(decoder->disassembler);
    g_free(decoder->absence);
}

static void clear_disagreement(gpointer data)
{
    g_ptr_array_unref(((HlDisagreement *)data)->texts);
    g_array_unref(((HlDisagreement *)data)->sizes);
}

HlCrossCheck *hl_cross_check_new(const HlContext *context, HlSyntax syntax, GError **error)
{
    g_autoptr(HlDisassembler) chain = hl_disassembler_new(context, syntax, error);
    if (!chain)
        return NULL;
    HlCrossCheck *check = g_new(HlCrossCheck, 1);
    *check = (HlCrossCheck){hl_array_new(HlDecoderResult), hl_array_new(HlDisagreement),
                            g_hash_table_new(NULL, NULL)};
    g_array_set_clear_func(check->decoders, clear_decoder);
    g_array_set_clear_func(check->disagreements, clear_disagreement);
    const char *name;
    for (guint i = 0; (name = hl_disassembler_link(chain, i)); i++)
        hl_push(check->decoders, HlDecoderResult, name, hl_disassembler_new_of(context, name, syntax, NULL));
    return check;
}

void hl_cross_check_free(HlCrossCheck *check)
{
    g_hash_table_unref(check->checked);
    g_array_unref(check->disagreements);
    g_array_unref(check->decoders);
    g_free(check);
}

static gboolean agree(const HlDecoded *a, const HlDecoded *b)
{
    gboolean has_target = a->meaning.ref == HL_REF_CODE || b->meaning.ref == HL_REF_CODE;
    return a->size == b->size &&
           (strcmp(a->text, HL_UNDECODED) == 0) == (strcmp(b->text, HL_UNDECODED) == 0) &&
           (!has_target || a->meaning.target == b->meaning.target);
}

/* Each account's instruction at `address`. FALSE if one has none that starts there. */
static gboolean gather(GPtrArray *accounts, const HlIdMap *indexes, guint64 address, const HlDecoded **found)
{
    for (guint i = 0; i < accounts->len; i++) {
        const HlDisassembly *account = accounts->pdata[i];
        guint32 index = hl_id_map_get(&indexes[i], address);
        if (account && index == HL_NO_ID)
            return FALSE;
        found[i] = account ? hl_at(account->instructions, HlDecoded, index) : NULL;
    }
    return TRUE;
}

static void compare(HlCrossCheck *check, const HlBody *body, GPtrArray *accounts, const HlDisassembly *first)
{
    g_autofree HlIdMap *indexes = g_new0(HlIdMap, accounts->len);
    g_autofree const HlDecoded **found = g_new0(const HlDecoded *, accounts->len);
    for (guint i = 0; i < accounts->len; i++) {
        const HlDisassembly *account = accounts->pdata[i];
        for (guint32 j = 0; account && j < account->instructions->len; j++)
            hl_id_map_intern(&indexes[i], hl_at(account->instructions, HlDecoded, j)->address, j);
    }
    for (guint j = 0; j < first->instructions->len; j++) {
        const HlDecoded *decoded = hl_at(first->instructions, HlDecoded, j);
        gboolean is_agreed = TRUE;
        for (guint i = gather(accounts, indexes, decoded->address, found) ? 0 : accounts->len;
             i < accounts->len; i++)
            is_agreed &= !found[i] || agree(decoded, found[i]);
        if (is_agreed)
            continue;
        HlDisagreement disagreement = {hl_body_scope(body, 0)->function, decoded->address,
                                       g_ptr_array_new_with_free_func(g_free), hl_array_new(guint8)};
        for (guint i = 0; i < accounts->len; i++) {
            g_ptr_array_add(disagreement.texts, found[i] ? g_strdup(found[i]->text) : NULL);
            hl_push(disagreement.sizes, guint8, found[i] ? found[i]->size : 0);
        }
        g_array_append_val(check->disagreements, disagreement);
    }
    for (guint i = 0; i < accounts->len; i++)
        hl_id_map_clear(&indexes[i]);
}

static void free_account(gpointer account)
{
    if (account)
        hl_disassembly_free(account);
}

void hl_cross_check_body(HlCrossCheck *check, HlBody *body)
{
    if (!g_hash_table_add(check->checked, body))
        return;
    g_autoptr(GPtrArray) accounts = g_ptr_array_new_with_free_func(free_account);
    const HlDisassembly *first = NULL;
    for (guint i = 0; i < check->decoders->len; i++) {
        HlDecoderResult *decoder = hl_at(check->decoders, HlDecoderResult, i);
        g_autoptr(GError) error = NULL;
        HlDisassembly *account =
            decoder->absence ? NULL : hl_body_disassemble(body, decoder->disassembler, &error);
        if (error)
            decoder->absence = hl_disassembler_refusal(decoder->disassembler)
                                   ? g_strdup(hl_disassembler_refusal(decoder->disassembler))
                                   : g_strdup(error->message);
        decoder->instructions += account ? account->instructions->len : 0;
        first = first ? first : account;
        g_ptr_array_add(accounts, account);
    }
    if (first)
        compare(check, body, accounts, first);
}

gboolean hl_cross_check_is_possible(const HlCrossCheck *check, GError **error)
{
    g_autoptr(GString) absences = g_string_new(NULL);
    guint present = 0;
    for (guint i = 0; i < check->decoders->len; i++) {
        const HlDecoderResult *decoder = hl_at(check->decoders, HlDecoderResult, i);
        if (decoder->absence)
            g_string_append_printf(absences, "\n%s: %s", decoder->name, decoder->absence);
        else
            present++;
    }
    return present >= 2 ||
           hl_fail(error, HL_ERROR_FAILED, "--cross-check needs two disassemblers that read this code%s",
                   absences->str);
}
