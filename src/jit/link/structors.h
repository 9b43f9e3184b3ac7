// Gathers modules' constructors and destructors, in the order that a linker would give them.

#ifndef FLOE_SRC_JIT_LINK_STRUCTORS_H_
#define FLOE_SRC_JIT_LINK_STRUCTORS_H_

#include <cstdint>
#include <utility>

#include "src/jit/link/linked_module.h"
#include "src/support/id.h"

namespace floe {

class Structors {
 public:
  // The module has been linked. Variables in .init_array and its like count too.
  void AddThoseOf(const LinkedModule& module);

  // Each is by rising priority. Destructors run from the last to the first.
  Vector<uintptr_t> Constructors() const { return Sorted(constructors_); }
  Vector<uintptr_t> Destructors() const { return Sorted(destructors_); }

 private:
  struct Entry {
    int64_t priority;
    int64_t position;
    uintptr_t function;
  };

  static Vector<uintptr_t> Sorted(Vector<Entry> entries);
  void AddArray(const Global& variable, uintptr_t address);

  Vector<Entry> constructors_;
  Vector<Entry> destructors_;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_LINK_STRUCTORS_H_
