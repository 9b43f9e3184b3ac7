#include "src/abi/abi.h"
#include "src/abi/arm32.h"
#include "src/abi/x86_64.h"
#include "src/support/strings.h"

namespace floe {
namespace {

constexpr const Abi* kAbis[] = {&kX8664Abi, &kArm32Abi};

}  // namespace

const Abi* FindAbi(std::string_view triple) {
  for (const Abi* abi : kAbis) {
    if (abi->is_architecture(triple.substr(0, triple.find('-')))) return abi;
  }
  return nullptr;
}

const Abi& DefaultAbi() { return kX8664Abi; }

std::string AbiNames(std::string_view separator) {
  std::string names;
  for (const Abi* abi : kAbis) AppendTo(names, names.empty() ? "" : separator, abi->name);
  return names;
}

}  // namespace floe
