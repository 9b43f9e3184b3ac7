#include "src/jit/runtime/thread_storage.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "src/link/memory/pages.h"
#include "src/support/bits.h"
#include "src/support/process/fork_delay.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the system's names.
extern "C" void* __dso_handle;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace floe {
namespace {

// No object lies this low, and no process has this many libraries.
constexpr uintptr_t kMaxLoaderNumber = 0x7fff;

// Hands out the slots of the threads' tables, under the ProcessLock.
class Slots {
 public:
  size_t Take() {
    if (free_ == nullptr) free_ = new std::vector<size_t>;
    if (free_->empty()) {
      if (free_->capacity() == count_) free_->reserve(2 * count_ + 1);
      return count_++;
    }
    const size_t slot = free_->back();
    free_->pop_back();
    return slot;
  }
  // There is room for all, so this can't fail.
  void GiveBack(size_t slot) { free_->push_back(slot); }

 private:
  std::vector<size_t>* free_ = nullptr;  // Never destroyed, since threads may outlive main.
  size_t count_ = 0;
};

constinit Slots slots;
constinit std::optional<pthread_key_t> key;  // Its destructor frees a thread's copies.
constinit std::atomic<uint64_t> num_threads_ended = 0;

// The loader's __tls_get_addr. A static program lacks it, so it can't be linked to.
using TlsLookup = void*(const TlsIndex*);
constinit std::atomic<TlsLookup*> loaders_lookup = nullptr;

void* HostTlsAddress(TlsIndex index) {
  if (TlsLookup* lookup = loaders_lookup.load(std::memory_order_relaxed)) return lookup(&index);
  const auto add_start = [](dl_phdr_info* library, size_t /*size*/, void* result) {
    TlsIndex& sought = *static_cast<TlsIndex*>(result);
    if (library->dlpi_tls_modid != sought.module) return 0;
    sought.offset += AddressOf(library->dlpi_tls_data);
    return 1;
  };
  const ProcessLock lock;
  dl_iterate_phdr(add_start, &index);
  return PointerTo<char>(index.offset);
}

// The key's destructor may run at any time, so a library that holds Floe must never be unloaded.
void PinOwnLibrary() {
  static constinit std::atomic<bool> is_pinned = false;
  if (is_pinned) return;
  const ForkDelay delay;
  Dl_info info;
  link_map* library = nullptr;
  is_pinned = dladdr1(&key, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0 ||
              *library->l_name == '\0' ||
              dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) != nullptr;
}

[[noreturn]] void AbortForLackOfMemory() {
  std::fputs("floe: out of memory for thread-local variables\n", stderr);
  std::abort();
}

}  // namespace

// One thread's share of a storage. What changes in it does so under the ProcessLock.
struct ThreadStorage::Copy {
  struct Destructor {
    void (*function)(void*);
    void* object;
    uint64_t turn;  // Among all those of its thread.
  };

  // Runs the newest destructor. False if there is none.
  bool RunDestructor();
  bool IsOfAnotherThread(const ProcessLock& lock) const {
    return !mark.IsCaller(lock) && !mark.IsLost(lock);
  }
  void LeaveThread();

  ThreadStorage& storage;
  ThreadMark mark;
  std::unique_ptr<void, void (*)(void*)> memory;
  uint8_t* start;
  std::list<Copy>::iterator position = {};
  ThreadCopies* thread = nullptr;  // Null once the thread's table has lost it.
  std::vector<Destructor> destructors = {};
  uint32_t num_running = 0;
};

// All that one thread holds. Only that thread reads its table without the ProcessLock.
class ThreadCopies {
 public:
  using Copy = ThreadStorage::Copy;

  static Copy* Find(const ThreadStorage& storage) {
    const size_t slot = storage.slot_.load(std::memory_order_relaxed);
    const ThreadCopies* own = current_;
    return own != nullptr && slot < own->table_.size() ? own->table_[slot] : nullptr;
  }
  static uint8_t* StartOf(ThreadStorage& storage) { return storage.OwnCopy().start; }

  static ThreadCopies& Get() {
    if (current_ != nullptr) return *current_;
    auto fresh = std::make_unique<ThreadCopies>();
    if (pthread_setspecific(*key, fresh.get()) != 0) throw std::bad_alloc();
    return *(current_ = fresh.release());
  }

  Copy*& Slot(size_t slot) {
    if (slot >= table_.size()) table_.resize(slot + 1);
    return table_[slot];
  }

  // Gives the next turn a place among the host's destructors, which takes the loader's lock. The C
  // library frees no place before the thread ends, so once a few are spent, turns share the last.
  void AwaitExit() {
    constexpr size_t kMaxSpentPlaces = 8;
    if (const ProcessLock lock; places_.size() >= turns_.size() + kMaxSpentPlaces) return;
    places_.push_back(last_turn_ + 1);
    abi::__cxa_thread_atexit(AtExit, nullptr, static_cast<void*>(&__dso_handle));
  }
  uint64_t TakeTurn(Copy& copy) { return turns_.emplace(++last_turn_, &copy).first->first; }
  void DropTurn(uint64_t turn) { turns_.erase(turn); }

  // Other keys' destructors may use the variables, so they stay for as many rounds of those as can
  // be. The last one is ThreadSanitizer's, after which a host that uses it can't free memory.
  static void AtEnd(void* pointer) {
    current_->RunDestructorsFrom(0);
    if (++current_->rounds_ < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
      pthread_setspecific(*key, pointer);
      return;
    }
    const ProcessLock lock;
    for (const Copy* copy : current_->table_) {
      if (copy != nullptr) copy->storage.copies_.erase(copy->position);
    }
    delete std::exchange(current_, nullptr);
  }

 private:
  // If the main thread calls pthread_exit, this comes after AtEnd.
  static void AtExit(void* /*unused*/) {
    if (current_ == nullptr || current_->places_.empty()) return;
    const uint64_t first_turn = current_->places_.back();
    current_->places_.pop_back();
    current_->RunDestructorsFrom(first_turn);
  }

  // The newest first. A copy counts as running from when it is chosen, so its storage waits for it.
  void RunDestructorsFrom(uint64_t first_turn) {
    while (true) {
      Copy* copy = nullptr;
      if (const ProcessLock lock; !turns_.empty() && turns_.rbegin()->first >= first_turn) {
        copy = turns_.rbegin()->second;
        ++copy->num_running;
      }
      if (copy == nullptr) return;
      copy->RunDestructor();
      const ProcessLock lock;
      --copy->num_running;
      ++num_threads_ended;
      lock.WakeAll();
    }
  }

  static thread_local constinit ThreadCopies* current_;

  std::vector<Copy*> table_;
  std::map<uint64_t, Copy*> turns_;  // One for each destructor.
  uint64_t last_turn_ = 0;
  std::vector<uint64_t> places_;  // The first turn of each call of AtExit that is to come.
  int rounds_ = 0;
};

thread_local constinit ThreadCopies* ThreadCopies::current_ = nullptr;

bool ThreadStorage::Copy::RunDestructor() {
  Destructor newest = {};
  {
    const ProcessLock lock;
    if (destructors.empty()) return false;
    newest = destructors.back();
    destructors.pop_back();
    if (thread != nullptr) thread->DropTurn(newest.turn);
  }
  newest.function(newest.object);
  return true;
}

void ThreadStorage::Copy::LeaveThread() {
  if (thread == nullptr) return;
  for (const Destructor& destructor : destructors) thread->DropTurn(destructor.turn);
  std::exchange(thread, nullptr)->Slot(storage.slot_) = nullptr;
}

// ----- Variables -----

void* TlsAddress(const TlsIndex* index) {
  if (index->module <= kMaxLoaderNumber) return HostTlsAddress(*index);
  return ThreadCopies::StartOf(*PointerTo<ThreadStorage>(index->module)) + index->offset;
}

void* TlsAddressForCode(const TlsIndex* index) {
  try {
    return TlsAddress(index);
  } catch (const std::bad_alloc&) {
    AbortForLackOfMemory();
  }
}

std::optional<TlsIndex> IndexOfHostTls(const void* copy) {
  loaders_lookup = reinterpret_cast<TlsLookup*>(dlsym(RTLD_DEFAULT, "__tls_get_addr"));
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
  const ProcessLock lock;  // A child would inherit the lock that this takes.
  if (dl_iterate_phdr(try_library, &index) == 0) return std::nullopt;
  return index;
}

absl::Status ThreadStorage::Prepare() {
  PinOwnLibrary();
  const ProcessLock lock;
  if (key) return absl::OkStatus();
  pthread_key_t fresh;
  if (pthread_key_create(&fresh, ThreadCopies::AtEnd) != 0) {
    return absl::ResourceExhaustedError("out of pthread keys, and thread-local storage needs one");
  }
  key = fresh;
  return absl::OkStatus();
}

ThreadStorage::ThreadStorage() = default;

ThreadStorage::~ThreadStorage() {
  if (slot_ == kNoSlot) return;
  const ProcessLock lock;
  for (Copy& copy : copies_) copy.LeaveThread();
  copies_.clear();
  slots.GiveBack(slot_);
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

ThreadStorage::Copy& ThreadStorage::OwnCopy() {
  Copy* copy = ThreadCopies::Find(*this);
  return copy != nullptr ? *copy : MakeCopy();
}

ThreadStorage::Copy* ThreadStorage::BorrowedCopy() const {
  const ProcessLock lock;
  return borrower_ && borrower_->IsCaller(lock) ? borrowed_ : nullptr;
}

[[gnu::noinline]] ThreadStorage::Copy& ThreadStorage::MakeCopy() {
  if (Copy* borrowed = BorrowedCopy()) return *borrowed;
  const int saved_errno = errno;
  std::unique_ptr<void, void (*)(void*)> memory(std::calloc(size_ + alignment_, 1), std::free);
  if (memory == nullptr) throw std::bad_alloc();
  auto* start = PointerTo<uint8_t>(AlignUp(AddressOf(memory.get()), alignment_));
  for (const Piece& piece : pieces_) std::ranges::copy(piece.bytes, start + piece.offset);
  ThreadCopies& thread = ThreadCopies::Get();

  const ProcessLock lock;
  if (slot_ == kNoSlot) slot_ = slots.Take();
  Copy*& slot = thread.Slot(slot_);
  copies_.push_front({*this, ThreadMark(lock), std::move(memory), start});
  slot = &copies_.front();
  slot->position = copies_.begin();
  slot->thread = &thread;
  errno = saved_errno;
  return *slot;
}

// ----- Destructors -----

// Compiled code ignores the result, so a failure would lose the destructor without a word.
int ThreadStorage::AtThreadExit(void (*destructor)(void*), void* object, ThreadStorage* owner) {
  try {
    Copy& copy = owner->OwnCopy();
    if (copy.thread != nullptr) copy.thread->AwaitExit();
    const ProcessLock lock;
    const uint64_t turn = copy.thread != nullptr ? copy.thread->TakeTurn(copy) : 0;
    copy.destructors.push_back({destructor, object, turn});
  } catch (const std::bad_alloc&) {
    AbortForLackOfMemory();
  }
  return 0;
}

bool ThreadStorage::RunOwnDestructors() {
  Copy* copy = ThreadCopies::Find(*this);
  if (copy == nullptr) copy = BorrowedCopy();
  bool has_run = false;
  while (copy != nullptr && copy->RunDestructor()) has_run = true;
  return has_run;
}

bool ThreadStorage::AwaitsThreads() const {
  const ProcessLock lock;
  return std::ranges::any_of(copies_, [&](const Copy& copy) {
    return copy.IsOfAnotherThread(lock) && (!copy.destructors.empty() || copy.num_running != 0);
  });
}

uint64_t ThreadStorage::NumThreadsEnded() { return num_threads_ended; }

// Once the copies have left their threads, none of those will start a destructor or free a copy.
void ThreadStorage::RunOthersDestructors() {
  Copy* own = nullptr;
  std::list<Copy>::iterator next;
  {
    const ProcessLock lock;
    lock.WaitUntil([&] {
      return std::ranges::none_of(copies_, [&](const Copy& copy) {
        return copy.IsOfAnotherThread(lock) && copy.num_running != 0;
      });
    });
    for (Copy& copy : copies_) {
      if (copy.mark.IsCaller(lock)) own = &copy;
      copy.LeaveThread();
      if (copy.mark.IsLost(lock)) copy.destructors.clear();
    }
    borrower_.emplace(lock);
    next = copies_.begin();
  }
  for (; next != copies_.end(); ++next) {
    borrowed_ = &*next;
    while (next->RunDestructor()) {
    }
  }
  borrowed_ = own;
}

}  // namespace floe
