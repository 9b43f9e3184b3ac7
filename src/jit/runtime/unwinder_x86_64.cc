#ifdef __x86_64__

#include <unwind.h>

#include <algorithm>
#include <optional>

#include "src/jit/link/host_symbols.h"
#include "src/jit/runtime/page_map.h"
#include "src/jit/runtime/unwinder.h"
#include "src/support/id.h"
#include "src/support/process/process_lock.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): libgcc's names.
extern "C" {
// Unlike __register_frame, this has no allocation to fail.
void __register_frame_info(const void* eh_frame, void* record);
void* __deregister_frame_info(const void* eh_frame);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace floe {
namespace {

// How an entry of .eh_frame opens, as EhFrame writes it.
struct FrameEntry {
  uintptr_t start() const { return AddressOf(&to_code) + to_code; }
  const FrameEntry* next() const { return PointerTo<FrameEntry>(AddressOf(&to_common) + length); }

  uint32_t length;     // Zero after the last.
  uint32_t to_common;  // Zero in a common entry (a CIE). The rest is a function's (an FDE).
  int32_t to_code;
  uint32_t code_size;
};

// libgcc's dwarf_eh_bases.
struct Bases {
  uintptr_t text;
  uintptr_t data;
  uintptr_t function;
};

// One copy of libgcc has been handed an .eh_frame for as long as this lasts.
class Registration {
 public:
  using Add = decltype(__register_frame_info);
  using Remove = decltype(__deregister_frame_info);

  Registration(const void* eh_frame, Add* add, Remove* remove)
      : eh_frame_(eh_frame), remove_(remove) {
    const ProcessLock lock;
    add(eh_frame, static_cast<void*>(record_));
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() {
    const ProcessLock lock;
    remove_(eh_frame_);
  }

 private:
  const void* eh_frame_;
  Remove* remove_;
  void* record_[8] = {};  // Room for libgcc's `struct object`.
};

}  // namespace

struct UnwinderEntry::Tables {
  std::span<const uint8_t> code;
  Vector<const FrameEntry*> functions = {};  // By address.

  // A host that links libgcc statically may have the shared one too, which libstdc++ then uses.
  std::optional<Registration> with_linked = {};
  std::optional<Registration> with_shared = {};
};

namespace {

constinit PageMap<UnwinderEntry::Tables> tables_by_page;
constinit NextDefinition<const FrameEntry*(uintptr_t, Bases*)> next("_Unwind_Find_FDE");

enum class Answer : uint8_t { kUnknown, kYes, kNo };
constinit std::atomic<Answer> unwinder_asks_floe = Answer::kUnknown;

// In a static program there is none, and the host should find no error of Floe's.
[[gnu::constructor]] void FindNext() {
  if (next.Get() == nullptr) dlerror();
}

// It doesn't if the host links libgcc statically, or had loaded it before it opened Floe.
bool UnwinderAsksFloe() {
  if (unwinder_asks_floe == Answer::kUnknown) {
    _Unwind_FindEnclosingFunction(__builtin_return_address(0));
    Answer unknown = Answer::kUnknown;
    unwinder_asks_floe.compare_exchange_strong(unknown, Answer::kNo);
  }
  return unwinder_asks_floe == Answer::kYes;
}

}  // namespace

// Registering is the last resort. From then on, libgcc 12 takes one lock and walks one list of all
// that was registered, for each frame of every throw in the process.
UnwinderEntry::UnwinderEntry(const CodeBlock& block) : tables_(new Tables{block.code()}) {
  const auto* first = reinterpret_cast<const FrameEntry*>(block.unwind_index().data());
  const bool is_asked = UnwinderAsksFloe();
  tables_->functions.reserve(block.functions().size());
  for (const FrameEntry* entry = first; entry->length != 0; entry = entry->next()) {
    if (entry->to_common != 0) tables_->functions.push_back(entry);
  }
  tables_by_page.Set(tables_->code, *tables_);
  if (is_asked) return;
  tables_->with_linked.emplace(first, __register_frame_info, __deregister_frame_info);
  auto* add = reinterpret_cast<Registration::Add*>(FindInOpenLibraries("__register_frame_info"));
  if (add == nullptr || add == __register_frame_info) return;
  tables_->with_shared.emplace(
      first, add,
      reinterpret_cast<Registration::Remove*>(FindInOpenLibraries("__deregister_frame_info")));
}

UnwinderEntry::~UnwinderEntry() { tables_by_page.Clear(tables_->code); }

// It is weak, so that a static libgcc's takes its place.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] const void* _Unwind_Find_FDE(void* address,
                                                                                  void* bases) {
  if (unwinder_asks_floe == Answer::kUnknown) unwinder_asks_floe = Answer::kYes;
  const uintptr_t pc = AddressOf(address);
  const UnwinderEntry::Tables* tables = tables_by_page.Find(pc);
  if (tables == nullptr) return next.Get()(pc, static_cast<Bases*>(bases));

  const auto* after = std::ranges::upper_bound(tables->functions, pc, {}, &FrameEntry::start);
  if (after == tables->functions.begin()) return nullptr;
  const FrameEntry* entry = after[-1];
  if (pc - entry->start() >= entry->code_size) return nullptr;
  *static_cast<Bases*>(bases) = {.text = 0, .data = 0, .function = entry->start()};
  return entry;
}

}  // namespace floe

#endif  // __x86_64__
