/* Chooses between a target's usual build and one with real calls. */
#include "search/program.h"

#include "search/no_inline.h"
#include "target/remembered.h"

HlProgram *hl_program_to_record(const HlTargetRequest *request, HlProgramChoice choice,
                                const HlContext *context, GError **error)
{
    if (choice.keeps_calls)
        return hl_no_inline_resolve(request, choice.real_calls, context, error);
    HlProgram *program = hl_target_resolve(request, context, error);
    if (program)
        hl_target_remember(request, program->path);
    return program;
}
