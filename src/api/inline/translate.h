// The definitions of translate.h, which includes this.

#ifndef FLOE_SRC_API_INLINE_TRANSLATE_H_
#define FLOE_SRC_API_INLINE_TRANSLATE_H_

#include "binding.h"
#include "options.h"

namespace floe {
inline namespace FLOE_ABI {

inline absl::Status Translate(std::string_view bitcode, FileFormat format, const Options& options,
                              absl::FunctionRef<void(std::string_view)> write) {
  const auto write_piece = [](void* writer, const char* piece, size_t size) {
    (*static_cast<absl::FunctionRef<void(std::string_view)>*>(writer))({piece, size});
  };
  Options own;  // Its callbacks may have state, which calls must not share.
  if (!binding::Fits([&] { own = options; })) return binding::OutOfMemory();
  return binding::Take(floe_translate(bitcode.data(), bitcode.size(),
                                      format == FileFormat::kAssembly ? FLOE_ASSEMBLY : FLOE_OBJECT,
                                      binding::OptionsOf(own).get(), write_piece, &write));
}

inline absl::StatusOr<std::string> Translate(std::string_view bitcode, FileFormat format,
                                             const Options& options) {
  std::string file;
  bool is_whole = true;
  absl::Status status = Translate(bitcode, format, options, [&](std::string_view piece) {
    is_whole = is_whole && binding::Fits([&] { file += piece; });
  });
  if (!status.ok()) return status;
  if (!is_whole) return binding::OutOfMemory();
  return file;
}

inline const char* Version() { return floe_version(); }

}  // namespace FLOE_ABI
}  // namespace floe

#endif  // FLOE_SRC_API_INLINE_TRANSLATE_H_
