// The choices that differ among an object file, the JIT and the sandbox.

#ifndef FLOE_SRC_MACHINE_POLICY_H_
#define FLOE_SRC_MACHINE_POLICY_H_

#include <algorithm>
#include <cstdint>

#include "src/ir/module.h"
#include "src/machine/ir/registers.h"

namespace floe {

// Whether another module's definition may take this one's place.
inline bool IsWeakForLinker(const Global& global) {
  return global.linkage == Linkage::kWeak || global.linkage == Linkage::kCommon;
}

struct Policy {
  enum class Relocation : uint8_t {
    kPic,     // A symbol that the module doesn't call dso_local may lie in another object.
    kStatic,  // The code is for an executable, where what the module defines is final.
    kJit,     // Only what the module defines for good is within reach. TLS goes through a call.
  };

  bool is_sandboxed() const { return region_bits != 0; }

  // Whether the system's linker will place the code and bind its calls.
  bool is_for_linker() const { return relocation != Relocation::kJit && !is_sandboxed(); }

  // Whether code can reach the global by its distance, rather than through the GOT.
  bool IsNear(const Global& global) const {
    if (is_far_from_module) return false;
    if (!global.is_defined && global.linkage == Linkage::kWeak) return false;  // It may be null.
    if (global.kind == GlobalKind::kIfunc || global.is_large) return false;
    if (relocation == Relocation::kJit) return global.is_defined && !IsWeakForLinker(global);
    return global.is_dso_local || (relocation == Relocation::kStatic && global.is_defined);
  }

  // The quickest model that the link allows, or the one that the variable asks for.
  TlsModel TlsModelOf(const Global& variable) const {
    if (relocation == Relocation::kJit) return TlsModel::kGeneralDynamic;
    if (may_be_shared && relocation == Relocation::kPic) return variable.tls;
    const bool is_here = variable.is_defined || variable.is_dso_local;
    return std::max(variable.tls, is_here ? TlsModel::kLocalExec : TlsModel::kInitialExec);
  }

  bool optimize = true;
  Relocation relocation = Relocation::kPic;
  // Whether the code may be linked into a shared library, which limits the TLS models.
  bool may_be_shared = true;
  // Whether the code may lie at any distance from all that its module defines.
  bool is_far_from_module = false;
  Units reserved = 0;
  // In a sandbox, a pointer is an offset into a region of 2 to the `region_bits` bytes, or an index
  // into a table of `table_size` functions. Both are 0 elsewhere. See confinement.h.
  uint8_t region_bits = 0;
  uint32_t table_size = 0;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_POLICY_H_
