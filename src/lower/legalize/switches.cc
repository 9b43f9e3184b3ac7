// Switches on integers that are not legal. Only the key and the cases change, never the edges.

#include <algorithm>

#include "src/lower/legalize/lowerings.h"

namespace floe::legalize {
namespace {

Value EmitSwitch(Builder& b, Value key, std::span<const Value> cases) {
  return b.Emit({Op::kSwitch, kVoid, key, b.cfg().AddList(cases)});
}

// Whether `value` is the extension of its low word. For a constant, this folds to a constant.
Value FitsInWord(Builder& b, Op extension, Value value) {
  const Value extended = b.Convert(extension, b.Part(value, 0), b.TypeOf(value));
  return b.Compare(IntPredicate::kEq, value, extended);
}

// A word that is none of the cases.
Value OtherWord(Builder& b, std::span<const Value> cases) {
  Vector<bool> is_taken(cases.size() + 1, false);
  for (const Value value : cases) {
    const uint64_t number = b.cfg()[value].unsigned_value();
    if (number < is_taken.size()) is_taken[number] = true;
  }
  return b.Constant(b.word(), std::ranges::find(is_taken, false) - is_taken.begin());
}

}  // namespace

Value LowerSwitch(Builder& b, Inst inst) {
  const Value key = inst.a();
  const Type type = b.TypeOf(key);
  Values cases = b.ListOf(inst);
  if (type.bits() <= b.word().bits()) {
    const Type wider = type.bits() < 32 ? kI32 : b.word();
    for (Value& value : cases) value = b.ZExt(value, wider);
    return EmitSwitch(b, b.ZExt(key, wider), cases);
  }

  for (const Op extension : {Op::kZExt, Op::kSExt}) {
    const auto fits = [&](Value value) {
      return b.cfg().AsSplat(FitsInWord(b, extension, value)) == -1;
    };
    if (!std::ranges::all_of(cases, fits)) continue;
    for (Value& value : cases) value = b.Part(value, 0);
    const Value key_fits = FitsInWord(b, extension, key);
    const Value other = OtherWord(b, cases);
    return EmitSwitch(b, b.Select(key_fits, b.Part(key, 0), other), cases);
  }

  // Numbers the cases, and finds the key's number by comparing it with each.
  Value number = b.Constant(kI32, cases.size());
  for (uint32_t i = 0; i < cases.size(); ++i) {
    const Value matches = b.Compare(IntPredicate::kEq, key, cases[i]);
    cases[i] = b.Constant(kI32, i);
    number = b.Select(matches, cases[i], number);
  }
  return EmitSwitch(b, number, cases);
}

}  // namespace floe::legalize
