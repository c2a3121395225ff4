/* rows FILE: for each hex address on standard input, prints the rules of its call-frame row for the CFA, the
 * return address, rbp and rbx, as readelf spells them. */
#include "module/elf/elf.h"

#include <stdio.h>

static const char *const names[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", "r8",
                                    "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rip"};

static void print_rule(HlRule rule)
{
    if (rule.kind == HL_RULE_AT_CFA || rule.kind == HL_RULE_CFA_PLUS)
        printf(" %c%+d", rule.kind == HL_RULE_AT_CFA ? 'c' : 'v', rule.offset);
    else if (rule.kind == HL_RULE_REGISTER_PLUS)
        printf(" r%u", rule.reg);
    else if (rule.kind == HL_RULE_AT_EXPRESSION || rule.kind == HL_RULE_EXPRESSION)
        printf(rule.kind == HL_RULE_EXPRESSION ? " vexp" : " exp");
    else
        printf(" u");
}

int main(int argc, char **argv)
{
    g_autoptr(HlSink) sink = hl_sink_new(NULL, NULL);
    g_autoptr(HlSettings) settings = hl_settings_new();
    HlContext context = {sink, settings};
    g_autoptr(HlModule) module = hl_elf_module_open(argc > 1 ? argv[1] : "", &context, NULL);
    for (char line[64]; module && fgets(line, sizeof line, stdin); putchar('\n')) {
        HlUnwindRow row;
        if (!module->ops->unwind_row(module, g_ascii_strtoull(line, NULL, 16), &row))
            continue;
        if (row.cfa.kind == HL_RULE_REGISTER_PLUS && row.cfa.reg < G_N_ELEMENTS(names))
            printf("%s%+d", names[row.cfa.reg], row.cfa.offset);
        else
            printf("exp");
        print_rule(row.ra);
        print_rule(row.fp);
        print_rule(row.base);
    }
    return module == NULL;
}
