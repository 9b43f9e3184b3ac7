#include "src/api/sandbox.h"

#include <algorithm>
#include <utility>

#include "src/api/options_access.h"
#include "src/sandbox/image.h"
#include "src/sandbox/instance.h"
#include "src/sandbox/outcome.h"
#include "src/support/strings.h"

namespace floe {
namespace {

using sandbox::Fault;
using sandbox::FunctionId;
using sandbox::Image;
using sandbox::kMaxCrossingArguments;

// The two enumerations share their numbers, so that a cast turns one into the other.
constexpr std::pair<TrapKind, Fault> kTraps[] = {
    {TrapKind::kBadCall, Fault::kBadCall},
    {TrapKind::kOutOfBounds, Fault::kOutOfBounds},
    {TrapKind::kStackOverflow, Fault::kStackOverflow},
    {TrapKind::kDivision, Fault::kDivision},
    {TrapKind::kUnreachable, Fault::kUnreachable},
    {TrapKind::kAbort, Fault::kAbort},
    {TrapKind::kMissingImport, Fault::kMissingImport},
    {TrapKind::kTimeout, Fault::kTimeout},
};
static_assert(std::size(kTraps) == sandbox::kNumFaults);
static_assert(std::ranges::all_of(kTraps, [](const auto& row) {
  return &row == &kTraps[IndexOf(row.first)] && &row == &kTraps[IndexOf(row.second)];
}));

GuestType GuestTypeOf(Type type) {
  if (type.is_void()) return GuestType::kVoid;
  if (type.is_float()) return type == kF32 ? GuestType::kF32 : GuestType::kF64;
  return type == kI64 ? GuestType::kI64 : GuestType::kI32;
}

// The result's and then the parameters'. Empty if they can't cross.
std::span<const Type> TypesOf(const Image& image, FunctionId function) {
  return image.program.signatures.CrossingTypes(image.program.functions[function].signature);
}

GuestSignature SignatureFrom(std::span<const Type> types) {
  GuestSignature signature = {GuestTypeOf(types[0])};
  for (const Type type : types.subspan(1)) signature.params.push_back(GuestTypeOf(type));
  return signature;
}

absl::Status Misuse(const Image& image, FunctionId function, const char* what) {
  return absl::InvalidArgumentError(Concat(Quoted(image.program.functions[function].name), what));
}

absl::Status CheckCallable(const Image& image, GuestAddress address) {
  const auto function = static_cast<FunctionId>(address);
  if (address >= image.program.table_size || image.code[function].empty()) {
    return absl::InvalidArgumentError(Concat("the guest has no function at ", address));
  }
  if (!TypesOf(image, function).empty()) return absl::OkStatus();
  return Misuse(image, function, " has a signature that the host cannot call");
}

absl::StatusOr<GuestAddress> LookUp(const Image& image, std::string_view name) {
  const sandbox::Binding* binding = image.program.exports.Find(name);
  if (binding != nullptr) return binding->address;
  return absl::NotFoundError(Concat("the guest exports no ", Quoted(name)));
}

}  // namespace

std::string_view TrapName(TrapKind kind) {
  return IndexOf(kind) < sandbox::kNumFaults ? NameOf(static_cast<Fault>(kind)) : "unknown";
}

std::optional<Trap> TrapOf(const absl::Status& status) {
  auto trap = sandbox::ReadTrap(status);
  if (!trap) return std::nullopt;
  return Trap{static_cast<TrapKind>(trap->first), std::move(trap->second)};
}

std::optional<int> ExitCodeOf(const absl::Status& status) { return sandbox::ReadExit(status); }

struct SandboxModule::State : Image {};

struct SandboxInstance::State final : sandbox::Instance {
  State(std::shared_ptr<const Image> shared, InstanceOptions& options)
      : Instance(std::move(shared), {options.memory_bytes, options.stack_bytes, options.time_limit},
                 std::move(options.output)),
        imports(std::move(options.imports)) {}

  absl::Status Grant() {
    const sandbox::Program& program = image().program;
    for (const HostImport& import : imports) {
      const sandbox::Binding* binding = program.imports.Find(import.name);
      if (binding == nullptr) continue;
      const std::span<const Type> types = TypesOf(image(), binding->function);
      if (types.empty() || SignatureFrom(types) != import.signature || !import.function) {
        return Misuse(image(), binding->function, " is not granted as the guest declares it");
      }
      grants.Resize(program.table_size);
      grants[binding->function] = &import;
    }
    return absl::OkStatus();
  }

  absl::Status CallHost(FunctionId id, const uint64_t* args, uint64_t& result) override {
    const HostImport* import = IndexOf(id) < grants.size() ? grants[id] : nullptr;
    if (import == nullptr) {
      return sandbox::TrapStatus(Fault::kMissingImport, image().program.functions[id].name);
    }
    llvm::SmallVector<GuestValue, 8> values;
    for (const GuestType type : import->signature.params) values.push_back({type, *args++});
    const absl::StatusOr<GuestValue> returned = import->function(*owner, values);
    if (!returned.ok()) return returned.status();
    result = returned->bits;
    if (returned->type == import->signature.result) return absl::OkStatus();
    return Misuse(image(), id, " has returned a value of the wrong type");
  }

  SandboxInstance* owner = nullptr;
  const std::vector<HostImport> imports;
  IdVector<FunctionId, const HostImport*> grants;
};

// ----- Modules -----

SandboxModule::SandboxModule(std::shared_ptr<const State> state) : state_(std::move(state)) {}

absl::StatusOr<SandboxModule> SandboxModule::Compile(std::string_view bitcode,
                                                     const SandboxOptions& options) {
  absl::StatusOr<CompileOptions> resolved = ResolveOptions(options.compile);
  if (!resolved.ok()) return resolved.status();
  auto state = std::make_shared<State>();
  absl::Status status = sandbox::CompileImage(
      bitcode, *std::move(resolved), options.max_memory_bytes, options.library_exports, *state);
  if (!status.ok()) return status;
  return SandboxModule(std::move(state));
}

absl::StatusOr<SandboxInstance> SandboxModule::Instantiate(InstanceOptions options) const {
  SandboxInstance instance(std::make_unique<SandboxInstance::State>(state_, options));
  absl::Status status = instance.state_->Grant();
  if (status.ok()) status = instance.state_->Prepare();
  for (const FunctionId constructor : state_->program.constructors) {
    if (status.ok()) status = CheckCallable(*state_, IndexOf(constructor));
    const uint64_t zeros[kMaxCrossingArguments] = {};
    uint64_t ignored = 0;
    if (status.ok()) status = instance.state_->Call(constructor, zeros, ignored);
  }
  if (!status.ok()) return status;
  return instance;
}

absl::StatusOr<GuestAddress> SandboxModule::Lookup(std::string_view name) const {
  return LookUp(*state_, name);
}

absl::StatusOr<GuestSignature> SandboxModule::SignatureOf(GuestAddress function) const {
  if (absl::Status status = CheckCallable(*state_, function); !status.ok()) return status;
  return SignatureFrom(TypesOf(*state_, static_cast<FunctionId>(function)));
}

std::vector<GuestCode> SandboxModule::Code() const {
  std::vector<GuestCode> functions;
  for (const FunctionId id : state_->code.ids()) {
    if (state_->code[id].empty()) continue;
    functions.push_back({state_->program.functions[id].name, state_->code[id]});
  }
  return functions;
}

std::span<const uint8_t> SandboxModule::Constants() const { return state_->constants; }

// ----- Instances -----

SandboxInstance::SandboxInstance(std::unique_ptr<State> state) : state_(std::move(state)) {
  if (state_ != nullptr) state_->owner = this;
}

SandboxInstance::SandboxInstance(SandboxInstance&& other) noexcept
    : SandboxInstance(std::move(other.state_)) {}

SandboxInstance& SandboxInstance::operator=(SandboxInstance&& other) noexcept {
  state_ = std::move(other.state_);
  if (state_ != nullptr) state_->owner = this;
  return *this;
}

SandboxInstance::~SandboxInstance() = default;

absl::StatusOr<GuestValue> SandboxInstance::Call(std::string_view name,
                                                 std::initializer_list<GuestValue> args) {
  const absl::StatusOr<GuestAddress> function = LookUp(state_->image(), name);
  if (!function.ok()) return function.status();
  if (state_->image().program.exports.Find(name)->function == FunctionId::kNull) {
    return absl::InvalidArgumentError(Concat(Quoted(name), " is not a function"));
  }
  return Call(*function, {args.begin(), args.size()});
}

absl::StatusOr<GuestValue> SandboxInstance::Call(GuestAddress function,
                                                 std::span<const GuestValue> args) {
  const Image& image = state_->image();
  if (absl::Status status = CheckCallable(image, function); !status.ok()) return status;
  const auto id = static_cast<FunctionId>(function);
  const std::span<const Type> types = TypesOf(image, id);
  if (!std::ranges::equal(args, types.subspan(1), {}, &GuestValue::type, GuestTypeOf)) {
    return Misuse(image, id, " takes other arguments than it is given");
  }
  uint64_t bits[kMaxCrossingArguments];
  std::ranges::transform(args, bits, &GuestValue::bits);
  GuestValue result = {GuestTypeOf(types[0])};
  if (absl::Status status = state_->Call(id, bits, result.bits); !status.ok()) return status;
  return result;
}

absl::StatusOr<std::span<uint8_t>> SandboxInstance::View(GuestAddress address, size_t size) const {
  if (const auto bytes = state_->memory().View(address, size)) return *bytes;
  return state_->OutOfBounds();
}

absl::StatusOr<std::string_view> SandboxInstance::ViewString(GuestAddress address) const {
  if (const auto text = state_->memory().Text(address)) return *text;
  return state_->OutOfBounds();
}

absl::StatusOr<GuestAddress> SandboxInstance::CopyIn(std::string_view bytes) {
  const absl::StatusOr<GuestValue> block = Call("malloc", {GuestValue::Pointer(bytes.size() + 1)});
  if (!block.ok()) return block.status();
  if (block->pointer() == 0) return absl::ResourceExhaustedError("the guest is out of memory");
  const absl::StatusOr<std::span<uint8_t>> view = View(block->pointer(), bytes.size() + 1);
  if (!view.ok()) return view.status();
  *std::ranges::copy(bytes, view->begin()).out = 0;
  return block->pointer();
}

void SandboxInstance::Interrupt() { state_->Interrupt(); }

}  // namespace floe
