// Proves that each reader of the flags still finds those that it was selected with.
//
// The code doesn't name the flags, so the checker notes which instruction each reader gets them
// from, and after every pass compares that with what it noted last. The writer must be the same
// instruction or a copy of it, and do the same operation. While a VReg still has one definition,
// another writer may take its place if that gives the reader the same answer.
//
// Flags cross an edge only from a jump or a branch, into a node that has no other way in.

#ifndef FLOE_SRC_REGALLOC_FLAGS_CHECKER_H_
#define FLOE_SRC_REGALLOC_FLAGS_CHECKER_H_

#include "absl/status/status.h"
#include "src/machine/ir/machine_cfg.h"
#include "src/machine/subtarget.h"
#include "src/support/hash_map.h"

namespace floe {

class FlagsChecker {
 public:
  // Once edges bypass phis or blocks are copied, one VReg may name two values.
  enum class Form : uint8_t { kSsa, kAfterSsa };

  // For freshly selected code. Fails only if a reader has no writer.
  absl::Status Start(const MachineCfg& code, const InstRules& rules) {
    reads_.clear();
    return Check(code, rules, Form::kSsa);
  }
  absl::Status Check(const MachineCfg& code, const InstRules& rules, Form form);

 private:
  // The instructions are copies, as a pass may change or delete the originals.
  struct Read {
    MachineInst reader;
    MachineInst writer;
    MachineInstId writer_origin;
  };

  absl::Status CheckRead(NodeId node, MachineInstId reader, MachineInstId writer, Form form);
  bool IsSameOperation(const MachineInst& before, const MachineInst& after) const;
  bool GivesSameAnswer(const Read& before, const Read& after) const;

  const MachineCfg* code_ = nullptr;
  const InstRules* rules_ = nullptr;
  // By the reader's origin: as of the last check, and as this one finds them.
  HashMap<MachineInstId, Read> reads_;
  HashMap<MachineInstId, Read> found_;
};

}  // namespace floe

#endif  // FLOE_SRC_REGALLOC_FLAGS_CHECKER_H_
