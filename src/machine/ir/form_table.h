// Splits a target's rows into tables, so that each reader has only its own facts in the cache.

#ifndef FLOE_SRC_MACHINE_IR_FORM_TABLE_H_
#define FLOE_SRC_MACHINE_IR_FORM_TABLE_H_

#include <array>
#include <cstddef>
#include <iterator>

#include "src/machine/ir/descriptor.h"

namespace floe {

// One member of every form, indexed by opcode. A Form can be made from a generic Descriptor.
template <typename T, typename Form, size_t kNumForms>
constexpr auto Column(const Form (&forms)[kNumForms], T Form::* member) {
  std::array<T, std::size(kGenericDescriptors) + kNumForms> column = {};
  size_t next = 0;
  for (const Descriptor& generic : kGenericDescriptors) column[next++] = Form(generic).*member;
  for (const Form& form : forms) column[next++] = form.*member;
  return column;
}

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_IR_FORM_TABLE_H_
