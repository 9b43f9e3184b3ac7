// A table of passes. Running, printing, verifying, timing and disabling all come from it.
//
// passes.cc has the standard rows, and optimizer_passes.cc the optimiser's. A client, such as the
// JIT or the sandbox, adds and replaces some.

#ifndef FLOE_SRC_PIPELINE_PASS_TABLE_H_
#define FLOE_SRC_PIPELINE_PASS_TABLE_H_

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace floe {

struct Workspace;

// Made from a lambda that takes the Workspace. That returns nothing, a status, or whether it has
// changed the function.
class PassFunction {
 public:
  template <typename Lambda>
  constexpr PassFunction(Lambda /*lambda*/)  // NOLINT(google-explicit-constructor)
      : call_(Call<Lambda>) {}

  // Returns whether the function may have changed. Only a pass that can fail touches the status.
  bool operator()(Workspace& w, absl::Status& status) const { return call_(w, status); }

 private:
  template <typename Lambda>
  static bool Call(Workspace& w, absl::Status& status) {
    using Result = std::invoke_result_t<Lambda, Workspace&>;
    if constexpr (std::is_void_v<Result>) {
      Lambda()(w);
    } else if constexpr (std::is_same_v<Result, bool>) {
      return Lambda()(w);
    } else {
      status = Lambda()(w);
    }
    return true;
  }

  bool (*call_)(Workspace&, absl::Status&);
};

// What a pass leaves behind, which decides how --print-after shows it and how --verify checks it.
enum class PassOutput : uint8_t {
  kIr,
  kOrder,
  kFrequencies,
  kSelectedCode,
  kMachineCode,
  kAllocatedCode,
  kLateCode,  // It has left SSA form behind.
  kLayout,
  kOutput,
};

struct Pass {
  enum Trait : uint16_t {
    kRequired = 0,
    kOptional = 1 << 0,    // --disable-pass can skip it.
    kOptimizing = 1 << 1,  // -O0 skips it.
    // These analyses are computed first, if they are out of date.
    kNeedsOrder = 1 << 2,
    kNeedsFrequencies = 1 << 3,
    // These are out of date if it has changed the function. --verify checks that no other is.
    kSpoilsFrequencies = 1 << 4,
    kSpoilsOrder = 1 << 5,  // The frequencies rest on it.
    // The optimiser's stages. A function's callees go through the first two before it is compiled.
    kOnArrival = 1 << 6,
    kBottomUp = 1 << 7,
    kWithBackEnd = 1 << 8,
    kStages = kOnArrival | kBottomUp | kWithBackEnd,
    // Of a pass of the optimiser's that spoils the order: each value still dominates all the code
    // that it did. After any other, debug information's variables are checked.
    kKeepsDominance = 1 << 9,
  };

  bool has(Trait trait) const { return (traits & trait) != 0; }

  std::string_view name;
  PassOutput output;
  unsigned traits;
  PassFunction run;
  // A function for which this is false skips the pass.
  bool (*applies)(const Workspace&) = nullptr;
  // An earlier, optional pass that this one can't run without.
  std::string_view prerequisite = {};
};

// In the order that they run on each function.
std::span<const Pass> StandardPasses();
// These follow the first of those, for a module that goes through the optimiser.
std::span<const Pass> OptimizerPasses();

struct PassEdit {
  // A standard pass, which the edits that name it follow in their own order. Empty if the pass
  // replaces the standard one of its name.
  std::string_view after;
  Pass pass;
};

inline constexpr size_t kMaxPasses = 128;
// Indexed like a PassTable.
using PassSet = std::bitset<kMaxPasses>;

class PassTable {
 public:
  // The edits must outlive the table.
  explicit PassTable(std::span<const PassEdit> edits = {});

  size_t size() const { return size_; }
  const Pass& operator[](size_t i) const { return *rows_[i]; }
  std::span<const Pass* const> rows() const { return {rows_.data(), size_}; }
  // A pass may have several rows. These give the last, and all.
  std::optional<size_t> Find(std::string_view name) const;
  PassSet Named(std::string_view name) const;
  PassSet Enabled(bool optimize, PassSet disabled) const;

 private:
  std::array<const Pass*, kMaxPasses> rows_ = {};
  size_t size_ = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_PASS_TABLE_H_
