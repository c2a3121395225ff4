/* Reads the notes from the instructions' text, in either syntax. */
#include "listing/notes.h"

#include "base/spelling.h"
#include "module/failures.h"

/* x86 keeps single floats in its vector registers too, and uses them to copy, clear and change signs. */
static guint vector_bits(const char *mnemonic, const char *operands)
{
    static const char *const packed[] = {"p*", "*ps", "*pd", NULL};
    static const char *const no_sign[] = {"mov*", "xor*", "and*", "or*", "pxor*", "unpck*", NULL};
    static const char *const arm_lanes[] = {"*.16b*", "*.8h*", "*.4s*", "*.2d*", NULL};
    const char *stem = mnemonic + (mnemonic[0] == 'v');
    if (hl_any_wildcard_matches(no_sign, stem))
        return 0;
    if (strstr(operands, "zmm"))
        return 512;
    if (strstr(operands, "ymm"))
        return 256;
    return (strstr(operands, "xmm") ? hl_any_wildcard_matches(packed, stem)
                                    : hl_any_wildcard_matches(arm_lanes, operands))
               ? 128
               : 0;
}

static gboolean lies_in_loop(const HlListing *listing, guint index)
{
    for (guint i = 0; i < listing->loops->len; i++)
        if (hl_at(listing->loops, HlLoop, i)->first <= index &&
            index <= hl_at(listing->loops, HlLoop, i)->last)
            return TRUE;
    return FALSE;
}

HlNotes hl_listing_notes(const HlListing *listing)
{
    HlNotes notes = {0};
    for (guint i = 0; i < listing->instructions->len; i++) {
        const HlInstruction *instruction = hl_at(listing->instructions, HlInstruction, i);
        g_autofree char *mnemonic = g_strndup(instruction->text, strcspn(instruction->text, " "));
        if (instruction->callee && hl_is_bounds_report(instruction->callee))
            notes.bounds_checks++;
        else if (instruction->callee && hl_is_failure_report(instruction->callee))
            notes.panics++;
        if (instruction->meaning.flow != HL_FLOW_NEXT)
            continue;
        guint bits = vector_bits(mnemonic, instruction->text + strlen(mnemonic));
        notes.vector_bits = MAX(notes.vector_bits, bits);
        notes.loop_divisions +=
            (strstr(mnemonic, "div") || g_str_has_prefix(mnemonic, "rem")) && lies_in_loop(listing, i);
    }
    return notes;
}

gboolean hl_listing_is_remnant(const HlListing *listing)
{
    /* The line table often gives a copy its host's next few moves too. */
    static const char *const bystanders[] = {"lea *[rsp*", "lea *[rip*", "lea* *(%rsp), *", "lea* *(%rip), *",
                                             NULL};
    gboolean sets_constant = FALSE;
    for (guint i = 0; i < listing->instructions->len; i++) {
        const char *text = hl_at(listing->instructions, HlInstruction, i)->text;
        const char *last = strrchr(text, ' ');
        gboolean is_move = g_str_has_prefix(text, "mov") && last;
        gboolean is_constant =
            is_move &&
            (strpbrk(text, "$#") || (g_ascii_isdigit(last[1 + (last[1] == '-')]) && !strpbrk(last, "(]")));
        if (!is_constant && !(is_move && !strpbrk(text, "[(")) && !hl_any_wildcard_matches(bystanders, text))
            return FALSE;
        sets_constant |= is_constant;
    }
    return sets_constant;
}
