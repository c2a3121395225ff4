/* What the rules share. */
#include "explain/rules.h"

/* How many instructions after a slow one may get its samples. */
#define SKID 2
#define MOST_MNEMONICS_SPELLED 6

gboolean hl_is_in_question(const HlExamined *examined, const HlExaminedLoop *loop, guint32 instruction)
{
    return hl_loop_around(examined, instruction) == loop &&
           (hl_is_chosen(examined, instruction) || (loop && loop->is_tight));
}

static double value_between(const HlExamined *examined, guint32 first, guint32 end)
{
    double value = 0;
    for (guint32 i = first; i < MIN(end, hl_flow_length(examined->flow)); i++)
        value += examined->costs[i].self;
    return value;
}

double hl_value_near(const HlExamined *examined, GArray *suspects)
{
    double value = 0;
    guint32 counted = 0;
    HL_EACH_INDEX (i, suspects) {
        value += value_between(examined, MAX(i, counted), i + SKID + 1);
        counted = MAX(counted, i + SKID + 1);
    }
    return value;
}

double hl_value_at_stake(const HlExamined *examined, const HlExaminedLoop *loop, GArray *suspects)
{
    HL_EACH_INDEX (i, suspects)
        if (loop && loop->is_tight && hl_indexes_have(loop->path, i))
            return loop->self;
    return hl_value_near(examined, suspects);
}

guint32 hl_main_suspect(const HlExamined *examined, GArray *suspects)
{
    guint32 best = *hl_at(suspects, guint32, 0);
    HL_EACH_INDEX (i, suspects)
        if (value_between(examined, i, i + SKID + 1) > value_between(examined, best, best + SKID + 1))
            best = i;
    return best;
}

HlCodeFinding hl_finding_at(const HlExamined *examined, HlAdviceId advice, guint32 instruction, double value)
{
    return (HlCodeFinding){hl_advice(advice), hl_place_of(examined, instruction), examined->body,
                           hl_flow_instruction(examined->flow, instruction)->address, value};
}

void hl_report(const HlExamined *examined, const HlCodeFinding *finding)
{
    if (!hl_is_notable(examined->options, finding->value))
        return;
    if (finding->place.function->origin != HL_ORIGIN_TOOLCHAIN)
        hl_explanation_add_finding(examined->explanation, finding);
}

const char *hl_spell_instructions(const HlExamined *examined, GArray *instructions)
{
    g_autoptr(GString) text = g_string_new(NULL);
    guint spelled = 0;
    for (guint start = 0, end = 0; start < instructions->len; start = end) {
        const char *mnemonic = examined->operations[*hl_at(instructions, guint32, start)].mnemonic;
        while (end < instructions->len &&
               examined->operations[*hl_at(instructions, guint32, end)].mnemonic == mnemonic)
            end++;
        if (spelled++ == MOST_MNEMONICS_SPELLED) {
            g_string_append_printf(text, " and %u more", instructions->len - start);
            break;
        }
        g_string_append(text, start > 0 ? ", " : "");
        if (end - start > 1)
            g_string_append_printf(text, "%u × ", end - start);
        g_string_append(text, mnemonic);
    }
    return hl_intern(examined->explanation->strings, text->str);
}
