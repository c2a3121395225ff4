// Functions with long names and overloads, one of which is called from two lines of one caller.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace warehouse::inventory_management::reconciliation
{

using Ledger = std::map<std::string, std::vector<long>>;

struct DiscrepancyAccumulator {
    unsigned long state = 1;

    [[gnu::noinline]] void absorb_entries(const std::map<std::string, std::vector<long>> &ledger, long rounds)
    {
        for (long i = 0; i < rounds; i++)
            state = (state ^ (state >> 29)) * 0xbf58476d1ce4e5b9 + ledger.size();
    }

    [[gnu::noinline]] void absorb_entries(const std::vector<std::pair<std::string, double>> &prices,
                                          long rounds)
    {
        for (long i = 0; i < rounds; i++)
            state = (state ^ (state >> 31)) * 0x94d049bb133111eb + prices.size();
    }

    [[gnu::noinline]] void apply_operation(int operation)
    {
        switch (operation) {
        case 0:
            state += 3;
            break;
        case 1:
            state *= 5;
            break;
        case 2:
            state ^= 77;
            break;
        case 3:
            state <<= 2;
            break;
        case 4:
            state -= 11;
            break;
        case 5:
            state >>= 1;
            break;
        default:
            break;
        }
    }
};

[[gnu::noinline]] unsigned long reconcile_all_warehouses(long rounds)
{
    Ledger ledger;
    DiscrepancyAccumulator accumulator;
    for (long i = 0; i < 100; i++) {
        ledger["a stock-keeping unit with the number " + std::to_string(i)].push_back(i);
        accumulator.absorb_entries(ledger, 3 * rounds); // the larger site
        accumulator.absorb_entries(ledger, rounds);     // the smaller site
        accumulator.absorb_entries(std::vector<std::pair<std::string, double>>(), rounds);
        accumulator.apply_operation(static_cast<int>(i % 7));
    }
    return accumulator.state;
}

} // namespace warehouse::inventory_management::reconciliation

int main(int argc, char **argv)
{
    long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 800000;
    std::printf("%lx\n", warehouse::inventory_management::reconciliation::reconcile_all_warehouses(rounds));
}
