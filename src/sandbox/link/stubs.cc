#include "src/sandbox/link/stubs.h"

#include <algorithm>

#include "src/abi/host.h"
#include "src/sandbox/passes/guest_editor.h"

namespace floe::sandbox {
namespace {

constexpr FunctionAttributes kStubAttributes;

void Return(GuestEditor& e, Value result) {
  Cfg& cfg = e.cfg();
  const size_t count = cfg.result_type().is_void() ? 0 : 1;
  e.Append({Op::kReturn, kVoid, {}, cfg.AddList({&result, count})});
}

// Calls the function that the first cell names, through the table.
void WriteEntry(GuestEditor& e, SignatureId signature, std::span<const Type> types) {
  Cfg& cfg = e.cfg();
  const Value cells = e.LoadStackPointer();
  Vector<Value> args;
  for (uint32_t i = 1; i < types.size(); ++i) {
    args.push_back(e.LoadAligned(types[i], e.Offset(cells, i * kCellBytes)));
  }
  const Value result =
      e.Append({Op::kCall, types[0], e.LoadAligned(e.word(), cells), cfg.AddList(args),
                cfg.AddCallSite({.signature_number = IndexOf(signature)})});
  if (!types[0].is_void()) e.StoreAligned(cells, result);
  Return(e, {});
}

void WriteImport(GuestEditor& e, FunctionId id) {
  Cfg& cfg = e.cfg();
  const std::span<const Value> params = cfg.params();
  const uint32_t num_cells = std::max<size_t>(params.size(), 1);
  const Value cells = cfg.AddSlot({num_cells * kCellBytes, Log2(kCellBytes)});
  for (uint32_t i = 0; i < params.size(); ++i)
    e.StoreAligned(e.Offset(cells, i * kCellBytes), params[i]);
  const Value args[] = {e.Word(IndexOf(id)), cells};
  e.Append(e.GateCall(Service::kImport, args));
  Return(e, cfg.result_type().is_void() ? Value{} : e.LoadAligned(cfg.result_type(), cells));
}

// For calls through a pointer. A setjmp made here would be for a frame that is about to go.
void WriteBuiltin(GuestEditor& e, Service service) {
  if (service != Service::kSetJump) e.Append(e.GateCall(service, e.cfg().params()));
  e.Trap(Fault::kBadCall);
  e.Append({Op::kUnreachable, kVoid});
}

class StubReader final : public FunctionReader {
 public:
  StubReader(const Program& program, const Module& module) : program_(program), module_(module) {}

  absl::Status Read(GlobalId global, Cfg& cfg) override {
    const FunctionId id{IndexOf(global)};
    const Function& function = program_.functions[id];
    const std::span<const Type> types = program_.signatures.CrossingTypes(function.signature);
    cfg.Reset(module_, global);
    GuestEditor editor(cfg);
    editor.Start(cfg.AddNode());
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

StubSource::StubSource(const Program& program) : program_(program) { module_.SetAbi(kHostAbi); }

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
