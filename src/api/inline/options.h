// Options, as the C API takes them.

#ifndef FLOE_SRC_API_INLINE_OPTIONS_H_
#define FLOE_SRC_API_INLINE_OPTIONS_H_

#include <string>

#include "../options.h"
#include "binding.h"

#pragma GCC visibility push(default)
namespace floe {
inline namespace FLOE_ABI {
namespace binding {

using OwnedOptions = Owner<floe_options, floe_options_free>;

inline void Log(void* options, const char* text, size_t size) {
  static_cast<const Options*>(options)->log({text, size});
}

inline bool Save(void* options, const char* name, const char* contents, size_t size) {
  std::string copy;
  if (!Fits([&] { copy = name; })) return false;
  static_cast<const Options*>(options)->save(copy, {contents, size});
  return true;
}

// What is made with the result calls back to `options`, which must outlive it.
inline OwnedOptions OptionsOf(const Options& options) {
  OwnedOptions result(floe_options_new());
  floe_options_set_optimize(result.get(), options.optimize);
  floe_options_set_threads(result.get(), options.threads);
  for (const std::string& flag : options.flags) floe_options_add_flag_n(result.get(), TextOf(flag));
  if (options.log) floe_options_set_log(result.get(), Log, const_cast<Options*>(&options));
  if (options.save) floe_options_set_save(result.get(), Save, const_cast<Options*>(&options));
  return result;
}

}  // namespace binding
}  // namespace FLOE_ABI
}  // namespace floe
#pragma GCC visibility pop

#endif  // FLOE_SRC_API_INLINE_OPTIONS_H_
