#ifdef __arm__

#include <link.h>

#include "src/jit/runtime/page_map.h"
#include "src/jit/runtime/unwinder.h"

namespace floe {

struct UnwinderEntry::Tables {
  std::span<const uint8_t> code;
  std::span<const uint8_t> index;
};

namespace {

constexpr size_t kIndexEntryBytes = 8;

constinit PageMap<UnwinderEntry::Tables> tables_by_page;
constinit NextDefinition<const void*(uintptr_t, int*)> next("__gnu_Unwind_Find_exidx");

// In a static program there is none, and the host should find no error of Floe's.
constinit bool is_static = false;
[[gnu::constructor]] void FindNext() {
  is_static = next.Get() == nullptr;
  if (is_static) dlerror();
}

// Does the work of the C library's function, which a static link leaves out in favour of Floe's.
const void* FindInSegments(uintptr_t pc, int* count) {
  struct Search {
    uintptr_t pc;
    std::span<const uint8_t> index = {};
  } search = {pc};
  const auto try_library = [](dl_phdr_info* library, size_t /*size*/, void* pointer) {
    Search& search = *static_cast<Search*>(pointer);
    std::span<const uint8_t> index;
    bool holds_pc = false;
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      const uintptr_t start = library->dlpi_addr + segment.p_vaddr;
      if (segment.p_type == PT_LOAD) holds_pc |= search.pc - start < segment.p_memsz;
      if (segment.p_type == PT_ARM_EXIDX) index = {PointerTo<uint8_t>(start), segment.p_memsz};
    }
    if (holds_pc) search.index = index;
    return holds_pc ? 1 : 0;
  };
  dl_iterate_phdr(try_library, &search);
  *count = search.index.size() / kIndexEntryBytes;
  return search.index.data();
}

}  // namespace

UnwinderEntry::UnwinderEntry(const CodeBlock& block)
    : tables_(new Tables{block.code(), block.unwind_index()}) {
  tables_by_page.Set(tables_->code, *tables_);
}

UnwinderEntry::~UnwinderEntry() { tables_by_page.Clear(tables_->code); }

// ARM's libgcc has no other way to learn of code. This stands before the C library's.
extern "C" [[gnu::visibility("default")]] const void* __gnu_Unwind_Find_exidx(uintptr_t pc,
                                                                              int* count) {
  const UnwinderEntry::Tables* tables = tables_by_page.Find(pc);
  if (tables == nullptr || pc - AddressOf(tables->code.data()) >= tables->code.size()) {
    return is_static || next.Get() == nullptr ? FindInSegments(pc, count) : next.Get()(pc, count);
  }
  *count = tables->index.size() / kIndexEntryBytes;
  return tables->index.data();
}

}  // namespace floe

#endif  // __arm__
