// The standard containers and algorithms, as everyday C++ uses them. The arguments are the scale
// and, optionally, the name of the one kernel to run.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <variant>
#include <vector>

#include "corpus.h"

namespace {

std::vector<uint32_t> Numbers(size_t count, uint32_t limit) {
  std::vector<uint32_t> numbers(count);
  std::generate(numbers.begin(), numbers.end(),
                [limit, state = limit]() mutable { return Random(&state, limit); });
  return numbers;
}

uint64_t SortRecords() {
  struct Record {
    uint32_t group, key;
    double weight;
  };
  std::vector<Record> records;
  for (const uint32_t n : Numbers(20000, 1000000)) records.push_back({n % 50, n, n % 977 / 8.0});
  std::sort(records.begin(), records.end(), [](const Record& a, const Record& b) {
    return std::tie(a.group, a.key) < std::tie(b.group, b.key);
  });
  std::sort(records.begin(), records.end(), [](const Record& a, const Record& b) {
    return std::tie(b.weight, a.key) < std::tie(a.weight, b.key);
  });
  return std::accumulate(records.begin(), records.end(), uint64_t{0},
                         [](uint64_t hash, const Record& r) { return hash * 31 + r.key; });
}

uint64_t RunAlgorithms() {
  std::vector<uint32_t> a = Numbers(4000, 5000), b(a.size());
  uint64_t total = 0;
  for (uint32_t round = 1; round <= 40; ++round) {
    std::transform(a.begin(), a.end(), b.begin(), [&](uint32_t n) { return n * 3 + round; });
    total += std::count_if(b.begin(), b.end(), [](uint32_t n) { return n % 8 < 3; });
    total += std::inner_product(a.begin(), a.end(), b.begin(), uint32_t{0});
    total += *std::max_element(b.begin(), b.end());
    std::reverse(b.begin(), b.end());
    std::partial_sum(b.begin(), b.end(), b.begin());
    total += std::lower_bound(b.begin(), b.end(), round * 9999) - b.begin();
    total += std::remove_if(b.begin(), b.end(), [](uint32_t n) { return n % 64 == 0; }) - b.begin();
    std::rotate(a.begin(), a.begin() + round, a.end());
  }
  return total;
}

uint64_t CountWords() {
  std::string text(100000, ' ');
  FillProse(text.data(), text.size());
  std::unordered_map<std::string, int> counts;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t end = std::min(rest.find(' '), rest.size() - 1);
    ++counts[std::string(rest.substr(0, end))];
    rest.remove_prefix(end + 1);
  }
  std::set<std::pair<int, std::string>> ranking;
  for (const auto& [word, count] : counts) ranking.emplace(-count, word);
  std::string report;
  for (const auto& [count, word] : ranking) report += word + "=" + std::to_string(-count) + ",";
  return Hash(report.data(), report.size());
}

uint64_t FindPaths() {
  constexpr uint32_t kNodes = 8000;
  using Step = std::pair<uint32_t, uint32_t>;  // A distance and a node.
  std::vector<std::vector<Step>> edges(kNodes);
  uint32_t from = 0;
  for (const uint32_t n : Numbers(6 * kNodes, 100 * kNodes)) {
    edges[from++ % kNodes].emplace_back(n / kNodes, n % kNodes);
  }
  std::vector<std::optional<uint32_t>> distances(kNodes);
  std::priority_queue<Step, std::vector<Step>, std::greater<>> frontier;
  uint64_t total = 0;
  for (frontier.emplace(0, 0); !frontier.empty();) {
    const auto [distance, node] = frontier.top();
    frontier.pop();
    if (distances[node]) continue;
    total += distances[node].emplace(distance);
    for (const auto& [length, next] : edges[node]) {
      if (!distances[next]) frontier.emplace(distance + length, next);
    }
  }
  return total;
}

uint64_t CacheRecent() {
  std::list<uint32_t> recent;
  std::map<uint32_t, std::list<uint32_t>::iterator> places;
  std::deque<uint32_t> evicted;
  std::vector<bool> seen(3000);
  for (const uint32_t key : Numbers(20000, seen.size())) {
    seen[key] = !seen[key];
    if (const auto place = places.find(key); place != places.end()) {
      recent.splice(recent.begin(), recent, place->second);
      continue;
    }
    places.emplace(key, recent.insert(recent.begin(), key));
    if (recent.size() > 1000) {
      places.erase(evicted.emplace_back(recent.back()));
      recent.pop_back();
    }
  }
  return std::accumulate(evicted.begin(), evicted.end(), uint64_t{0}) +
         std::count(seen.begin(), seen.end(), true);
}

struct Expression;
struct Variable {};
struct Operation {
  std::function<uint32_t(uint32_t, uint32_t)> apply;
  std::unique_ptr<Expression> left, right;
};
struct Expression {
  std::variant<uint32_t, Variable, Operation> node;
};

std::unique_ptr<Expression> Grow(int depth, uint32_t* state) {
  auto tree = std::make_unique<Expression>();
  const uint32_t choice = Random(state, 99);
  if (depth > 0) {
    auto& operation = tree->node.emplace<Operation>(
        Operation{std::plus<>(), Grow(depth - 1, state), Grow(depth - 1, state)});
    if (choice % 2 == 0)
      operation.apply = [choice](uint32_t a, uint32_t b) { return a * choice ^ b; };
  } else if (choice % 3 == 0) {
    tree->node = Variable();
  } else {
    tree->node = choice;
  }
  return tree;
}

uint32_t Evaluate(const Expression& tree, uint32_t x) {
  struct Visitor {
    uint32_t operator()(uint32_t constant) const { return constant; }
    uint32_t operator()(Variable) const { return x; }
    uint32_t operator()(const Operation& o) const {
      return o.apply(Evaluate(*o.left, x), Evaluate(*o.right, x));
    }
    uint32_t x;
  };
  return std::visit(Visitor{x}, tree.node);
}

uint64_t EvaluateTrees() {
  uint32_t state = 5;
  const std::unique_ptr<Expression> tree = Grow(10, &state);
  uint64_t total = 0;
  for (uint32_t x = 0; x < 200; ++x) total += Evaluate(*tree, x);
  return total;
}

constexpr struct {
  const char* name;
  uint64_t (*run)();
  int repeats;  // At a scale of 100.
} kKernels[] = {
    {"sort", SortRecords, 20}, {"algorithms", RunAlgorithms, 100}, {"words", CountWords, 30},
    {"paths", FindPaths, 16},  {"cache", CacheRecent, 16},         {"trees", EvaluateTrees, 40},
};

}  // namespace

int main(int argc, char** argv) {
  for (const auto& kernel : kKernels) {
    if (argc > 2 && kernel.name != std::string_view(argv[2])) continue;
    unsigned long long total = 0;
    for (int round = kernel.repeats * std::stoi(argv[1]) / 100; round >= 0; --round) {
      total += kernel.run();
    }
    std::printf("%s %llx\n", kernel.name, total);
  }
}
