/* A library that frees a block of the program's, and gives it one of its own. */
#include <stdlib.h>

void *trade(void *block);

void *trade(void *block)
{
    free(block);
    void *volatile given = malloc(8888);
    return given;
}
