/* The list of architectures. */
#include "arch/arch.h"

static const HlArch *const arches[] = {
    &hl_arch_x86_64,  &hl_arch_i386, &hl_arch_aarch64, &hl_arch_arm,   &hl_arch_thumb,   &hl_arch_riscv64,
    &hl_arch_riscv32, &hl_arch_ppc,  &hl_arch_ppcle,   &hl_arch_ppc64, &hl_arch_ppc64le, &hl_arch_bpf,
    &hl_arch_bpfeb,   NULL};

const HlArch *hl_arch_by_elf(uint16_t machine, uint8_t word_size, bool big_endian)
{
    for (const HlArch *const *arch = arches; *arch; arch++)
        if ((*arch)->elf_machine == machine && (*arch)->word_size == word_size &&
            (*arch)->big_endian == big_endian)
            return *arch;
    return NULL;
}

const HlArch *hl_arch_by_name(const char *name)
{
    for (const HlArch *const *arch = arches; *arch; arch++)
        if (strcmp((*arch)->name, name) == 0)
            return *arch;
    return NULL;
}

const HlArch *hl_arch_host(void)
{
#if defined(__x86_64__)
    return &hl_arch_x86_64;
#elif defined(__aarch64__)
    return &hl_arch_aarch64;
#else
    return NULL;
#endif
}

const HlRelocationType *hl_arch_relocation(const HlArch *arch, uint32_t type)
{
    for (const HlRelocationType *known = arch->relocations; known->type; known++)
        if (known->type == type)
            return known;
    return NULL;
}
