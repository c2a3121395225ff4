/* Records the calls of allocators that are linked in, which handler.S brings here. Their blocks are not
 * filled.
 *
 * A function that may be a wrapper, such as a program's own operator new, may also have been inlined in some
 * places, where only the allocator under it is seen. So that each free matches its allocation in any case, a
 * wrapper's block is recorded as the allocator under it gave it out. */
#include "heap/calls.h"
#include "probes/probes.h"

#include <string.h>
#include <unwind.h>

#ifdef __x86_64__

/* A wrapper adds at most this much to a block. A larger one is a pool's. */
#define LARGEST_HEADER 256

/* What the stub and the handler have pushed. */
typedef struct {
    uint64_t frame_pointer;
    uint64_t rest_of_function;
    uint64_t rax;
    uint64_t signature;
    uint64_t return_address;
} Pushed;

typedef struct {
    /* Saved by the handler, before the function and again after it: rax, and then the arguments. */
    uint64_t registers[9];
    HlPlace outer;
    bool is_passed_on;
    size_t size;
    void **result;
    HlPooledWalker *resizer; /* while a resize is being recorded */
    HlResizeEvent resize;
} HlDivertedCall;

_Static_assert(sizeof(HlDivertedCall) <= 192, "handler.S has no more room");

/* Only handler.S calls these. */
#define FOR_HANDLER __attribute__((used))
FOR_HANDLER void hl_begin_diverted_call(HlDivertedCall *call, const Pushed *pushed);
FOR_HANDLER void hl_end_diverted_call(HlDivertedCall *call, const Pushed *pushed);
FOR_HANDLER _Unwind_Reason_Code hl_leave_by_exception(int version, _Unwind_Action actions);

void hl_diversion_handler(void);
void (*const hl_probe_handler)(void) = hl_diversion_handler;

/* Whether a function that may be a wrapper has ever given out a block of its own. Until then, all blocks are
 * of the allocator under it, and their frees and resizes are recorded there. */
static atomic_bool has_pool;

static uint64_t argument(const HlDivertedCall *call, unsigned number, uint64_t otherwise)
{
    return number ? call->registers[number] : otherwise;
}

void hl_begin_diverted_call(HlDivertedCall *call, const Pushed *pushed)
{
    HlAllocatorSignature signature = {.number = (uint32_t)pushed->signature};
    HlPlace outer = call->outer = hl_enter();
    void *old = (void *)argument(call, signature.block, 0);
    call->size = argument(call, signature.size, 0) * argument(call, signature.count, 1);
    call->result = (void **)argument(call, signature.result, 0);
    call->resizer = NULL;
    call->is_passed_on = signature.may_wrap && signature.block && old && !has_pool;
    if (call->is_passed_on) {
        hl_place = outer;
        return;
    }
    if (signature.role == HL_CALL_RESIZES && hl_takes_resize(outer, old, call->size))
        call->resizer = hl_begin_resize(&call->resize, old);
    else if (hl_takes_free(outer, old, pushed->return_address))
        hl_write_plain_event(HL_AGENT_FREE, &(HlFreeEvent){(uint64_t)old, HL_NOT_FILLED});
    if (outer == HL_IN_PROGRAM)
        hl_wrapped.freed = old;
    hl_place = signature.may_wrap && outer != HL_IN_AGENT ? HL_IN_WRAPPER : HL_IN_ALLOCATOR;
}

static HlAllocateEvent new_block(const HlDivertedCall *call, HlAllocatorSignature signature)
{
    uint64_t block = call->registers[0];
    if (signature.role != HL_CALL_ALLOCATES && signature.role != HL_CALL_RESIZES)
        return (HlAllocateEvent){0};
    if (call->result)
        block = (int)block == 0 ? (uint64_t)*call->result : 0;
    size_t size = signature.size || !block ? call->size : strlen((const char *)block) + 1;
    bool is_wrapped = hl_wrapped.largest && block - (uint64_t)hl_wrapped.largest <= hl_wrapped.size &&
                      hl_wrapped.size <= size + LARGEST_HEADER;
    if (block && signature.may_wrap && !is_wrapped && !has_pool)
        has_pool = true;
    return is_wrapped ? (HlAllocateEvent){(uint64_t)hl_wrapped.largest, hl_wrapped.size}
                      : (HlAllocateEvent){block, size};
}

/* The search for leaks must not find these pointers. */
static void leave(HlPlace outer)
{
    if (outer == HL_IN_PROGRAM)
        hl_wrapped = (HlWrapped){0};
    hl_place = outer;
}

void hl_end_diverted_call(HlDivertedCall *call, const Pushed *pushed)
{
    if (call->is_passed_on)
        return;
    HlAllocateEvent block = new_block(call, (HlAllocatorSignature){.number = (uint32_t)pushed->signature});
    HlPosition caller = {pushed->return_address - 1, (uint64_t)(pushed + 1), pushed->frame_pointer};
    if (call->resizer) {
        hl_place = HL_IN_AGENT;
        call->resize = (HlResizeEvent){call->resize.begin, HL_NOT_FILLED, block.address, block.size};
        hl_end_resize(call->resizer, &call->resize, caller);
    } else if (hl_takes_allocation(call->outer, (void *)block.address, block.size)) {
        hl_write_with_stack(HL_AGENT_ALLOCATE, &block, caller);
    }
    leave(call->outer);
}

/* The handler's personality routine, which the unwinder calls when operator new throws. */
_Unwind_Reason_Code hl_leave_by_exception(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions & _UA_CLEANUP_PHASE)
        leave(HL_IN_PROGRAM);
    return _URC_CONTINUE_UNWIND;
}

#else

/* The recorder plans no probes here. */
void (*const hl_probe_handler)(void);

#endif
