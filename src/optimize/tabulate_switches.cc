#include "src/optimize/tabulate_switches.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <span>

#include "src/ir/editor.h"

namespace floe {
namespace {

using enum Op;

constexpr size_t kMinCases = 3;
constexpr uint64_t kMaxRows = 64;
constexpr size_t kMaxColumns = 3;

// How one phi of the join gets its value from the row's number.
struct Column {
  enum class Kind : uint8_t { kSame, kLinear, kPacked };

  Kind kind;
  Value first;    // The first row's.
  uint64_t bits;  // The step, or the table.
  uint32_t width = 0;
};

// Each row has the arguments with which one key reaches the join.
struct Table {
  NodeId join;
  int64_t least_key;
  llvm::SmallVector<ValueList, kMaxRows> rows = {};
};

// Past a node that only jumps.
Edge ArrivalOf(const Cfg& cfg, EdgeId id) {
  const Edge edge = cfg.edge(id);
  const bool passes = cfg.OnlyJumps(edge.to) && cfg.IsUnconditional(edge.to);
  return passes ? cfg.edge(cfg.edges(edge.to)[0]) : edge;
}

std::optional<Table> TableOf(const Cfg& cfg, NodeId node) {
  const Inst choice = cfg[cfg.terminator(node)];
  const std::span<const Value> cases = cfg.list(choice.list());
  const uint32_t bits = cfg.type(choice.a()).bits();
  if (cases.size() < kMinCases || bits < 8 || bits > 64) return std::nullopt;
  const auto key_of = [&](Value value) { return cfg[value].signed_value(); };
  const auto [least, most] = std::ranges::minmax(cases, {}, key_of);
  const uint64_t last = static_cast<uint64_t>(key_of(most)) - key_of(least);
  if (last >= kMaxRows) return std::nullopt;

  Table table = {ArrivalOf(cfg, cfg.edges(node)[1]).to, key_of(least)};
  const Edge otherwise = ArrivalOf(cfg, cfg.edges(node)[0]);
  if (cfg.phis(table.join).size() > kMaxColumns ||
      (last + 1 != cases.size() && otherwise.to != table.join))
    return std::nullopt;
  table.rows.assign(last + 1, otherwise.args);
  for (uint32_t i = 0; i < cases.size(); ++i) {
    const Edge arrival = ArrivalOf(cfg, cfg.edges(node)[i + 1]);
    if (arrival.to != table.join) return std::nullopt;
    table.rows[key_of(cases[i]) - table.least_key] = arrival.args;
  }
  return table;
}

std::optional<Column> ColumnOf(const Cfg& cfg, const Table& table, uint32_t index) {
  Values cells;
  for (const ValueList row : table.rows) cells.push_back(cfg.list(row)[index]);
  const Value first = cfg.list(table.rows[0])[index];
  if (std::ranges::all_of(cells, [&](Value cell) { return cfg.AreSame(cell, first); }))
    return Column{Column::Kind::kSame, first, 0};
  if (!cfg.type(first).is_int() ||
      !std::ranges::all_of(cells, [&](Value cell) { return cfg[cell].op() == kConst; }))
    return std::nullopt;

  const auto at = [&](size_t row) { return cfg[cells[row]].unsigned_value(); };
  const uint64_t step = at(1) - at(0);
  bool is_linear = cfg.type(first) != kI1;
  uint32_t width = 0;
  for (size_t row = 0; row < cells.size(); ++row) {
    is_linear &= at(row) == ((at(0) + row * step) & LowMask(cfg.type(first).bits()));
    width = std::max<uint32_t>(width, std::bit_width(at(row)));
  }
  if (is_linear) return Column{Column::Kind::kLinear, first, step};
  if (width * cells.size() > cfg.pointer_type().bits()) return std::nullopt;
  uint64_t packed = 0;
  for (size_t row = 0; row < cells.size(); ++row) packed |= at(row) << row * width;
  return Column{Column::Kind::kPacked, first, packed, width};
}

Value LookUp(Editor& editor, const Column& column, Value row) {
  const Type type = editor.TypeOf(column.first);
  if (column.kind == Column::Kind::kSame) return column.first;
  if (column.kind == Column::Kind::kLinear)
    return editor.Add(editor.Mul(editor.Resize(row, type), column.bits), column.first);
  const Type word = editor.cfg().pointer_type();
  const Value shift = editor.Mul(editor.Resize(row, word), column.width);
  const Value rest = editor.LShr(editor.cfg().Const(word, column.bits), shift);
  return editor.Resize(editor.And(rest, LowMask(column.width)), type);
}

bool Tabulate(Cfg& cfg, NodeId node) {
  const std::optional<Table> table = TableOf(cfg, node);
  if (!table) return false;
  llvm::SmallVector<Column, kMaxColumns> columns;
  for (uint32_t i = 0; i < cfg.phis(table->join).size(); ++i) {
    const std::optional<Column> column = ColumnOf(cfg, *table, i);
    if (!column) return false;
    columns.push_back(*column);
  }
  const Edge otherwise = cfg.edge(cfg.edges(node)[0]);
  const NodeId inside = cfg.AddNode();
  Editor editor(cfg);
  const bool is_total = cfg[cfg.body(otherwise.to)[0]].op() == kUnreachable;
  const Value choice = editor.Reopen(node);
  editor.StampLike(choice);
  const Value row = editor.Sub(cfg[choice].a(), table->least_key);
  if (is_total) {
    editor.Jump({inside});
  } else {
    editor.Branch(editor.Compare(IntPredicate::kUlt, row, table->rows.size()), {inside},
                  {otherwise.to, otherwise.args});
  }
  editor.Start(inside);
  Values args;
  for (const Column& column : columns) args.push_back(LookUp(editor, column, row));
  editor.Jump({table->join, cfg.AddList(args)});
  return true;
}

}  // namespace

bool TabulateSwitches(Cfg& cfg, const BlockOrder& order) {
  bool has_changed = false;
  for (const NodeId node : order.nodes()) {
    if (cfg[cfg.terminator(node)].op() == kSwitch) has_changed |= Tabulate(cfg, node);
  }
  return has_changed;
}

}  // namespace floe
