#include "src/sandbox/signatures.h"

#include <algorithm>

#include "src/sandbox/layout.h"
#include "src/support/check.h"

namespace floe::sandbox {
namespace {

// A key's first word. Aggregates are numbered in the same table, under flags of their own.
enum Flags : uint8_t { kVariadic = 1, kArmBase = 2, kStruct = 4, kArray = 8 };

std::string_view BytesOf(const SignatureKey& key) {
  return {reinterpret_cast<const char*>(key.data()), key.size_in_bytes()};
}

bool CanCross(Type type) {
  constexpr Type kScalars[] = {kVoid, kI1, kI8, kI16, kI32, kI64, kF32, kF64};
  return std::ranges::count(kScalars, type) != 0;
}

Vector<Type> CrossingTypesOf(const SignatureKey& key) {
  if (key[0] != 0 || key.size() > 2 + 2 * kMaxCrossingArguments) return {};
  Vector<Type> types = {Type::FromRaw(key[1])};
  for (size_t i = 2; i < key.size(); i += 2) {
    if (key[i + 1] != 0) return {};
    types.push_back(Type::FromRaw(key[i]));
  }
  return std::ranges::all_of(types, CanCross) ? types : Vector<Type>();
}

Type TypeNamed(char letter) {
  constexpr std::string_view kLetters = "vilfdp";
  constexpr Type kTypes[] = {kVoid, kI32, kI64, kF32, kF64, Type::Int(8 * sizeof(void*))};
  Check(kLetters.find(letter) != kLetters.npos, "a signature has an unknown letter");
  return kTypes[kLetters.find(letter)];
}

}  // namespace

SignatureKey SignatureSpeller::Spell(const Cfg& cfg, const Signature& signature, Type result,
                                     std::span<const Value> values) const {
  SignatureKey key;
  key.push_back((signature.is_variadic ? kVariadic : 0) |
                (signature.convention == CallingConvention::kArmBase ? kArmBase : 0));
  key.push_back(Spell(result));
  const size_t count = signature.is_variadic ? signature.num_named : values.size();
  for (size_t i = 0; i < std::min(count, values.size()); ++i) {
    const ArgAttributes& attributes = signature.arg(i);
    key.push_back(Spell(cfg.type(values[i])));
    key.push_back(attributes.is_byval ? attributes.byval_size + 1 : 0);
  }
  return key;
}

SignatureTable::SignatureTable() { entries_.Add({}); }

SignatureSpeller SignatureTable::SpellerFor(const Module& module) {
  SignatureSpeller speller;
  for (const AggregateType& aggregate : module.aggregates) {
    SignatureKey key = {aggregate.is_array ? kArray : kStruct, aggregate.align_log2};
    const auto add = [&](Type type, uint64_t number) {
      Check(!type.is_aggregate() || IndexOf(type.aggregate()) < speller.aggregates_.size(),
            "an aggregate comes before its members");
      key.append({speller.Spell(type), static_cast<uint32_t>(number),
                  static_cast<uint32_t>(number >> 32)});
    };
    add(kVoid, aggregate.size);
    add(aggregate.element, aggregate.num_fields);
    for (const AggregateType::Member& member : aggregate.members) add(member.type, member.offset);
    speller.aggregates_.Add(Type::Aggregate(AggregateId{IndexOf(Add(key))}).raw());
  }
  return speller;
}

SignatureId SignatureTable::Add(const SignatureKey& key) {
  if (const SignatureId known = Find(key); known != kNo<SignatureId>) return known;
  const SignatureId id =
      entries_.Add({arena_.CopyText(BytesOf(key)), arena_.Copy(CrossingTypesOf(key))});
  numbers_[entries_[id].key] = IndexOf(id);
  return id;
}

SignatureId SignatureTable::Add(std::string_view letters) {
  SignatureKey key = {0, TypeNamed(letters[0]).raw()};
  for (const char letter : letters.substr(1)) key.append({TypeNamed(letter).raw(), 0});
  return Add(key);
}

SignatureId SignatureTable::Find(const SignatureKey& key) const {
  const auto found = numbers_.find(BytesOf(key));
  return found == numbers_.end() ? kNo<SignatureId> : SignatureId{found->second};
}

bool SignatureTable::Matches(SignatureId id, const SignatureKey& key) const {
  return entries_[id].key == BytesOf(key);
}

}  // namespace floe::sandbox
