/* The rule for spills: values that a loop keeps on the stack because it has run out of registers.
 *
 * Machine code does not say which stack slots are spills. A slot is taken for one if the loop both stores and
 * loads it at a fixed offset, if it is not near an address that the function takes, as an array's or a
 * struct's is, and if the loop uses nearly all registers of that class. */
#include "explain/rules.h"

#define LEAST_SLOTS 2
#define LEAST_SHARE_OF_PATH 0.15
#define BUSY_REGISTERS 14  /* of 16 */
#define LARGEST_OBJECT 256 /* bytes after a taken address that count as part of its object */

static gboolean is_in_object(const HlExamined *examined, const HlMemoryOperand *slot)
{
    for (guint32 i = 0; i < hl_flow_length(examined->flow); i++) {
        const HlOperation *operation = &examined->operations[i];
        const HlMemoryOperand *memory = &operation->memory;
        gboolean computes_address = memory->base == slot->base &&
                                    (operation->kind == HL_OP_ADDRESS || memory->index != HL_NO_REGISTER);
        gboolean copies_base = operation->kind == HL_OP_MOVE &&
                               operation->reads == hl_register_bit(slot->base) && !operation->stores &&
                               operation->writes != hl_register_bit(HL_REGISTER_FP);
        gboolean sets_stack_pointer = hl_registers_have(operation->writes, HL_REGISTER_SP);
        gint64 offset = slot->displacement - memory->displacement;
        if ((computes_address || copies_base) && !sets_stack_pointer && offset >= 0 &&
            offset < LARGEST_OBJECT)
            return TRUE;
    }
    return FALSE;
}

static gboolean uses_slot(const HlOperation *operation, const HlMemoryOperand *slot)
{
    const HlMemoryOperand *memory = &operation->memory;
    return memory->base == slot->base && memory->index == HL_NO_REGISTER &&
           memory->displacement == slot->displacement;
}

/* Adds the instructions of the path that use the slot, if one of them loads it. */
static gboolean add_uses(const HlExamined *examined, const HlExaminedLoop *loop, const HlMemoryOperand *slot,
                         GArray *uses)
{
    guint known = uses->len;
    gboolean is_loaded = FALSE;
    HL_EACH_INDEX (i, loop->path) {
        if (uses_slot(&examined->operations[i], slot)) {
            is_loaded |= examined->operations[i].loads;
            g_array_append_val(uses, i);
        }
    }
    if (!is_loaded)
        g_array_set_size(uses, known);
    return is_loaded;
}

static gboolean is_short_of_registers(const HlExamined *examined, const HlExaminedLoop *loop)
{
    HlRegisterSet used = 0;
    HL_EACH_INDEX (i, loop->instructions) {
        const HlOperation *operation = &examined->operations[i];
        used |= operation->reads | operation->writes | hl_address_registers(operation);
    }
    return __builtin_popcountll(used & HL_ALL_GENERAL) >= BUSY_REGISTERS ||
           __builtin_popcountll(used & HL_ALL_VECTOR) >= BUSY_REGISTERS;
}

void hl_find_spills(const HlExamined *examined, const HlExaminedLoop *loop)
{
    /* Around a call, values are saved whether registers are short or not. */
    if (!loop || loop->has_call || !is_short_of_registers(examined, loop))
        return;
    g_autoptr(GArray) uses = hl_array_new(guint32);
    guint slots = 0;
    HL_EACH_INDEX (i, loop->path) {
        const HlOperation *operation = &examined->operations[i];
        const HlMemoryOperand *slot = &operation->memory;
        if (operation->stores && slot->index == HL_NO_REGISTER &&
            hl_is_stack_register(examined, slot->base) && !hl_indexes_have(uses, i) &&
            !is_in_object(examined, slot))
            slots += (guint)add_uses(examined, loop, slot, uses);
    }
    if (slots < LEAST_SLOTS || uses->len < LEAST_SHARE_OF_PATH * loop->path->len)
        return;
    double value = loop->shown.has_branches ? hl_value_at_stake(examined, loop, uses) : loop->self;
    HlCodeFinding finding =
        hl_finding_at(examined, HL_ADVISE_SPLITTING, hl_main_suspect(examined, uses), value);
    finding.place = loop->shown.place;
    finding.evidence =
        hl_explanation_text(examined->explanation,
                            "The loop has run out of registers, and keeps %u values on the stack. Of "
                            "its %u instructions, %u store or reload them.",
                            slots, loop->path->len, uses->len);
    hl_report(examined, &finding);
}
