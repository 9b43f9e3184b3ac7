#include "src/link/dwarf/entry_tree.h"
#include <algorithm>
#include <cassert>
#include <cstring>
#include <utility>

namespace floe::dwarf {
namespace {

// The trie starts with this many roots, among which the tags are spread.
constexpr uint32_t kNumRoots = 64;

}  // namespace

EntryTree::EntryTree(Context& context) : context_(context) {
  shapes_.Resize(kNumRoots);
  strings_.Resize(context.debug.ids().size());
}

void EntryTree::Reserve() {
  constexpr size_t kBytesForEach = 8;
  const uint32_t count = context_.debug.ids().size();
  entries_.Reserve(count);
  runs_.reserve(count);
  references_.reserve(count);
  values_.bytes.reserve(kBytesForEach * count);
}

UnitId EntryTree::AddUnit() {
  return roots_.Add(entries_.Add({.unit = UnitId{roots_.size()}, .parent = kNo<EntryId>}));
}

EntryId EntryTree::NewChild(EntryId parent) {
  context_.Spend();
  return entries_.Add({.unit = unit(parent), .parent = parent});
}

void EntryTree::Place(EntryId id) {
  if (id == kNo<EntryId>) return;
  Entry& entry = entries_[id];
  if (entry.next != kNo<EntryId> || entry.parent == kNo<EntryId>) return;
  const EntryId last = std::exchange(entries_[entry.parent].last_child, id);
  entry.next = last != kNo<EntryId> ? std::exchange(entries_[last].next, id) : id;
}

void EntryTree::Start(EntryId id, uint16_t tag) {
  Place(id);
  current_ = id;
  entries_[id].shape = Extend(ShapeId{tag % kNumRoots}, tag);
  entries_[id].run = runs_.size();
  StartRun();
}

void EntryTree::StartRun() {
  runs_.push_back({values_.size(), static_cast<uint32_t>(values_.fields.size()),
                   static_cast<uint32_t>(references_.size())});
}

EntryTree::ShapeId EntryTree::AddShape(ShapeId prefix, uint32_t key) {
  const ShapeId shape = shapes_.Add({.key = key, .prefix = prefix});
  // The earliest shapes tend to be the commonest, so they stay in front.
  ShapeId* link = &shapes_[prefix].first_extension;
  while (*link != kNo<ShapeId>) link = &shapes_[*link].next_extension;
  return *link = shape;
}

// Metadata holds each string once, so equal ids are all the sharing that there is to find.
void EntryTree::AddString(DwarfAttribute attribute, MetadataId string) {
  const std::string_view text = context_.debug.Text(string);
  if (text.empty()) return;
  const bool is_indexed = context_.version >= 5;
  uint32_t& number = strings_[string];
  if (number == 0) {
    Bytes& strings = context_.sections[Section::kStrings];
    number = is_indexed ? ++num_strings_ : strings.size() + 1;
    if (is_indexed)
      context_.sections[Section::kStringOffsets].AddOffset(Section::kStrings, strings.size());
    strings.AddString(text);
  }
  if (is_indexed) return Add(attribute, DW_FORM_strx).AddUleb(number - 1);
  Add(attribute, DW_FORM_strp).AddOffset(Section::kStrings, number - 1);
}

void EntryTree::AddReference(DwarfAttribute attribute, EntryId target) {
  if (target == kNo<EntryId>) return;
  if (unit(target) == unit(current_)) {
    references_.push_back(values_.size());
    return Add(attribute, DW_FORM_ref4).AddNumber(IndexOf(target), 4);
  }
  Add(attribute, DW_FORM_ref_addr)
      .AddField({.kind = Field::Kind::kEntry, .size = 4, .to = IndexOf(target)});
}

void EntryTree::AddExpression(DwarfAttribute attribute, const Bytes& expression) {
  if (expression.size() == 0) return;
  Add(attribute, DW_FORM_exprloc).AddUleb(expression.size());
  values_.Add(expression);
}

void EntryTree::Write() {
  StartRun();
  Bytes& info = context_.sections[Section::kInfo];
  info.bytes.reserve(values_.size() + 3 * size_t{entries_.size()});
  info.fields.reserve(values_.fields.size() + 2 * size_t{roots_.size()});
  unfilled_.reserve(references_.size());
  for (const UnitId unit : roots_.ids()) WriteUnit(unit);
  context_.sections[Section::kAbbreviations].AddByte(0);
  for (Field& field : info.fields) {
    if (field.kind != Field::Kind::kEntry) continue;
    field.kind = Field::Kind::kOffset;
    field.section = Section::kInfo;
    field.to = entries_[EntryId{field.to}].run;
  }
}

void EntryTree::WriteUnit(UnitId unit) {
  Bytes& info = context_.sections[Section::kInfo];
  const uint32_t start = info.size();
  const uint32_t length = info.StartLength();
  info.AddNumber(context_.version, 2);
  if (context_.version >= 5) info.bytes.append({DW_UT_compile, context_.address_bytes});
  info.AddOffset(Section::kAbbreviations, 0);
  if (context_.version < 5) info.AddByte(context_.address_bytes);

  unfilled_.clear();
  EntryId id = root(unit);
  do {
    WriteEntry(entries_[id]);
    EntryId before = entries_[id].last_child;
    if (before == kNo<EntryId>) {
      for (; id != root(unit) && entries_[entries_[id].parent].last_child == id; info.AddByte(0))
        id = entries_[id].parent;
      before = id;
    }
    id = entries_[before].next;
  } while (id != kNo<EntryId>);
  info.EndLength(length);
  for (const uint32_t offset : unfilled_) {
    EntryId target;
    std::memcpy(&target, &info.bytes[offset], sizeof target);
    StoreNumber(&info.bytes[offset], entries_[target].run - start, 4);
  }
}

void EntryTree::WriteEntry(Entry& entry) {
  assert(entry.shape != kNo<ShapeId>);
  Bytes& info = context_.sections[Section::kInfo];
  const Run* run = &runs_[std::exchange(entry.run, info.size())];
  info.AddUleb(CodeOf(entry.shape, entry.last_child != kNo<EntryId>));
  const uint32_t shift = info.size() - run->first_byte;
  for (uint32_t i = run[0].first_field; i < run[1].first_field; ++i)
    info.fields.emplace_back(values_.fields[i]).offset += shift;
  for (uint32_t i = run[0].first_reference; i < run[1].first_reference; ++i)
    unfilled_.push_back(references_[i] + shift);
  info.bytes.append(values_.bytes.data() + run[0].first_byte,
                    values_.bytes.data() + run[1].first_byte);
}

uint32_t EntryTree::CodeOf(ShapeId shape, bool has_children) {
  uint32_t& code = shapes_[shape].codes[has_children ? 1 : 0];
  if (code != 0) return code;
  code = ++num_codes_;
  llvm::SmallVector<uint32_t, 32> keys;
  for (; IndexOf(shape) >= kNumRoots; shape = shapes_[shape].prefix)
    keys.push_back(shapes_[shape].key);
  Bytes& out = context_.sections[Section::kAbbreviations];
  out.AddUleb(code);
  out.AddUleb(keys.pop_back_val());
  out.AddByte(has_children ? 1 : 0);
  for (; !keys.empty(); keys.pop_back()) {
    out.AddUleb(keys.back() >> 8);
    out.AddByte(keys.back());
  }
  out.AddNumber(0, 2);
  return code;
}

}  // namespace floe::dwarf
