#include "src/sandbox/passes/signatures.h"

#include <algorithm>

#include "src/sandbox/layout.h"
#include "src/support/check.h"

namespace floe::sandbox {
namespace {

// A key's first word. Aggregates are numbered in the same table, under flags of their own.
enum Flags : uint8_t { kVariadic = 1, kArmBase = 2, kStruct = 4, kArray = 8 };
// An aggregate's key goes on with its alignment, and then three words each for its size, its
// element and each member.
constexpr size_t kFirstMember = 8;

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
  constexpr std::string_view kLetters = "vilwhfdxqp";
  constexpr Type kTypes[] = {kVoid, kI32, kI64, kI128, kF16,
                             kF32,  kF64, kF80, kF128, Type::Int(8 * sizeof(void*))};
  Check(kLetters.find(letter) != kLetters.npos, "a signature has an unknown letter");
  return kTypes[kLetters.find(letter)];
}

// Any other result needs a hidden argument, or takes a place on the x87's stack.
bool MayBeDropped(Type result) { return CanCross(result); }

SignatureKey SeenIn(unsigned view, SignatureKey key) {
  if ((view & kNamesAll) != 0) key[0] |= kVariadic;
  if ((view & kDropsResult) != 0 && MayBeDropped(Type::FromRaw(key[1]))) key[1] = kVoid.raw();
  return key;
}

bool LegalResultFits(Type type, const Signature& signature, Type given, bool is_in_words) {
  if (type.is_void()) return MayBeDropped(given);
  const std::span<const Type> parts = type == kTuple ? signature.result_parts : std::span(&type, 1);
  if (std::ranges::all_of(parts, &Type::is_int)) {
    return is_in_words && parts.size() * parts[0].bits() <= given.bits();
  }
  // A float that the target lacks has a stand-in.
  return type == given || (given == kF16 && type == kF32) ||
         (given == kF128 && type == Type::VectorOf(kI64, 2));
}

}  // namespace

unsigned ViewOf(const Cfg& cfg, Inst call) {
  const Signature& signature = cfg.call_site(call).signature;
  const bool names_all =
      signature.is_variadic && signature.num_named == cfg.list(call.list()).size();
  return (call.type().is_void() ? kDropsResult : 0) | (names_all ? kNamesAll : 0);
}

SignatureKey SpellLetters(std::string_view letters) {
  const bool is_base = letters.starts_with('B');
  if (is_base) letters.remove_prefix(1);
  SignatureKey key = {is_base ? uint32_t{kArmBase} : 0, TypeNamed(letters[0]).raw()};
  for (const char letter : letters.substr(1)) key.append({TypeNamed(letter).raw(), 0});
  return key;
}

bool LegalCallFits(const Cfg& cfg, Inst call, const SignatureKey& routine) {
  const Signature& signature = cfg.call_site(call).signature;
  const std::span<const Value> parts = cfg.list(call.list());
  const Type result = Type::FromRaw(routine[1]);
  SignatureKey key = {routine[0] & kArmBase, result.raw()};
  bool has_floats = call.type().is_float();
  for (uint32_t i = 0; i < parts.size(); i += signature.arg(i).num_parts) {
    const Type whole = signature.arg(i).whole;
    if (whole == kI128 && cfg.abi().has_int128) {
      key.append({kI64.raw(), 0, kI64.raw(), 0});
    } else {
      key.append({(whole.is_void() ? cfg.type(parts[i]) : whole).raw(), 0});
    }
    has_floats |= cfg.type(parts[i]).is_float();
  }
  // The conventions differ only over floats.
  const bool is_base = key[0] == kArmBase;
  return key == routine && !result.is_aggregate() &&
         (!has_floats || is_base == (signature.convention == CallingConvention::kArmBase)) &&
         LegalResultFits(call.type(), signature, result, result.is_int() || is_base);
}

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
    speller.aggregates_.Add(Type::Aggregate(AggregateId{IndexOf(Number(key))}).raw());
  }
  return speller;
}

SignatureId SignatureTable::Number(const SignatureKey& key) {
  if (const SignatureId known = Find(key); known != kNo<SignatureId>) return known;
  const SignatureId id =
      entries_.Add({arena_.CopyText(BytesOf(key)), arena_.Copy(CrossingTypesOf(key))});
  numbers_[entries_[id].key] = IndexOf(id);
  return id;
}

SignatureId SignatureTable::Add(const SignatureKey& key) {
  const SignatureId id = Number(key);
  if (InView(id, 0) == id) return id;
  for (unsigned view = 0; view < kNumViews; ++view) {
    const SignatureId seen = Number(SeenIn(view, key));
    entries_[id].views[view] = seen;
  }
  return id;
}

SignatureKey SignatureTable::KeyOf(SignatureId id) const {
  const std::string_view bytes = entries_[id].key;
  SignatureKey key(bytes.size() / sizeof(uint32_t));
  bytes.copy(reinterpret_cast<char*>(key.data()), bytes.size());
  return key;
}

SignatureKey SignatureTable::RoutineKeyOf(SignatureId id) const {
  SignatureKey key = KeyOf(id);
  if (const Type result = Type::FromRaw(key[1]); result.is_aggregate()) {
    const SignatureKey layout = KeyOf(SignatureId{IndexOf(result.aggregate())});
    const uint32_t two_words[] = {kI64.raw(), 0, 0, kI64.raw(), 8, 0};
    if (std::ranges::equal(std::span(layout).subspan(kFirstMember), two_words))
      key[1] = kI128.raw();
  }
  return key;
}

SignatureId SignatureTable::Find(const SignatureKey& key) const {
  const auto found = numbers_.find(BytesOf(key));
  return found == numbers_.end() ? kNo<SignatureId> : SignatureId{found->second};
}

bool SignatureTable::Matches(SignatureId id, const SignatureKey& key) const {
  return entries_[id].key == BytesOf(key);
}

}  // namespace floe::sandbox
