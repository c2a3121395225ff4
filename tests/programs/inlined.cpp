// Finds routes in made-up graphs, with methods and templates that an optimiser inlines and reshapes.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <vector>

#define REAL __attribute__((noinline))

// An effect that the compiler must keep, so that it cannot hoist, merge or delete the call that has it.
static volatile long noted;
static volatile int rounds = 60;

namespace routes
{

struct Dice {
    unsigned long state = 2463534242;

    int roll(int sides)
    {
        state = state * 6364136223846793005 + 1442695040888963407;
        noted = static_cast<long>(state);
        return static_cast<int>(state >> 33) % sides;
    }
};

struct Edge {
    int from, to, length;
};

struct Groups {
    std::vector<int> parents;

    // Often makes no trip, and is inlined twice in a row.
    int root(int node)
    {
        noted = node;
        while (parents[node] != node)
            node = parents[node] = parents[parents[node]];
        return node;
    }

    bool join(const Edge &edge)
    {
        int left = root(edge.from);
        int right = root(edge.to);
        noted = 1;
        if (left == right)
            return false;
        parents[left] = right;
        return true;
    }
};

// Has two instances. Its loop is the library's, and is vectorised for one of them.
template <typename Number> inline Number total(const std::vector<Number> &values)
{
    noted = 2;
    return std::accumulate(values.begin(), values.end(), Number{});
}

// Unswitched.
inline bool relax(const std::vector<Edge> &edges, std::vector<int> &distances, bool is_directed)
{
    bool changed = false;
    noted = 3;
    for (const Edge &edge : edges) {
        if (distances[edge.from] + edge.length < distances[edge.to]) {
            distances[edge.to] = distances[edge.from] + edge.length;
            changed = true;
        }
        if (!is_directed)
            distances[edge.from] = std::min(distances[edge.from], distances[edge.to] + edge.length);
    }
    return changed;
}

// Is left from its loop by a return and by an exception.
inline int first_beyond(const std::vector<int> &distances, int limit)
{
    noted = 4;
    for (int distance : distances) {
        if (distance > 9000)
            throw std::out_of_range("no route");
        if (distance > limit)
            return distance;
    }
    return 0;
}

// Too small to have a boundary.
inline int toll(int length)
{
    noted = length;
    return length / 4;
}

struct Vehicle {
    virtual ~Vehicle() = default;
    virtual long fare(const std::vector<Edge> &edges) const = 0;
};

// The only kind, so the compiler may guess the virtual call and inline it.
struct Lorry : Vehicle {
    long fare(const std::vector<Edge> &edges) const override
    {
        long sum = 0;
        noted = 5;
        for (const Edge &edge : edges)
            sum += toll(edge.length);
        return sum;
    }
};

REAL std::vector<Edge> make_edges(Dice &dice, int nodes)
{
    std::vector<Edge> edges;
    for (int left = dice.roll(5) ? 4 * nodes : 0; left > 0; left--)
        edges.push_back({dice.roll(nodes), dice.roll(nodes), 1 + dice.roll(50)}); // NOLINT(performance-*)
    return edges;
}

REAL double span(std::vector<Edge> edges, int nodes)
{
    Groups groups{std::vector<int>(nodes)};
    std::iota(groups.parents.begin(), groups.parents.end(), 0);
    std::stable_sort(edges.begin(), edges.end(), [](auto &a, auto &b) { return a.length < b.length; });
    std::vector<double> lengths;
    for (const Edge &edge : edges)
        if (groups.join(edge))
            lengths.push_back(edge.length);
    return total(lengths);
}

REAL long explore(const std::vector<Edge> &edges, int nodes, const Vehicle &vehicle)
{
    std::vector<int> distances(nodes, 10000);
    distances[0] = 0;
    while (relax(edges, distances, nodes % 2)) {
    }
    try {
        int far = first_beyond(distances, 60);
        return far + total(distances);
    } catch (const std::out_of_range &) {
        return vehicle.fare(edges);
    }
}

} // namespace routes

int main() // NOLINT(bugprone-exception-escape)
{
    routes::Dice dice;
    routes::Lorry lorry;
    long result = 0;
    for (int round = rounds; round > 0; round--) {
        int nodes = 2 + dice.roll(40);
        auto edges = routes::make_edges(dice, nodes);
        result += static_cast<long>(routes::span(edges, nodes));
        result += routes::explore(edges, nodes, lorry);
    }
    std::printf("%ld\n", result);
}
