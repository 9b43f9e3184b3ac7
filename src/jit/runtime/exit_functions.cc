#include "src/jit/runtime/exit_functions.h"

#include <cxxabi.h>

#include <forward_list>
#include <memory>
#include <new>
#include <utility>

#include "src/support/process/process_lock.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the C library's names.
extern "C" int __cxa_at_quick_exit(void (*function)(), void* owner);
extern "C" int __register_atfork(void (*prepare)(), void (*parent)(), void (*child)(), void* owner);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace floe {

struct ExitFunctions::Call {
  void operator()() const {
    if (function != nullptr) function(object);
  }

  Function* function = nullptr;
  void* object = nullptr;
};

struct ExitFunctions::Entry {
  // What the C library calls, at exit or as it drops the entry.
  static void RunIfDue(void* entry) {
    const Call call = [&] {
      const ProcessLock lock;
      return std::exchange(static_cast<Entry*>(entry)->call, {});
    }();
    call();
  }

  Call call;  // Empty once it has been taken to run.
  Entry* older;
  Batch* batch;
};

// Entries that share a handle, so that one search drops them all. The ProcessLock guards these, and
// so also keeps a fork from finding the C library's list locked.
class ExitFunctions::Batch {
 public:
  static Entry& Add(Call call, Entry* older) {
    std::forward_list<Entry> fresh(1);
    std::unique_ptr<Batch> first_of_batch(open_ == nullptr ? new Batch : nullptr);
    Batch& batch = open_ == nullptr ? *first_of_batch : *open_;
    Entry& entry = fresh.front() = {call, older, &batch};
    if (abi::__cxa_atexit(Entry::RunIfDue, &entry, &batch) != 0) throw std::bad_alloc();
    if (open_ == nullptr) open_ = first_of_batch.release();
    batch.entries_.splice_after(batch.entries_.before_begin(), fresh);
    ++batch.end_;
    ++batch.num_held_;
    ++total_held_;
    if (--batch.room_ == 0) open_ = nullptr;
    return entry;
  }

  // When none is held anywhere, nothing of Floe's stays with the C library.
  static void Release(const Entry& entry) {
    Batch* batch = entry.batch;
    --total_held_;
    if (--batch->num_held_ == 0 && batch != open_) delete batch;
    if (total_held_ == 0) delete std::exchange(open_, nullptr);
  }

  Batch() {
    if (older_ != nullptr) older_->newer_ = this;
    newest_ = this;
  }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() {
    abi::__cxa_finalize(this);
    if (older_ != nullptr) older_->newer_ = newer_;
    (newer_ != nullptr ? newer_->older_ : newest_) = older_;
  }

 private:
  static constinit inline Batch* open_ = nullptr;
  static constinit inline Batch* newest_ = nullptr;
  static constinit inline size_t total_held_ = 0;

  Batch* older_ = newest_;
  Batch* newer_ = nullptr;
  // Where it ends in the C library's list, which reuses only the places after the last one in use.
  size_t end_ = older_ != nullptr ? older_->end_ : 0;
  // It is in proportion to the search, which then costs each entry a constant.
  size_t room_ = 1 + end_ / 16;
  size_t num_held_ = 0;  // By some unit's list.
  std::forward_list<Entry> entries_;
};

void ExitFunctions::Forget() {
  const ProcessLock lock;
  while (size_ != 0) Pop();
  if (has_handlers_.exchange(false)) abi::__cxa_finalize(this);
}

void ExitFunctions::Add(Function* function, void* object) {
  const ProcessLock lock;
  newest_ = &Batch::Add({function, object}, newest_);
  ++size_;
}

size_t ExitFunctions::size() const {
  const ProcessLock lock;
  return size_;
}

void ExitFunctions::Run(size_t num_kept) {
  while (size() > num_kept) Pop()();
}

ExitFunctions::Call ExitFunctions::Pop() {
  const ProcessLock lock;
  Entry& entry = *std::exchange(newest_, newest_->older);
  --size_;
  const Call call = std::exchange(entry.call, {});
  Batch::Release(entry);
  return call;
}

int ExitFunctions::AtExit(Function* function, void* object, ExitFunctions* owner) {
  try {
    owner->Add(function, object);
  } catch (const std::bad_alloc&) {
    return -1;
  }
  return 0;
}

int ExitFunctions::AtExitWithoutObject(Function* function, ExitFunctions* owner) {
  return AtExit(function, nullptr, owner);
}

int ExitFunctions::AtExitOnArm(void* object, Function* function, ExitFunctions* owner) {
  return AtExit(function, object, owner);
}

int ExitFunctions::AtQuickExit(Handler* function, ExitFunctions* owner) {
  owner->has_handlers_ = true;
  return __cxa_at_quick_exit(function, owner);
}

int ExitFunctions::AtFork(Handler* prepare, Handler* parent, Handler* child, ExitFunctions* owner) {
  owner->has_handlers_ = true;
  return __register_atfork(prepare, parent, child, owner);
}

}  // namespace floe
