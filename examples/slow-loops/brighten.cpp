// A store of a byte may change any object, even the vector's own pointers, so they are loaded again and
// again.
#include <cstdio>
#include <vector>

__attribute__((noinline)) void brighten(std::vector<unsigned char> &pixels)
{
#ifndef FIXED
    for (size_t i = 0; i < pixels.size(); i++)
        pixels[i] += 3;
#else
    size_t size = pixels.size();
    unsigned char *__restrict data = pixels.data();
    for (size_t i = 0; i < size; i++)
        data[i] += 3;
#endif
}

int main()
{
    std::vector<unsigned char> pixels(16384);
    for (int round = 0; round < 50001; round++)
        brighten(pixels);
    std::printf("%d\n", pixels[7]);
}
