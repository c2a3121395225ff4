#include "geometry.h"

static const int ROUNDS = 1;

[[maybe_unused]] static int never_called(int number)
{
    return 7 * number;
}

float total_length(const std::vector<float> &lengths)
{
    float total = 0;
    for (int round = 0; round < ROUNDS; round++)
        for (float length : lengths)
            total += length;
    return total;
}
