// Decodes an image with each of some plug-ins that it doesn't trust, and draws it as text.
//   sandboxed_decoder IMAGE DECODER.bc...

#include <floe/sandbox.h>

#include <chrono>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>

namespace {

using floe::GuestType;
using floe::GuestValue;

std::string ReadFile(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// The guest chooses the arguments, so the host takes none of them on trust.
absl::StatusOr<GuestValue> ShowImage(floe::SandboxInstance& guest,
                                     std::span<const GuestValue> args) {
  constexpr uint32_t kMaxSide = 1000;
  const uint32_t width = args[1].i32(), height = args[2].i32();
  if (width > kMaxSide || height > kMaxSide) return absl::OutOfRangeError("too large to draw");
  const auto pixels = guest.View(args[0].pointer(), width * height);
  if (!pixels.ok()) return pixels.status();
  for (size_t i = 0; i < pixels->size(); ++i) {
    std::cout << " .+#"[(*pixels)[i] / 64] << ((i + 1) % width == 0 ? "\n" : "");
  }
  return GuestValue();
}

absl::Status Decode(const std::string& decoder, const std::string& image) {
  const auto module = floe::SandboxModule::Compile(decoder);
  if (!module.ok()) return module.status();
  const floe::GuestSignature signature = {GuestType::kVoid,
                                          {floe::kGuestPointer, GuestType::kI32, GuestType::kI32}};
  auto guest = module->Instantiate({.memory_bytes = 16 << 20,
                                    .time_limit = std::chrono::seconds(10),
                                    .imports = {{"show_image", signature, ShowImage}}});
  if (!guest.ok()) return guest.status();

  const auto file = guest->CopyIn(image);
  if (!file.ok()) return file.status();
  const auto decoded =
      guest->Call("decode", {GuestValue::Pointer(*file), GuestValue::I32(image.size())});
  if (!decoded.ok()) return decoded.status();
  return decoded->i32() != 0 ? absl::OkStatus() : absl::InvalidArgumentError("not an image");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: sandboxed_decoder IMAGE DECODER.bc...\n";
    return 2;
  }
  const std::string image = ReadFile(argv[1]);
  for (int i = 2; i < argc; ++i) {
    const absl::Status status = Decode(ReadFile(argv[i]), image);
    if (!status.ok()) std::cout << argv[i] << ": " << status.message() << "\n";
  }
  return 0;
}
