#include "src/sandbox/link/stubs.h"

#include <algorithm>

#include "src/sandbox/passes/editor.h"
#include "src/abi/host.h"

namespace floe::sandbox {
namespace {

constexpr FunctionAttributes kStubAttributes;

void Return(Cfg& cfg, Value result) {
  const size_t count = cfg.result_type().is_void() ? 0 : 1;
  cfg.Append({Op::kReturn, kVoid, {}, cfg.AddList({&result, count})});
}

// Calls the function that the first cell names, through the table.
void WriteEntry(Editor& e, SignatureId signature, std::span<const Type> types) {
  Cfg& cfg = e.cfg();
  const Value cells = e.LoadStackPointer();
  Vector<Value> args;
  for (uint32_t i = 1; i < types.size(); ++i) {
    args.push_back(e.Load(types[i], e.Offset(cells, i * kCellBytes)));
  }
  const Value result = cfg.Append({Op::kCall, types[0], e.Load(e.word(), cells), cfg.AddList(args),
                                   cfg.AddCallSite({.signature_number = IndexOf(signature)})});
  if (!types[0].is_void()) e.Store(cells, result);
  Return(cfg, {});
}

void WriteImport(Editor& e, FunctionId id) {
  Cfg& cfg = e.cfg();
  const std::span<const Value> params = cfg.params();
  const uint32_t num_cells = std::max<size_t>(params.size(), 1);
  const Value cells = cfg.AddSlot({num_cells * kCellBytes, Log2(kCellBytes)});
  for (uint32_t i = 0; i < params.size(); ++i) e.Store(e.Offset(cells, i * kCellBytes), params[i]);
  const Value args[] = {e.Word(IndexOf(id)), cells};
  cfg.Append(e.GateCall(Service::kImport, args));
  Return(cfg, cfg.result_type().is_void() ? Value{} : e.Load(cfg.result_type(), cells));
}

// For calls through a pointer. A setjmp made here would be for a frame that is about to go.
void WriteBuiltin(Editor& e, Service service) {
  if (service != Service::kSetJump) e.cfg().Append(e.GateCall(service, e.cfg().params()));
  e.Trap(Fault::kBadCall);
  e.cfg().Append({Op::kUnreachable, kVoid});
}

class StubReader final : public FunctionReader {
 public:
  StubReader(const Program& program, const Module& module) : program_(program), module_(module) {}

  absl::Status Read(GlobalId global, Cfg& cfg) override {
    const FunctionId id{IndexOf(global)};
    const Function& function = program_.functions[id];
    const std::span<const Type> types = program_.signatures.CrossingTypes(function.signature);
    cfg.Reset(module_, global);
    cfg.StartBody(cfg.AddNode());
    Editor editor(cfg);
    if (function.origin == Function::Origin::kEntry) {
      WriteEntry(editor, function.signature, types);
      return absl::OkStatus();
    }
    // An import whose values can't cross is never granted, so its stub never returns.
    if (!types.empty()) cfg.set_result_type(types[0]);
    for (size_t i = 1; i < types.size(); ++i) cfg.AddParam(types[i]);
    function.origin == Function::Origin::kImport ? WriteImport(editor, id)
                                                 : WriteBuiltin(editor, function.service);
    return absl::OkStatus();
  }
  uint32_t num_instructions() const override { return 0; }

 private:
  const Program& program_;
  const Module& module_;
};

}  // namespace

StubSource::StubSource(const Program& program) : program_(program) {
  module_.SetAbi(kHostAbi);
}

void StubSource::Update() {
  while (module_.globals.size() < program_.functions.size()) {
    Global global;
    global.name = program_.functions[FunctionId{module_.globals.size()}].name;
    global.kind = GlobalKind::kFunction;
    global.is_defined = true;
    global.function = &kStubAttributes;
    module_.globals.Add(global);
  }
}

std::unique_ptr<FunctionReader> StubSource::NewReader() const {
  return std::make_unique<StubReader>(program_, module_);
}

}  // namespace floe::sandbox
