// Orders constructors and destructors as a static link with GNU ld does.
//
// They come from a module's own lists, and from its variables in .preinit_array, .init_array,
// .fini_array, .ctors and .dtors. The sections whose names give a priority go first, by that and
// then by name. The rest go by module, and then in the order that the module's object would have
// them. The pointers of each .ctors or .dtors go in from the last to the first.
//
// A list's entries of one priority keep their order, though an object has a section for each comdat
// among them, and so may not.

#ifndef FLOE_SRC_LINK_STRUCTORS_H_
#define FLOE_SRC_LINK_STRUCTORS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include "absl/functional/function_ref.h"
#include "src/ir/module.h"
#include "src/support/id.h"

namespace floe {

// The section for an entry of a module's list. `array` is ".init_array" or ".fini_array".
std::string StructorSectionName(std::string_view array, uint32_t priority);

struct StructorArrays {
  // A pointer to `function` + `addend`. Without a function, the addend is all of it.
  struct Entry {
    uint32_t module;
    GlobalId function;
    uint64_t addend;
  };

  Vector<Entry> preinit;
  Vector<Entry> init;
  Vector<Entry> fini;  // It runs from the last to the first.
};

// `is_chosen` says whether the link uses that module's own definition of a global. An entry counts
// only if that is so of its variable, or of its key.
StructorArrays GatherStructors(std::span<const ModuleSymbols* const> modules,
                               absl::FunctionRef<bool(uint32_t module, GlobalId)> is_chosen);

}  // namespace floe

#endif  // FLOE_SRC_LINK_STRUCTORS_H_
