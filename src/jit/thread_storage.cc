#include "src/jit/thread_storage.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <utility>
#include <vector>

#include "src/jit/pages.h"
#include "src/support/bits.h"
#include "src/support/check.h"
#include "src/support/hash_map.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the system's names.
extern "C" void* __dso_handle;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace floe {
namespace {

// No object lies this low, and no process has this many libraries.
constexpr uintptr_t kMaxLoaderNumber = 0x7fff;

}  // namespace

// All that one thread holds.
class ThreadCopies {
 public:
  static ThreadCopies* IfAny() { return current_; }
  static ThreadCopies& Get() {
    if (current_ == nullptr) [[unlikely]] {
      current_ = new ThreadCopies;
      pthread_setspecific(Key(), current_);
    }
    return *current_;
  }

  uint8_t* StartOf(const ThreadStorage& storage) {
    const auto found = copies_.find(storage.life_.get());
    return found != copies_.end() ? found->second.start : MakeCopy(storage);
  }
  void Free(const ThreadStorage& storage) { copies_.erase(storage.life_.get()); }

  void AddDestructor(void (*function)(void*), void* object, const ThreadStorage& owner) {
    if (!std::exchange(awaits_exit_, true))
      abi::__cxa_thread_atexit(AtExit, this, static_cast<void*>(&__dso_handle));
    destructors_.push_back({function, object, owner.life_});
  }

  // The newest first; one may add more. A null owner stands for all.
  void RunDestructors(const ThreadStorage* owner) {
    const auto is_due = [&](const Destructor& destructor) {
      return owner == nullptr || destructor.life.lock() == owner->life_;
    };
    while (true) {
      const auto next = std::find_if(destructors_.rbegin(), destructors_.rend(), is_due);
      if (next == destructors_.rend()) return;
      const Destructor destructor = std::move(*next);
      destructors_.erase(next.base() - 1);
      if (!destructor.life.expired()) destructor.function(destructor.object);
    }
  }

 private:
  struct Copy {
    std::weak_ptr<bool> life;
    std::unique_ptr<void, void (*)(void*)> memory;
    uint8_t* start;
  };
  struct Destructor {
    void (*function)(void*);
    void* object;
    std::weak_ptr<bool> life;
  };

  static pthread_key_t Key() {
    static const pthread_key_t kKey = [] {
      pthread_key_t key;
      Check(pthread_key_create(&key, AtEnd) == 0, "no key is left for thread-local storage");
      return key;
    }();
    return kKey;
  }

  static void AtExit(void* pointer) {
    auto* copies = static_cast<ThreadCopies*>(pointer);
    copies->RunDestructors(nullptr);
    copies->awaits_exit_ = false;
  }

  // Other keys' destructors may use the variables, so they stay for as many rounds of those as can
  // be. The last one is ThreadSanitizer's, after which a host that uses it can't free memory.
  static void AtEnd(void* pointer) {
    if (++current_->rounds_ < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
      pthread_setspecific(Key(), pointer);
    } else {
      delete std::exchange(current_, nullptr);
    }
  }

  [[gnu::noinline]] uint8_t* MakeCopy(const ThreadStorage& storage) {
    const int saved_errno = errno;
    std::erase_if(copies_, [](const auto& entry) { return entry.second.life.expired(); });
    std::erase_if(destructors_, [](const Destructor& entry) { return entry.life.expired(); });
    void* memory = std::calloc(storage.size_ + storage.alignment_, 1);
    Check(memory != nullptr, "no memory is left for thread-local variables");
    auto* start = PointerTo<uint8_t>(AlignUp(AddressOf(memory), storage.alignment_));
    for (const ThreadStorage::Piece& piece : storage.pieces_) {
      std::ranges::copy(piece.bytes, start + piece.offset);
    }
    copies_.emplace(storage.life_.get(), Copy{storage.life_, {memory, std::free}, start});
    errno = saved_errno;
    return start;
  }

  static thread_local ThreadCopies* current_;

  HashMap<const bool*, Copy> copies_;
  std::vector<Destructor> destructors_;
  bool awaits_exit_ = false;
  int rounds_ = 0;
};

thread_local ThreadCopies* ThreadCopies::current_ = nullptr;

// The loader's __tls_get_addr, which a static program lacks, so that it can't be linked to.
static std::atomic<void* (*)(const TlsIndex*)> loaders_lookup = nullptr;

static void* HostTlsAddress(TlsIndex index) {
  if (const auto lookup = loaders_lookup.load(std::memory_order_relaxed)) return lookup(&index);
  const auto add_start = [](dl_phdr_info* library, size_t /*size*/, void* result) {
    TlsIndex& sought = *static_cast<TlsIndex*>(result);
    if (library->dlpi_tls_modid != sought.module) return 0;
    sought.offset += AddressOf(library->dlpi_tls_data);
    return 1;
  };
  dl_iterate_phdr(add_start, &index);
  return PointerTo<char>(index.offset);
}

void* TlsAddress(const TlsIndex* index) {
  if (index->module <= kMaxLoaderNumber) return HostTlsAddress(*index);
  return ThreadCopies::Get().StartOf(*PointerTo<const ThreadStorage>(index->module)) +
         index->offset;
}

std::optional<TlsIndex> IndexOfHostTls(const void* copy) {
  loaders_lookup =
      reinterpret_cast<void* (*)(const TlsIndex*)>(dlsym(RTLD_DEFAULT, "__tls_get_addr"));
  TlsIndex index = {0, AddressOf(copy)};
  const auto try_library = [](dl_phdr_info* library, size_t /*size*/, void* result) {
    TlsIndex& index = *static_cast<TlsIndex*>(result);
    const uintptr_t offset = index.offset - AddressOf(library->dlpi_tls_data);
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_TLS || offset >= segment.p_memsz) continue;
      index = {library->dlpi_tls_modid, offset};
      return 1;
    }
    return 0;
  };
  if (dl_iterate_phdr(try_library, &index) == 0) return std::nullopt;
  return index;
}

ThreadStorage::~ThreadStorage() {
  if (ThreadCopies* copies = ThreadCopies::IfAny()) copies->Free(*this);
}

ThreadStorage::Variable ThreadStorage::Add(size_t size, unsigned align_log2, size_t initial_size) {
  const size_t alignment = size_t{1} << align_log2;
  const size_t offset = AlignUp(size_, alignment);
  size_ = offset + size;
  alignment_ = std::max(alignment_, alignment);
  const std::span<uint8_t> initial = arena_.NewArray<uint8_t>(initial_size);
  if (!initial.empty()) pieces_.push_back({offset, initial});
  return {{AddressOf(this), offset}, initial};
}

int ThreadStorage::AtThreadExit(void (*destructor)(void*), void* object, ThreadStorage* owner) {
  ThreadCopies::Get().AddDestructor(destructor, object, *owner);
  return 0;
}

void ThreadStorage::RunDestructors() {
  if (ThreadCopies* copies = ThreadCopies::IfAny()) copies->RunDestructors(this);
}

}  // namespace floe
