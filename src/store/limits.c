/* Checks a profile against the limits. */
#include "store/limits.h"

#include "base/units.h"

gboolean hl_check_name(const char *name, GError **error)
{
    return !name || strnlen(name, HL_MAX_NAME_LENGTH + 1) <= HL_MAX_NAME_LENGTH ||
           hl_fail(error, HL_ERROR_FAILED, "it has a name longer than the limit of %s",
                   hl_format_bytes(HL_MAX_NAME_LENGTH).text);
}

gboolean hl_check_profile(const HlProfile *profile, GError **error)
{
    for (guint32 i = 0; i < profile->functions->len; i++) {
        const HlFunction *function = hl_profile_function(profile, i);
        if (!hl_check_name(function->name, error) || !hl_check_name(function->file, error))
            return FALSE;
    }
    g_autofree guint32 *depths = g_new(guint32, profile->stacks->len);
    for (guint32 i = 0; i < profile->stacks->len; i++) {
        guint32 parent = hl_at(profile->stacks, HlStackNode, i)->parent;
        depths[i] =
            (parent == HL_NO_ID ? 0 : depths[parent]) + hl_profile_stack_location(profile, i)->frame_count;
        if (depths[i] > HL_MAX_STACK_DEPTH)
            return hl_fail(error, HL_ERROR_FAILED, "it has a stack deeper than the limit of %s frames",
                           hl_format_count(HL_MAX_STACK_DEPTH).text);
    }
    return TRUE;
}

gboolean hl_fail_expansion(guint64 size, GError **error)
{
    return hl_fail(error, HL_ERROR_FAILED, "it expands to more than the limit of %s for a file of %s",
                   hl_format_bytes((double)hl_expansion_limit(size)).text,
                   hl_format_bytes((double)size).text);
}
