/* Sorts functions into their roles. */
#include "profile/role.h"

#include "profile/findings.h"

HlRole hl_profile_role(const HlProfile *profile, guint32 function)
{
    const HlModule *module = hl_profile_function_module(profile, function);
    const char *name = module ? module->name : hl_profile_function(profile, function)->name;
    if (g_str_has_prefix(name, "[kernel") || g_str_has_prefix(name, "[bpf ") ||
        g_str_has_prefix(name, "vmlinux") || strstr(name, ".ko"))
        return HL_ROLE_KERNEL;
    if (hl_is_allocator(profile, function))
        return HL_ROLE_ALLOCATOR;
    return hl_profile_is_own(profile, function) ? HL_ROLE_OWN : HL_ROLE_LIBRARY;
}

const char *hl_role_name(HlRole role)
{
    static const char *const names[HL_ROLES] = {"own", "library", "allocator", "kernel"};
    return names[role];
}
