// Containers that grow, aligned objects, and an allocation that fails.
#include <map>
#include <memory>
#include <string>
#include <vector>

struct alignas(64) Aligned {
    char bytes[128];
};

static void *volatile kept;

int main()
{
    std::map<int, std::vector<int>> rows;
    for (int row = 0; row < 2000; row++) {
        std::vector<int> &numbers = rows[row];
        for (int i = 0; i < 40; i++)
            numbers.push_back(i);
    }
    for (int i = 0; i < 100; i++) {
        auto aligned = std::make_unique<Aligned>();
        kept = aligned.get();
    }
    kept = new (std::nothrow) long[5];
    return 0;
}
