#include "src/bitcode/reader.h"

#include "src/bitcode/body_reader.h"
#include "src/bitcode/module_tables.h"

namespace floe {

BitcodeFile::BitcodeFile() : tables_(std::make_unique<bitcode::ModuleTables>()) {}
BitcodeFile::~BitcodeFile() = default;

absl::StatusOr<std::unique_ptr<BitcodeFile>> BitcodeFile::Open(std::span<const uint8_t> bytes,
                                                               std::string_view default_triple) {
  std::unique_ptr<BitcodeFile> file(new BitcodeFile);
  bitcode::FirstError errors;
  ReadModule(bytes, default_triple, file->module_, *file->tables_, errors);
  if (!errors.ok()) return errors.status();
  return file;
}

uint64_t BitcodeFile::body_bytes(GlobalId function) const {
  if (module_.globals[function].function == nullptr) return 0;
  return tables_->symbol(function).body.bits() / 8;
}

FunctionReader::FunctionReader(const BitcodeFile& file)
    : reader_(std::make_unique<bitcode::BodyReader>(file.module_, *file.tables_)) {}
FunctionReader::~FunctionReader() = default;

absl::Status FunctionReader::Read(GlobalId function, Cfg& cfg) {
  return reader_->Read(function, cfg);
}

uint32_t FunctionReader::num_instructions() const { return reader_->num_instructions(); }

}  // namespace floe
