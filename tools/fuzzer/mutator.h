// Changes bitcode a record at a time. A flipped bit mostly shifts all that follows it, and so gets
// no further than the bitstream's own checks.

#ifndef FLOE_TOOLS_FUZZER_MUTATOR_H_
#define FLOE_TOOLS_FUZZER_MUTATOR_H_

#include <cstdint>
#include <string>

namespace floe::fuzzer {

using ByteMutator = void (*)(std::string& bytes);

// `mutate_bytes` serves for names and other text, and now and then for the whole file.
void MutateBitcode(std::string& file, uint32_t seed, ByteMutator mutate_bytes);

}  // namespace floe::fuzzer

#endif  // FLOE_TOOLS_FUZZER_MUTATOR_H_
