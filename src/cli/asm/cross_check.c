/* asm --cross-check: where the disassemblers disagree, in one function or in all. */
#include "listing/cross_check.h"
#include "base/units.h"
#include "cli/asm/private.h"

#define DETAIL_COLUMN 12

static gboolean gather_bodies(const HlAsm *job, const HlFinding *finding, GPtrArray *bodies, GError **error)
{
    HlRange chosen = {0};
    if (!job->request.function)
        finding->module->ops->bodies(finding->module, NULL, bodies);
    else if (!hl_asm_choose(job, finding, &chosen, error))
        return FALSE;
    for (guint64 i = chosen.start; i < chosen.end; i++) {
        GArray *copies = ((const HlMatch *)finding->matches->pdata[i])->copies;
        for (guint j = 0; j < copies->len; j++)
            g_ptr_array_add(bodies, hl_at(copies, HlCopy, j)->body);
    }
    return TRUE;
}

static void show_disagreement(HlCli *cli, const HlCrossCheck *check, const HlDisagreement *one)
{
    json_object *readings = cli->json ? json_object_new_object() : NULL;
    if (readings) {
        json_object *item = hl_json_item(json_object_object_get(cli->json, "disagreements"));
        hl_json_text(item, "function", one->function->name);
        hl_json_address(item, "address", one->address);
        hl_json_set(item, "readings", readings);
    }
    hl_end_line(cli->page);
    hl_putf(cli->page, HL_BOLD, "0x%" G_GINT64_MODIFIER "x in %s", one->address, one->function->name);
    hl_end_line(cli->page);
    for (guint i = 0; i < check->witnesses->len; i++) {
        const char *name = hl_at(check->witnesses, HlWitness, i)->name;
        const char *text = one->texts->pdata[i];
        guint size = *hl_at(one->sizes, guint8, i);
        if (!text)
            continue;
        hl_putf(cli->page, HL_NAME, "  %-10s", name);
        hl_putf(cli->page, HL_PLAIN, "%2u byte%-3s%s", size, hl_plural(size), text);
        hl_end_line(cli->page);
        json_object *reading = readings ? json_object_new_object() : NULL;
        if (reading) {
            hl_json_number(reading, "size", size);
            hl_json_text(reading, "text", text);
            hl_json_set(readings, name, reading);
        }
    }
}

static gboolean show_check(HlCli *cli, const HlCrossCheck *check, GError **error)
{
    json_object *list = cli->json ? hl_json_list(cli->json, "disassemblers") : NULL;
    g_autoptr(GString) absences = g_string_new(NULL);
    guint present = 0;
    for (guint i = 0; i < check->witnesses->len; i++) {
        const HlWitness *witness = hl_at(check->witnesses, HlWitness, i);
        g_autofree char *count =
            g_strdup_printf("read %s instructions", hl_format_count((double)witness->instructions).text);
        hl_put(cli->page, HL_NAME, witness->name);
        hl_pad_to(cli->page, DETAIL_COLUMN);
        hl_put_lines(cli->page, witness->absence ? HL_DIM : HL_PLAIN,
                     witness->absence ? witness->absence : count, DETAIL_COLUMN);
        present += !witness->absence;
        if (witness->absence)
            g_string_append_printf(absences, "\n%s: %s", witness->name, witness->absence);
        json_object *item = list ? hl_json_item(list) : NULL;
        if (item) {
            hl_json_text(item, "name", witness->name);
            hl_json_number(item, "instructions", (double)witness->instructions);
            hl_json_text(item, "absent", witness->absence);
        }
    }
    if (present < 2)
        return hl_fail(error, HL_ERROR_FAILED, "--cross-check needs two disassemblers that read this code%s",
                       absences->str);
    guint count = check->disagreements->len;
    if (count)
        hl_putf(cli->page, HL_WARM,
                "They disagree on an instruction's length or target in %u place%s:", count, hl_plural(count));
    else
        hl_put(cli->page, HL_GOOD, "They agree on every instruction's length and target.");
    hl_end_line(cli->page);
    if (cli->json)
        hl_json_list(cli->json, "disagreements");
    for (guint i = 0; i < count; i++)
        show_disagreement(cli, check, hl_at(check->disagreements, HlDisagreement, i));
    return TRUE;
}

gboolean hl_asm_cross_check(const HlAsm *job, HlTarget *target, GError **error)
{
    g_autoptr(HlFinding) finding =
        job->request.function
            ? hl_asm_find(job, target, error)
            : hl_asm_build(job, target, hl_at(target->units, HlUnit, 0), HL_KEEP_NOTHING, error);
    if (!finding)
        return !*error && hl_fail(error, HL_ERROR_FAILED,
                                  "%s has no code of its own to check\nname a function", job->request.name);
    g_autoptr(GPtrArray) bodies = g_ptr_array_new();
    g_autoptr(HlCrossCheck) check =
        hl_cross_check_new(&job->cli->context, (HlSyntax)job->listing.syntax, error);
    if (!check || !gather_bodies(job, finding, bodies, error))
        return FALSE;
    for (guint i = 0; i < bodies->len; i++)
        hl_cross_check_body(check, bodies->pdata[i]);
    return show_check(job->cli, check, error);
}
