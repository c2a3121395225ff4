/* Stands in for C++'s new and delete.
 *
 * The C++ library's own call malloc and free, and are simply passed on to. An allocator such as jemalloc
 * brings ones that do not, so there we call its malloc and free in their place. */
#include "heap/heap.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

/* All the operators fit this: each takes up to three words, and ignores the registers that it has no use
 * for. */
typedef void *(*Operator)(size_t first, size_t second, size_t third);

typedef struct {
    const char *name;
    atomic_bool is_known;
    _Atomic Operator pass_to; /* NULL to use malloc and free */
} Route;

static Operator find_route(Route *route)
{
    if (!route->is_known) {
        void *next = hl_find_symbol(RTLD_NEXT, route->name);
        route->pass_to = next && !hl_is_of_allocator(next) ? next : NULL;
        route->is_known = true;
    }
    return route->pass_to;
}

/* Only the real operator can call the new-handler and throw. A plug-in may have brought it along. */
static Operator find_real(const char *name, const void *caller)
{
    void *real = hl_find_symbol(RTLD_NEXT, name);
    Dl_info module;
    if (!real && dladdr(caller, &module))
        real = hl_find_symbol(dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
    if (!real)
        abort();
    return real;
}

#define DEFINE_NEW(name, allocation)                                                               \
    HL_EXPORT void *name(size_t size, size_t second, size_t third);                                \
    static Route route##name = {#name};                                                            \
    void *name(size_t size, size_t second, size_t third)                                           \
    {                                                                                              \
        Operator next = find_route(&route##name);                                                  \
        if (next)                                                                                  \
            return next(size, second, third);                                                      \
        void *block = allocation;                                                                  \
        return block ? block : find_real(#name, __builtin_return_address(0))(size, second, third); \
    }

#define DEFINE_DELETE(name)                                        \
    HL_EXPORT void name(void *block, size_t second, size_t third); \
    static Route route##name = {#name};                            \
    void name(void *block, size_t second, size_t third)            \
    {                                                              \
        Operator next = find_route(&route##name);                  \
        if (next)                                                  \
            next((size_t)block, second, third);                    \
        else                                                       \
            free(block);                                           \
    }

/* For single objects (nw, dl) and for arrays (na, da). */
#define OPERATORS(NEW, DELETE, new, delete)                          \
    NEW(new##m, malloc(size))                                        \
    NEW(new##mRKSt9nothrow_t, malloc(size))                          \
    NEW(new##mSt11align_val_t, memalign(second, size))               \
    NEW(new##mSt11align_val_tRKSt9nothrow_t, memalign(second, size)) \
    DELETE(delete##Pv)                                               \
    DELETE(delete##Pvm)                                              \
    DELETE(delete##PvRKSt9nothrow_t)                                 \
    DELETE(delete##PvSt11align_val_t)                                \
    DELETE(delete##PvmSt11align_val_t)                               \
    DELETE(delete##PvSt11align_val_tRKSt9nothrow_t)

OPERATORS(DEFINE_NEW, DEFINE_DELETE, _Znw, _Zdl)
OPERATORS(DEFINE_NEW, DEFINE_DELETE, _Zna, _Zda)

#define FIND_ROUTE(name, ...) find_route(&route##name);

void hl_find_operators(void)
{
    if (!hl_find_symbol(RTLD_NEXT, "_Znwm"))
        return;
    OPERATORS(FIND_ROUTE, FIND_ROUTE, _Znw, _Zdl)
    OPERATORS(FIND_ROUTE, FIND_ROUTE, _Zna, _Zda)
}
