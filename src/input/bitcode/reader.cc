#include "src/input/bitcode/reader.h"

#include "src/input/bitcode/body/body_reader.h"
#include "src/input/bitcode/module/module_tables.h"
#include "src/support/process/own_stack.h"

namespace floe {
namespace {

class BitcodeReader final : public FunctionReader {
 public:
  BitcodeReader(const Module& module, const bitcode::ModuleTables& tables)
      : reader_(module, tables) {}

  absl::Status Read(GlobalId function, Cfg& cfg) override { return reader_.Read(function, cfg); }
  bool may_break_dominance() const override { return true; }
  uint32_t num_instructions() const override { return reader_.num_instructions(); }

 private:
  bitcode::BodyReader reader_;
};

}  // namespace

BitcodeFile::BitcodeFile() : tables_(std::make_unique<bitcode::ModuleTables>()) {}
BitcodeFile::~BitcodeFile() = default;

absl::StatusOr<std::unique_ptr<BitcodeFile>> BitcodeFile::Open(std::span<const uint8_t> bytes,
                                                               std::string_view triple,
                                                               const Limits& limits) {
  std::unique_ptr<BitcodeFile> file(new BitcodeFile);
  file->module_.limits = limits;
  bitcode::FirstError errors;
  absl::Status status = OnOwnStack([&] {
    ReadModule(bytes, triple, file->module_, *file->tables_, errors);
    return errors.status();
  });
  if (!status.ok()) return status;
  return file;
}

void BitcodeFile::IgnoreWeights() { tables_->ignores_weights = true; }

uint64_t BitcodeFile::body_bytes(GlobalId function) const {
  if (module_.globals[function].function == nullptr) return 0;
  return tables_->symbol(function).body.bits() / 8;
}

void BitcodeFile::ForEachPrototype(absl::FunctionRef<void(const Cfg&, bool)> visit) const {
  bitcode::BodyReader reader(module_, *tables_);
  Cfg cfg;
  for (const GlobalId id : module_.globals.ids()) {
    if (module_.globals[id].kind != GlobalKind::kFunction || !reader.ReadPrototype(id, cfg))
      continue;
    visit(cfg, tables_->symbol(id).attributes->never_returns);
  }
}

std::unique_ptr<FunctionReader> BitcodeFile::NewReader() const {
  return std::make_unique<BitcodeReader>(module_, *tables_);
}

}  // namespace floe
