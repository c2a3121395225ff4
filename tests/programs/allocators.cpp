// The same allocations under whichever allocator is linked in, or under one of the program's own:
// OWN_NEW is a pool in static data, HEADER_NEW puts a header before malloc's blocks, and OWN_MALLOC is a pool
// that takes its memory from sbrk. ENTRY says whether their functions may be inlined.
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <new>
#include <sstream>
#include <string>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define KEEP(value) asm volatile("" : : "r"(value) : "memory")
#ifndef ENTRY
#define ENTRY __attribute__((noinline))
#endif

#if defined(OWN_NEW) || defined(OWN_MALLOC)
static size_t used;

static inline void *take(char *pool, size_t room, size_t size)
{
    if (size > room)
        return nullptr;
    char *block = pool + 16 + __atomic_fetch_add(&used, 16 + (size + 15) / 16 * 16, __ATOMIC_RELAXED);
    memcpy(block - sizeof size, &size, sizeof size);
    return block;
}

static inline void give_back(void *block)
{
    if (block)
        static_cast<char *>(block)[-16] = 1;
}
#endif

#ifdef OWN_NEW
alignas(16) static char pool[64 << 20];

ENTRY void *operator new(size_t size)
{
    void *block = take(pool, sizeof pool, size);
    return block ? block : throw std::bad_alloc();
}

ENTRY void operator delete(void *block) noexcept
{
    give_back(block);
}
#endif

#ifdef HEADER_NEW
ENTRY void *operator new(size_t size)
{
    char *block = static_cast<char *>(malloc(size + 16));
    return block ? block + 16 : throw std::bad_alloc();
}

__attribute__((always_inline)) void operator delete(void *block) noexcept
{
    if (block)
        free(static_cast<char *>(block) - 16);
}
#endif

#ifdef OWN_MALLOC
extern "C" ENTRY void *malloc(size_t size)
{
    const size_t room = 256 << 20;
    static char *pool;
    if (!pool)
        pool = static_cast<char *>(sbrk(room));
    return take(pool, room, size);
}

extern "C" ENTRY void free(void *block)
{
    give_back(block);
}

extern "C" ENTRY void *calloc(size_t count, size_t size)
{
    void *(*volatile allocate)(size_t) = malloc;
    return allocate(count * size);
}

extern "C" ENTRY void *realloc(void *old, size_t size)
{
    void *block = malloc(size);
    if (old && block)
        memcpy(block, old, std::min(size, static_cast<size_t *>(old)[-1]));
    free(old);
    return block;
}
#endif

struct Point {
    double x, y;
};

static void *volatile kept;

static void *keep(void *block)
{
    kept = block;
    return block;
}

__attribute__((noinline)) static void work()
{
    std::vector<Point> points;
    for (int i = 0; i < 300000; i++)
        // NOLINTNEXTLINE(performance-inefficient-vector-operation)
        points.push_back({1, 2}); // grown
    KEEP(points.data());
    std::map<int, long> squares;
    for (int i = 0; i < 30000; i++)
        squares[i] = long{i} * i;  // nodes
    void *block = calloc(10, 100); // zeroed
    KEEP(block);
    block = realloc(block, 50000); // resized
    KEEP(block);
    free(block);
    try {
#ifndef NEW_ABORTS
        KEEP(operator new(PTRDIFF_MAX / 2));
#endif
        throw std::bad_alloc();
    } catch (const std::bad_alloc &) {
        kept = new char[777]; // after a throw
    }
}

static void stream()
{
    std::ostringstream text;
    for (int i = 0; i < 1000000; i++)
        text << "some words"; // streamed
    KEEP(&text);
}

static void overlap()
{
    char *first = nullptr;
    for (int round = 0; round < 40; round++) {
        char *second = new char[1000000]; // overlapping
        KEEP(second);
        delete[] first;
        first = second;
        usleep(500);
    }
    delete[] first;
}

// None of this is of the heap, and all of it can be told to be the program's.
static void use_other_memory()
{
    const size_t size = 40 << 20;
    static char table[size];
    KEEP(memset(table, 1, size));
    KEEP(memset(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, size));
    std::vector<std::thread> threads(8);
    for (std::thread &thread : threads)
        thread = std::thread([] {
            char frame[6 << 20];
            KEEP(memset(frame, 1, sizeof frame));
            usleep(100000);
        });
    for (std::thread &thread : threads)
        thread.join();
}

// Sites of small, middling and large blocks, each of 800 MB.
static void churn()
{
    for (int i = 0; i < 4000; i++) {
        for (int j = 0; j < 500; j++)
            free(keep(malloc(400))); // small
        for (int j = 0; j < 2; j++)
            free(keep(realloc(malloc(8), 100000))); // middling
        if (i % 5 == 0)
            free(keep(calloc(1, 1000000))); // large
    }
}

static void serve()
{
    for (int i = 0; i < 100; i++) {
        kept = malloc(i == 0 ? 50000000 : 8); // held by server
        usleep(10000);
    }
}

int main(int count, char **words)
{
    std::string mode = count > 1 ? words[1] : "";
    if (mode == "stream") {
        stream();
    } else if (mode == "overlap") {
        overlap();
    } else if (mode == "other-memory") {
        use_other_memory();
    } else if (mode == "sbrk") {
        KEEP(memset(sbrk(64 << 20), 1, 64 << 20));
    } else if (mode == "churn") {
        churn();
    } else if (mode == "serve") {
        serve();
    } else {
        std::thread(work).join();
        work();
    }
}
