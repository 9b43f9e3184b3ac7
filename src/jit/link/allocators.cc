#include "src/jit/link/allocators.h"

#include <type_traits>
#include "src/support/strings.h"

namespace floe {
namespace {

// The replaceable forms of operator new and delete, by the Itanium ABI's mangling. Placement forms
// are not among them.
bool IsNewOrDelete(std::string_view name) {
  const std::string_view size = std::is_same_v<size_t, unsigned> ? "j" : "m";
  if (ConsumePrefix(&name, "_ZdlPv") || ConsumePrefix(&name, "_ZdaPv")) {
    ConsumePrefix(&name, size);
  } else if (!(ConsumePrefix(&name, "_Znw") || ConsumePrefix(&name, "_Zna")) ||
             !ConsumePrefix(&name, size)) {
    return false;
  }
  ConsumePrefix(&name, "St11align_val_t");
  ConsumePrefix(&name, "RKSt9nothrow_t");
  return name.empty();
}

absl::Status Refuse(std::string_view function, std::string_view allocator,
                    std::string_view library) {
  return absl::UnimplementedError(
      Concat("function ", Quoted(function), " replaces ", allocator, ", but the ", library,
             " that this code uses would keep its own; define the allocator in the host instead"));
}

}  // namespace

// A hidden one wouldn't serve the libraries in a program either. Whatever replaces calloc or its
// kin alone must already suit the libraries' free.
void AllocatorUse::NoteExport(const Global& global, std::string_view name) {
  if (global.kind == GlobalKind::kVariable || global.visibility == Visibility::kHidden) return;
  if (replaces_malloc_.empty() && (name == "malloc" || name == "free")) replaces_malloc_ = name;
  if (replaces_new_.empty() && IsNewOrDelete(name)) replaces_new_ = name;
}

void AllocatorUse::NoteLibraryImport(std::string_view name) {
  uses_library_ = true;
  uses_cxx_library_ |= name.starts_with("_Z");
}

void AllocatorUse::Add(const AllocatorUse& other) {
  if (replaces_malloc_.empty()) replaces_malloc_ = other.replaces_malloc_;
  if (replaces_new_.empty()) replaces_new_ = other.replaces_new_;
  uses_library_ |= other.uses_library_;
  uses_cxx_library_ |= other.uses_cxx_library_;
}

absl::Status AllocatorUse::RefuseIfMixed() const {
  if (uses_library_ && !replaces_malloc_.empty()) {
    return Refuse(replaces_malloc_, "malloc and free", "C library");
  }
  if (uses_cxx_library_ && !replaces_new_.empty()) {
    return Refuse(replaces_new_, "operator new and delete", "C++ library");
  }
  return absl::OkStatus();
}

}  // namespace floe
