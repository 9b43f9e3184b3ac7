// Lists of features and of names, as users and modules write them.

#ifndef FLOE_SRC_MACHINE_FEATURE_LIST_H_
#define FLOE_SRC_MACHINE_FEATURE_LIST_H_

#include <algorithm>
#include <string>
#include <string_view>

namespace floe {

// Calls `visit(name, is_removed)` for each item of a list such as "+neon,-d32".
template <typename Visitor>
void ForEachFeature(std::string_view list, Visitor visit) {
  while (!list.empty()) {
    const std::string_view item = list.substr(0, list.find(','));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    const bool is_removed = item.starts_with('-');
    visit(item.substr(is_removed || item.starts_with('+') ? 1 : 0), is_removed);
  }
}

// One column of a table, with a space after each entry.
template <typename Table, typename Column>
std::string JoinNames(const Table& table, Column column) {
  std::string names;
  for (const auto& row : table) names.append(row.*column).push_back(' ');
  return names;
}

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_FEATURE_LIST_H_
