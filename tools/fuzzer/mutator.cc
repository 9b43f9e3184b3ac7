#include "tools/fuzzer/mutator.h"

#include <algorithm>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "tools/fuzzer/records.h"
#include "tools/fuzzer/targets.h"

namespace floe::fuzzer {
namespace {

// How often a block is chosen, next to the others.
unsigned WeightOf(const Entry& block) {
  switch (static_cast<BlockId>(block.code)) {
    case BlockId::kFunction: return 16;
    case BlockId::kTypes: return 12;
    case BlockId::kConstants: return 8;
    case BlockId::kModule: return 6;
    // Only debug information makes it long.
    case BlockId::kMetadata: return std::clamp<size_t>(block.entries.size() / 4, 1, 24);
    case BlockId::kIdentification: return 0;
    default: return 1;
  }
}

class Mutator {
 public:
  Mutator(uint32_t seed, ByteMutator mutate_bytes) : random_(seed), mutate_bytes_(mutate_bytes) {}

  void Run(std::string& file) {
    std::optional<std::vector<Entry>> blocks = Decode(file);
    if (!blocks || OneIn(16)) return mutate_bytes_(file);
    const uint8_t choices = OneIn(8) ? Below(256) : ChoicesOf(file);
    do {
      candidates_.clear();
      ListBlocks(*blocks);
      if (!candidates_.empty()) MutateBlock(Pick(candidates_)->entries);
    } while (OneIn(4));
    file = WithChoices(Encode(*blocks), choices);
  }

 private:
  size_t Below(size_t bound) { return random_() % bound; }
  bool OneIn(size_t n) { return Below(n) == 0; }
  template <typename T>
  T& Pick(std::vector<T>& items) {
    return items[Below(items.size())];
  }

  void ListBlocks(std::vector<Entry>& entries) {
    for (Entry& entry : entries) {
      if (entry.entries.empty()) continue;
      candidates_.insert(candidates_.end(), WeightOf(entry), &entry);
      ListBlocks(entry.entries);
    }
  }

  void MutateBlock(std::vector<Entry>& entries) {
    const auto at = entries.begin() + Below(entries.size());
    switch (Below(16)) {
      case 0: entries.erase(at); return;
      case 1: entries.insert(at, Entry(Pick(entries))); return;
      case 2: entries.insert(at, Entry(*at)); return;
      case 3: *at = Entry(Pick(entries)); return;
      case 4: return std::swap(*at, Pick(entries));
      case 5: at->code = Below(OneIn(2) ? 33 : 68); return;
      default: return MutateRecord(*at);
    }
  }

  void MutateRecord(Entry& record) {
    std::vector<uint64_t>& operands = record.operands;
    if (!record.blob.empty()) return mutate_bytes_(record.blob);
    if (operands.empty()) return operands.push_back(Below(8));
    const auto at = operands.begin() + Below(operands.size());
    switch (Below(16)) {
      case 0: operands.erase(at); return;
      case 1: operands.insert(at, uint64_t{Pick(operands)}); return;
      case 2: return operands.push_back(Below(8));
      case 3: *at = Pick(operands); return;
      case 4: return MutateAsText(record);
      default: *at = MutateNumber(*at);
    }
  }

  void MutateAsText(Entry& record) {
    std::string text(record.operands.begin(), record.operands.end());
    mutate_bytes_(text);
    record = Entry::Text(record.code, text);
  }

  // Most operands are small indices. The rest go wrong around the powers of two.
  uint64_t MutateNumber(uint64_t number) {
    const uint64_t near_power = (uint64_t{1} << Below(OneIn(2) ? 14 : 64)) + Below(5) - 2;
    switch (Below(8)) {
      case 0:
      case 1: return number + Below(9) - 4;
      case 2:
      case 3: return Below(OneIn(2) ? 4 : 20);
      case 4: return Below(2 * std::min<uint64_t>(number, 1 << 16) + 2);
      case 5: return number ^ uint64_t { 1 } << Below(OneIn(2) ? 8 : 64);
      case 6: return near_power;
      default: return OneIn(2) ? -near_power : static_cast<uint32_t>(-Below(8));
    }
  }

  std::mt19937 random_;
  const ByteMutator mutate_bytes_;
  std::vector<Entry*> candidates_;
};

}  // namespace

void MutateBitcode(std::string& file, uint32_t seed, ByteMutator mutate_bytes) {
  Mutator(seed, mutate_bytes).Run(file);
}

}  // namespace floe::fuzzer
