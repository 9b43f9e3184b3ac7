#include "src/input/bitcode/body/alias_tags.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <span>
#include <string_view>
#include <utility>

namespace floe::bitcode {
namespace {

constexpr int kMaxDepth = 32;

}  // namespace

void AliasTagReader::StartFunction(uint32_t first_local) {
  first_local_ = first_local;
  if (!local_.empty()) local_ = {};
}

std::optional<AliasTag> AliasTagReader::Read(const Metadata& metadata,
                                             const ConstantPool& module_constants,
                                             const ConstantPool& own_constants, uint32_t number) {
  Node& node = NodeAt(number);
  if (!node.is_read) {
    metadata_ = &metadata;
    pools_[0] = &module_constants;
    pools_[1] = &own_constants;
    node.tag = ReadPath(number);
    node.is_read = true;
  }
  return node.tag.path.empty() ? std::nullopt : std::optional(node.tag);
}

std::optional<uint64_t> AliasTagReader::IntegerAt(uint32_t number) const {
  const std::optional<uint64_t> shared = metadata_->IntegerAt(number, *pools_[0]);
  return shared ? shared : metadata_->IntegerAt(number, *pools_[1]);
}

// Numbers differ from function to function, and after inlining their tags meet.
uint64_t AliasTagReader::HashOf(uint32_t type, int depth) {
  Node& node = NodeAt(type);
  if (std::exchange(node.is_hashed, true)) return node.hash;
  const std::span<const uint32_t> operands = metadata_->TupleAt(type);
  if (depth == kMaxDepth || operands.size() % 2 == 0 || !metadata_->TupleAt(operands[0]).empty())
    return 0;
  // What is kept for all functions can't rest on one's own metadata.
  const auto is_local = [this](uint32_t number) { return number >= first_local_; };
  if (!is_local(type) && std::ranges::any_of(operands, is_local)) return 0;
  uint64_t hash = std::hash<std::string_view>()(metadata_->StringAt(operands[0]));
  for (size_t i = 1; i < operands.size(); i += 2) {
    const uint64_t field = HashOf(operands[i], depth + 1);
    const std::optional<uint64_t> offset = IntegerAt(operands[i + 1]);
    if (field == 0 || !offset) return 0;
    for (const uint64_t word : {field, *offset})
      hash = (std::rotl(hash, 29) ^ word) * 0x9e3779b97f4a7c15 + 1;
  }
  return node.hash = hash | 1;
}

AliasTag AliasTagReader::ReadPath(uint32_t number) {
  const std::span<const uint32_t> tag = metadata_->TupleAt(number);
  if (tag.size() < 3 || HashOf(tag[0], 0) == 0 || !IntegerAt(tag[2])) return {};
  llvm::SmallVector<AliasTag::Step, 8> path;
  uint64_t offset = *IntegerAt(tag[2]);
  for (uint32_t type = tag[0]; path.size() < kMaxDepth;) {
    path.push_back({NodeAt(type).hash, offset});
    const std::span<const uint32_t> operands = metadata_->TupleAt(type);
    if (operands.size() == 1)
      return {offset == 0 ? arena_.Copy(path) : std::span<AliasTag::Step>()};
    if (operands.size() % 2 == 0) break;
    // After the name come a type and an offset for each field, in order. The last that fits counts.
    const auto offset_of = [&](size_t i) { return IntegerAt(operands[2 * i + 2]).value_or(0); };
    size_t field = 0;
    for (size_t step = std::bit_floor(operands.size()); step != 0; step /= 2) {
      if (field + step < operands.size() / 2 && offset_of(field + step) <= offset) field += step;
    }
    type = operands[2 * field + 1];
    offset -= offset_of(field);
  }
  return {};
}

}  // namespace floe::bitcode
