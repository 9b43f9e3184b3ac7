#include "src/jit/runtime/debugger.h"

#include <utility>

#include "src/support/process/process_lock.h"

// They are weak, so that a host with another JIT in it still links.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): GDB's names.
extern "C" {
struct JitDescriptor {
  enum Action : uint32_t { kNothing, kRegister, kUnregister };

  uint32_t version;
  Action action;
  floe::DebuggerEntry::Link* subject;
  floe::DebuggerEntry::Link* first;
};
[[gnu::weak, gnu::visibility("default")]] JitDescriptor __jit_debug_descriptor = {
    1, JitDescriptor::kNothing, nullptr, nullptr};
[[gnu::weak, gnu::noinline, gnu::visibility("default")]] void __jit_debug_register_code() {
  asm volatile("nop" ::: "memory");
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace floe {
namespace {

void Announce(JitDescriptor::Action action, DebuggerEntry::Link& link) {
  __jit_debug_descriptor.action = action;
  __jit_debug_descriptor.subject = &link;
  __jit_debug_register_code();
}

}  // namespace

DebuggerEntry::DebuggerEntry(std::string symbol_file) : file_(std::move(symbol_file)) {
  const ProcessLock lock;
  link_ = {__jit_debug_descriptor.first, nullptr, file_.data(), file_.size()};
  if (link_.next != nullptr) link_.next->previous = &link_;
  __jit_debug_descriptor.first = &link_;
  Announce(JitDescriptor::kRegister, link_);
}

DebuggerEntry::~DebuggerEntry() {
  const ProcessLock lock;
  if (link_.next != nullptr) link_.next->previous = link_.previous;
  (link_.previous != nullptr ? link_.previous->next : __jit_debug_descriptor.first) = link_.next;
  Announce(JitDescriptor::kUnregister, link_);
}

}  // namespace floe
