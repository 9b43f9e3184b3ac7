#include "src/input/bitcode/reader.h"

#include <utility>

#include "src/input/bitcode/body/body_reader.h"
#include "src/input/bitcode/choose_optimization.h"
#include "src/input/bitcode/module/module_tables.h"
#include "src/ir/library.h"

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

class BitcodeFile final : public ModuleFile {
 public:
  absl::Status Read(std::string_view bytes, const OpenOptions& options) {
    module_.limits = options.limits;
    tables_.debug_reader = options.debug_reader;
    tables_.ignores_weights = !options.reads_weights;
    bitcode::FirstError errors;
    ReadModule({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()}, options.triple,
               module_, tables_, errors);
    if (!errors.ok()) return errors.status();
    module_.optimization = ChooseOptimization(module_, tables_, options.optimizer);
    tables_.keeps_hints = module_.optimization != Optimization::kNone;
    if (tables_.keeps_hints) FindLibraryFunctions();
    if (module_.optimization == Optimization::kForcedInlining) bitcode::KeepAllButForced(module_);
    return absl::OkStatus();
  }

  const Module& module() const override { return module_; }

  uint64_t body_bytes(GlobalId function) const override {
    if (module_.globals[function].function == nullptr) return 0;
    return tables_.symbol(function).body.bits() / 8;
  }

  std::unique_ptr<FunctionReader> NewReader() const override {
    return std::make_unique<BitcodeReader>(module_, tables_);
  }

  void ForEachPrototype(absl::FunctionRef<void(const Cfg&, bool)> visit) const override {
    bitcode::BodyReader reader(module_, tables_);
    Cfg cfg;
    for (const GlobalId id : tables_.value_numbers.ids()) {
      if (module_.globals[id].kind == GlobalKind::kFunction && reader.ReadPrototype(id, cfg)) {
        visit(cfg, tables_.symbol(id).attributes->never_returns);
      }
    }
  }

 private:
  // Not one that has a body to inline, as a fortified header gives it.
  void FindLibraryFunctions() {
    for (bitcode::Symbol& symbol : tables_.symbols) {
      if (symbol.global != kNo<GlobalId> && module_.globals[symbol.global].function == nullptr)
        symbol.library = FindLibraryFunction(symbol.name);
    }
  }

  Module module_;
  bitcode::ModuleTables tables_;
};

}  // namespace

absl::Status ReadBitcode(std::string_view bytes, const OpenOptions& options,
                         std::unique_ptr<ModuleFile>& file) {
  auto bitcode = std::make_unique<BitcodeFile>();
  absl::Status status = bitcode->Read(bytes, options);
  file = std::move(bitcode);
  return status;
}

}  // namespace floe
