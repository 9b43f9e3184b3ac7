// A module's functions, as they go through the optimiser's first two stages.
//
// Each is read and simplified. Then, after its callees, it takes in those that are worth inlining.
// A call that closes a cycle is left as it is. Threads may read or finish different functions at
// once.

#ifndef FLOE_SRC_PIPELINE_BODY_TABLE_H_
#define FLOE_SRC_PIPELINE_BODY_TABLE_H_

#include <atomic>
#include <cstdint>
#include <span>
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "src/ir/module_source.h"
#include "src/optimize/simplify/body.h"
#include "src/pipeline/function_compiler.h"

namespace floe {

class BodyTable {
 public:
  explicit BodyTable(const ModuleSource& source);

  // Null if it has not been read, or is faulty.
  Body* body(GlobalId function) const { return bodies_[function].get(); }
  std::span<const GlobalId> references(GlobalId function) const {
    return facts_[function].references;
  }
  // Gives the function's fault, if it has one.
  absl::Status CopyTo(GlobalId function, Cfg& cfg) const;

  // The worker must have started on the source, with a reader that lasts as long as this table.
  // It does nothing the second time.
  void Read(FunctionCompiler& worker, GlobalId function);
  // Allows for what inlining may add to a function that has been read.
  void MakeRoomFor(GlobalId function);
  void Finish(FunctionCompiler& worker, GlobalId function);
  // Lets callers see it, once it is finished. No other thread may be finishing any.
  void Publish(GlobalId function) { bodies_[function]->is_finished = facts_[function].status.ok(); }
  // As if it had never been read.
  void Forget(GlobalId function);
  // Whether they have grown so much that no more should be finished.
  bool is_full() const { return size_ > max_size_ / 2; }
  // An error once they have outgrown their limit, after which nothing is read or finished.
  absl::Status CheckSize() const;

  // A depth-first search from `root`, through the functions that `enters` accepts, which must then
  // have bodies. It hands each to `leave` after its callees, unless an earlier search has.
  void Search(GlobalId root, absl::FunctionRef<bool(GlobalId)> enters,
              absl::FunctionRef<void(GlobalId)> leave);

 private:
  struct Facts {
    absl::Status status;
    Vector<GlobalId> references;
    bool is_read = false;
    bool is_left = false;
    uint8_t num_visits = 0;
  };

  struct Visit {
    GlobalId function;
    bool is_hurried;
    uint32_t next = 0;  // Among its references.
  };

  void Charge(int64_t size);

  const Module& module_;
  Bodies bodies_;
  IdVector<GlobalId, Facts> facts_;
  Vector<Visit> path_;
  int64_t max_size_;
  std::atomic<int64_t> size_ = 0;  // Of all the IR that has been added.
};

}  // namespace floe

#endif  // FLOE_SRC_PIPELINE_BODY_TABLE_H_
