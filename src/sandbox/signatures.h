// Numbers signatures, so that a call and its target agree exactly when their numbers are equal.
//
// A signature is what decides where arguments and results go: their types, the sizes of byval
// arguments, the convention, and whether more arguments may follow. Aggregates count by their
// structure, since each module has its own. The numbers are not hashes, so none can be forged.

#ifndef FLOE_SRC_SANDBOX_SIGNATURES_H_
#define FLOE_SRC_SANDBOX_SIGNATURES_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "src/ir/cfg.h"
#include "src/ir/module.h"
#include "src/support/arena.h"
#include "src/support/id.h"

namespace floe::sandbox {

// No function has kNo<SignatureId>, and no call has kUnknown.
enum class SignatureId : uint32_t { kUnknown };

// A signature spelled out: its flags, its result, and each parameter's type and byval size.
using SignatureKey = llvm::SmallVector<uint32_t, 32>;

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
  SignatureId Add(const SignatureKey& key);
  // From a TrustedImport's letters.
  SignatureId Add(std::string_view letters);

  SignatureId Find(const SignatureKey& key) const;
  bool Matches(SignatureId id, const SignatureKey& key) const;
  // The result and then the parameters, if they can all cross to the host; otherwise empty.
  std::span<const Type> CrossingTypes(SignatureId id) const { return entries_[id].crossing; }
  uint32_t size() const { return entries_.size(); }

 private:
  struct Entry {
    std::string_view key;
    std::span<const Type> crossing;
  };

  IdVector<SignatureId, Entry> entries_;
  absl::flat_hash_map<std::string_view, uint32_t> numbers_;
  Arena arena_;
};

}  // namespace floe::sandbox

#endif  // FLOE_SRC_SANDBOX_SIGNATURES_H_
