#include "src/input/bitcode/stream/container.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <string>

#include "src/input/bitcode/reader.h"
#include "src/support/strings.h"

namespace floe::bitcode {
namespace {

constexpr std::string_view kMagic = "BC\xC0\xDE";
constexpr std::string_view kWrapperMagic = "\xDE\xC0\x17\x0B";
constexpr int kOldestVersion = 14;
constexpr char kSeveralModules[] = "the file holds several modules; join them with 'llvm-link'";
constexpr char kThinLtoIndex[] =
    "this is a ThinLTO index, which holds no code; compile the modules that it summarises";

struct ForeignFormat {
  std::string_view magic;
  const char* message;
};

constexpr char kArchive[] = "this is an archive, not bitcode; extract its members with 'ar x'";
constexpr ForeignFormat kForeignFormats[] = {
    {"\177ELF", "this is an ELF file, not bitcode; compile with 'clang -c -emit-llvm'"},
    {"!<arch>\n", kArchive},
    {"!<thin>\n", kArchive},
    {"\x1F\x8B", "this is compressed; unpack it with 'gunzip'"},
    {"\xFF\xFE",
     "this is UTF-16 text, not bitcode; have clang or llvm-as write the file with '-o'"},
};

// What a line of textual IR may start with, and a line of C hardly does.
constexpr std::string_view kIrLineStarts[] = {
    "; ModuleID", "source_filename", "target ", "define ", "declare ", "@",
};

std::string_view AsText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

const char* DescribeForeignFile(std::string_view file) {
  if (file.empty()) return "the file is empty; make bitcode with 'clang -c -emit-llvm'";
  if (kMagic.starts_with(file)) return kCutOff;
  for (const ForeignFormat& format : kForeignFormats) {
    if (file.starts_with(format.magic)) return format.message;
  }
  ConsumePrefix(&file, "\xEF\xBB\xBF");  // A byte-order mark.
  const std::string start = "\n" + std::string(file.substr(0, 1 << 16));
  if (start.find('\0') != std::string::npos) {
    return "this is not LLVM bitcode; make some with 'clang -c -emit-llvm'";
  }
  const bool is_ir = std::ranges::any_of(kIrLineStarts, [&](std::string_view line) {
    return start.find("\n" + std::string(line)) != std::string::npos;
  });
  return is_ir ? "this is textual IR; convert it with 'llvm-as'"
               : "this is text, not bitcode; compile source code with 'clang -c -emit-llvm'";
}

std::span<const uint8_t> Unwrap(std::span<const uint8_t> file, FirstError& errors) {
  if (!AsText(file).starts_with(kWrapperMagic)) return file;
  struct {
    uint32_t magic, version, offset, size;
  } header;
  if (file.size() >= sizeof header) {
    std::memcpy(&header, file.data(), sizeof header);
    if (uint64_t{header.offset} + header.size <= file.size()) {
      return file.subspan(header.offset, header.size);
    }
  }
  errors.Invalid(kCutOff);
  return {};
}

void RefuseAsOld(const std::string& version, FirstError& errors) {
  errors.Unsupported("bitcode from " + version + "; rebuild it with LLVM " +
                     std::to_string(kOldestVersion) + " or later");
}

// Other producers number their versions in their own ways, so theirs is simply tried.
void CheckVersion(std::string_view producer, FirstError& errors) {
  constexpr std::string_view kLlvm = "LLVM";
  if (!producer.starts_with(kLlvm)) return;
  int version = kOldestVersion;
  std::from_chars(producer.data() + kLlvm.size(), producer.data() + producer.size(), version);
  if (version < kOldestVersion) RefuseAsOld("LLVM " + std::to_string(version), errors);
}

void ReadIdentification(const Block& block, Stream& stream, FirstError& errors) {
  constexpr uint64_t kProducer = 1, kEpoch = 2;
  Record record;
  for (Cursor cursor(stream, block, errors); cursor.NextRecord(record);) {
    if (record.code() == kProducer) stream.producer = record.TakeText();
    if (record.code() == kEpoch && record.Take() != 0) {
      errors.Unsupported("bitcode epoch, written by", stream.producer);
    }
  }
  CheckVersion(stream.producer, errors);
}

// Neither kind of index has the types that a module has.
bool IsThinLtoIndex(const Stream& stream, const Block& module, FirstError& errors) {
  bool has_summary = false;
  Record record;
  Cursor cursor(stream, module, errors);
  for (Cursor::Entry entry; (entry = cursor.Next(record)) != Cursor::Entry::kEnd;) {
    if (entry != Cursor::Entry::kBlock) continue;
    if (cursor.block().id == BlockId::kTypes) return false;
    has_summary |= cursor.block().id == BlockId::kSummary;
  }
  return has_summary;
}

// At the top level, entries are word-aligned and open with two bits. All else is padding.
bool StartsBlock(std::string_view rest) { return !rest.empty() && (rest[0] & 3) == 1; }

}  // namespace

Container OpenContainer(std::span<const uint8_t> file, Stream& stream, FirstError& errors) {
  stream.bytes = Unwrap(file, errors);
  std::string_view rest = AsText(stream.bytes);
  if (!rest.starts_with(kMagic)) {
    errors.Invalid(DescribeForeignFile(rest));
    return {};
  }
  rest.remove_prefix(kMagic.size());

  Container container;
  bool has_names = false;
  const Block top = {.id_width = 2, .begin = 32, .end = uint64_t{stream.bytes.size()} * 8};
  Cursor cursor(stream, top, errors);
  Record record;
  while (StartsBlock(rest) && cursor.Next(record) == Cursor::Entry::kBlock) {
    const Block& block = cursor.block();
    rest = AsText(stream.bytes.subspan(block.end / 8));
    if (block.id == BlockId::kIdentification) {
      ReadIdentification(block, stream, errors);
    } else if (block.id == BlockId::kModule) {
      if (container.module.id == BlockId::kModule) errors.Invalid(kSeveralModules);
      if (IsThinLtoIndex(stream, block, errors)) errors.Invalid(kThinLtoIndex);
      container.module = block;
    } else if (block.id == BlockId::kStringTable) {
      has_names = Cursor(stream, block, errors).NextRecord(record);
      container.names = record.TakeBlob();
    }
  }
  if (rest.starts_with(kMagic)) errors.Invalid(kSeveralModules);
  const bool has_module = container.module.id == BlockId::kModule;
  if (has_module && !has_names && stream.producer.empty()) RefuseAsOld("before LLVM 4", errors);
  if (!has_module || !has_names) errors.Invalid(kCutOff);
  return container;
}

}  // namespace floe::bitcode

bool floe::MayBeBitcode(std::string_view file) {
  return file.starts_with(bitcode::kMagic) || file.starts_with(bitcode::kWrapperMagic);
}
