#ifdef __arm__

#include "src/jit/page_map.h"
#include "src/jit/unwinder.h"

namespace floe {

struct UnwinderEntry::Tables {
  std::span<const uint8_t> code;
  std::span<const uint8_t> index;
};

namespace {

constexpr size_t kIndexEntryBytes = 8;

constinit PageMap<UnwinderEntry::Tables> tables_by_page;
constinit NextDefinition<const void*(uintptr_t, int*)> next("__gnu_Unwind_Find_exidx");

[[gnu::constructor]] void FindNext() { next.Get(); }

}  // namespace

UnwinderEntry::UnwinderEntry(const CodeBlock& block)
    : tables_(new Tables{block.code(), block.unwind_index()}) {
  tables_by_page.Set(tables_->code, tables_.get());
}

UnwinderEntry::~UnwinderEntry() { tables_by_page.Set(tables_->code, nullptr); }

// ARM's libgcc has no other way to learn of code. This stands before the C library's.
extern "C" [[gnu::visibility("default")]] const void* __gnu_Unwind_Find_exidx(uintptr_t pc,
                                                                              int* count) {
  const UnwinderEntry::Tables* tables = tables_by_page.Find(pc);
  if (tables == nullptr || pc - AddressOf(tables->code.data()) >= tables->code.size()) {
    return next.Get()(pc, count);
  }
  *count = tables->index.size() / kIndexEntryBytes;
  return tables->index.data();
}

}  // namespace floe

#endif  // __arm__
