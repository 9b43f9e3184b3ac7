// Refuses a module whose allocator would be mixed up with the libraries' own.
//
// In a program of its own, a definition of malloc or of operator new serves the libraries too. This
// process's libraries were bound to their allocator long before, so a block that crossed between
// them and the module would be freed by an allocator that never made it.

#ifndef FLOE_SRC_JIT_LINK_ALLOCATORS_H_
#define FLOE_SRC_JIT_LINK_ALLOCATORS_H_

#include <string_view>

#include "absl/status/status.h"
#include "src/ir/module.h"

namespace floe {

// What a unit has to do with allocators, by itself or through the units that it uses.
class AllocatorUse {
 public:
  // `name` is a lasting copy of the global's.
  void NoteExport(const Global& global, std::string_view name);
  void NoteLibraryImport(std::string_view name);
  void Add(const AllocatorUse& other);

  absl::Status RefuseIfMixed() const;

 private:
  // One of the functions that replace it, if any does.
  std::string_view replaces_malloc_;
  std::string_view replaces_new_;
  bool uses_library_ = false;
  bool uses_cxx_library_ = false;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINK_ALLOCATORS_H_
