// A plug-in for a C program, which brings the C++ library with it. SIZE tells its builds apart.
#include <cstdlib>
#include <new>

#ifndef SIZE
#define SIZE 1
#define NAME allocate
#endif

static char *volatile kept;

static __attribute__((noinline)) void NAME()
{
    kept = new char[SIZE];
    delete[] kept;
}

extern "C" void run()
{
    NAME();
    try {
        kept = new char[1ULL << 60];
        std::abort();
    } catch (const std::bad_alloc &) {
        kept = nullptr;
    }
}
