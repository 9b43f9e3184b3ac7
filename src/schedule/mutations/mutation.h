// A mutation changes a DAG after it is built and before the strategy starts. It may only constrain
// the order further, through the Dag's Try functions, which refuse what would make a cycle.

#ifndef FLOE_SRC_SCHEDULE_MUTATIONS_MUTATION_H_
#define FLOE_SRC_SCHEDULE_MUTATIONS_MUTATION_H_

#include "src/schedule/dag.h"

namespace floe {

using Mutation = void (*)(Dag& dag);

#define FLOE_MUTATION(phase, function) void function(Dag& dag);
#include "src/schedule/mutations/mutations.def"
#undef FLOE_MUTATION

}  // namespace floe

#endif  // FLOE_SRC_SCHEDULE_MUTATIONS_MUTATION_H_
