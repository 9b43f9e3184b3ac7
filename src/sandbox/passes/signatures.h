// Numbers signatures, so that a call and its target agree exactly when their numbers are equal.
//
// A signature is what decides where arguments and results go: their types, the sizes of byval
// arguments, the convention, and whether more arguments may follow. Aggregates count by their
// structure, since each module has its own. The numbers are not hashes, so none can be forged.
//
// Real programs make two kinds of call that don't spell their target's signature. Neither shows the
// guest a register that it hasn't set, so a function has a signature for each kind, and for both:
// its views. Which of them a call has to match follows from the call alone.

#ifndef FLOE_SRC_SANDBOX_PASSES_SIGNATURES_H_
#define FLOE_SRC_SANDBOX_PASSES_SIGNATURES_H_

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "src/ir/cfg.h"
#include "src/ir/module.h"
#include "src/support/arena.h"
#include "src/support/hash_map.h"
#include "src/support/id.h"

namespace floe::sandbox {

// No function has kNo<SignatureId>, and no call has kUnknown.
enum class SignatureId : uint32_t { kUnknown };

// A signature spelled out: its flags, its result, and each parameter's type and byval size.
using SignatureKey = llvm::SmallVector<uint32_t, 32>;

// A view is a set of these.
enum ViewTraits : uint8_t {
  // The call has no result, and the target may have one in a plain register. On ARM32 a destructor
  // returns `this`, and yet __cxa_atexit takes it for a void function.
  kDropsResult = 1,
  // The call is variadic but names all its arguments, and the target need not be variadic. That is
  // how C calls a function without a prototype on x86-64.
  kNamesAll = 2,
};
inline constexpr unsigned kNumViews = 4;

unsigned ViewOf(const Cfg& cfg, Inst call);

// From letters, as a TrustedImport has them, with h, x and q for the floats of 16, 80 and 128 bits,
// and w for i128. A first letter B stands for CallingConvention::kArmBase.
SignatureKey SpellLetters(std::string_view letters);

// Whether a call that the legaliser has split into parts passes just what a routine takes, and
// reads no more than it gives. As in C, a parameter of 128 bits is spelled as two of 64.
bool LegalCallFits(const Cfg& cfg, Inst call, const SignatureKey& routine);

// Spells the signatures of one module.
class SignatureSpeller {
 public:
  // `values` are parameters or arguments. Those past the named ones don't count.
  SignatureKey Spell(const Cfg& cfg, const Signature& signature, Type result,
                     std::span<const Value> values) const;
  SignatureKey Spell(const Cfg& cfg) const {
    return Spell(cfg, cfg.signature(), cfg.result_type(), cfg.params());
  }

 private:
  friend class SignatureTable;

  uint32_t Spell(Type type) const {
    return type.is_aggregate() ? aggregates_[type.aggregate()] : type.raw();
  }

  IdVector<AggregateId, uint32_t> aggregates_;
};

class SignatureTable {
 public:
  SignatureTable();

  SignatureSpeller SpellerFor(const Module& module);
  // Adds its views too.
  SignatureId Add(const SignatureKey& key);

  SignatureId Find(const SignatureKey& key) const;
  bool Matches(SignatureId id, const SignatureKey& key) const;
  // For LegalCallFits. C returns an i128 as a struct of two words.
  SignatureKey RoutineKeyOf(SignatureId id) const;
  SignatureId InView(SignatureId id, unsigned view) const { return entries_[id].views[view]; }
  // The result and then the parameters, if they can all cross to the host; otherwise empty.
  std::span<const Type> CrossingTypes(SignatureId id) const { return entries_[id].crossing; }
  uint32_t size() const { return entries_.size(); }

 private:
  struct Entry {
    std::string_view key;
    std::span<const Type> crossing;
    std::array<SignatureId, kNumViews> views = {};  // Only a function's signature has any.
  };

  SignatureId Number(const SignatureKey& key);
  SignatureKey KeyOf(SignatureId id) const;

  IdVector<SignatureId, Entry> entries_;
  HashMap<std::string_view, uint32_t> numbers_;
  Arena arena_;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_PASSES_SIGNATURES_H_
