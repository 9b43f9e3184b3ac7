// Tells GDB of code through its JIT interface: a list of ELF files in memory, which it reads
// whenever the process calls a function that it watches. GDB's manual describes it.

#ifndef FLOE_SRC_JIT_RUNTIME_DEBUGGER_H_
#define FLOE_SRC_JIT_RUNTIME_DEBUGGER_H_

#include <cstdint>
#include <string>

namespace floe {

// GDB knows what the file describes for as long as this lasts.
class DebuggerEntry {
 public:
  // GDB's struct jit_code_entry.
  struct Link {
    Link* next;
    Link* previous;
    const char* file;
    uint64_t file_size;
  };

  explicit DebuggerEntry(std::string symbol_file);
  DebuggerEntry(const DebuggerEntry&) = delete;
  DebuggerEntry& operator=(const DebuggerEntry&) = delete;
  ~DebuggerEntry();

 private:
  std::string file_;
  Link link_;
};

}  // namespace floe

#endif  // FLOE_SRC_JIT_RUNTIME_DEBUGGER_H_
