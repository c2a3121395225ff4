/* The list of architectures. */
#include "arch/arch.h"

static const HlArch *const arches[] = {&hl_arch_x86_64, &hl_arch_aarch64, NULL};

const HlArch *hl_arch_by_elf(uint16_t machine, uint8_t word_size)
{
    for (const HlArch *const *arch = arches; *arch; arch++)
        if ((*arch)->elf_machine == machine && (*arch)->word_size == word_size)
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
