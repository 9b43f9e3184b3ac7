// The debugging information entries of .debug_info, with their abbreviations and strings.
//
// An entry has its id before it has its attributes, so others may refer to it at any time. The
// attributes are encoded at once, in whatever order entries come. Writing a unit only copies those
// bytes in the tree's order, and fills in the references.

#ifndef FLOE_SRC_LINK_DWARF_ENTRY_TREE_H_
#define FLOE_SRC_LINK_DWARF_ENTRY_TREE_H_

#include <cstdint>
#include <span>
#include "src/ir/dwarf.h"
#include "src/link/dwarf/context.h"
#include "src/support/id.h"

namespace floe::dwarf {

enum class EntryId : uint32_t {};
enum class UnitId : uint32_t {};

class EntryTree {
 public:
  explicit EntryTree(Context& context);

  // For a whole module. Growing by doubling would touch twice the memory.
  void Reserve();

  // ----- The tree -----

  UnitId AddUnit();
  EntryId root(UnitId unit) const { return roots_[unit]; }
  UnitId unit(EntryId entry) const { return entries_[entry].unit; }
  // It has no place among its parent's children yet.
  EntryId NewChild(EntryId parent);
  // Makes it the last child, unless it has its place or is none.
  void Place(EntryId entry);

  // ----- Attributes. They go to the entry that was last started. -----

  // Places it too.
  void Start(EntryId entry, uint16_t tag);
  EntryId StartChild(EntryId parent, uint16_t tag) {
    const EntryId child = NewChild(parent);
    Start(child, tag);
    return child;
  }

  // The caller adds the value to the result.
  Bytes& Add(DwarfAttribute attribute, DwarfForm form) {
    Entry& entry = entries_[current_];
    entry.shape = Extend(entry.shape, attribute << 8 | form);
    return values_;
  }
  void AddFlag(DwarfAttribute attribute, bool holds = true) {
    if (holds) Add(attribute, DW_FORM_flag_present);
  }
  void AddNumber(DwarfAttribute attribute, uint64_t value) {
    Add(attribute, DW_FORM_udata).AddUleb(value);
  }
  void AddOffset(DwarfAttribute attribute, Section section, uint32_t offset) {
    Add(attribute, DW_FORM_sec_offset).AddOffset(section, offset);
  }
  // Each of these leaves out an attribute whose value is zero, empty or none.
  void AddUnlessZero(DwarfAttribute attribute, uint64_t value) {
    if (value != 0) AddNumber(attribute, value);
  }
  void AddString(DwarfAttribute attribute, MetadataId string);
  void AddReference(DwarfAttribute attribute, EntryId target);
  void AddExpression(DwarfAttribute attribute, const Bytes& expression);

  // Every entry has been started.
  void Write();

 private:
  // A tag with some attributes and their forms: a node in the trie of all abbreviations.
  enum class ShapeId : uint32_t {};
  struct Shape {
    uint32_t key = 0;  // What it adds to its prefix.
    ShapeId prefix = kNo<ShapeId>;
    ShapeId first_extension = kNo<ShapeId>;
    ShapeId next_extension = kNo<ShapeId>;
    uint32_t codes[2] = {};  // Without children, and with them. Zero until it is used.
  };
  struct Entry {
    UnitId unit;
    EntryId parent;
    EntryId last_child = kNo<EntryId>;
    EntryId next = kNo<EntryId>;  // Children form a ring.
    ShapeId shape = kNo<ShapeId>;
    uint32_t run = 0;  // Of its values. Once it is written, its offset in the section.
  };
  // Where one entry's values start. The next run ends them.
  struct Run {
    uint32_t first_byte;
    uint32_t first_field;
    uint32_t first_reference;
  };

  ShapeId Extend(ShapeId prefix, uint32_t key) {
    ShapeId shape = shapes_[prefix].first_extension;
    while (shape != kNo<ShapeId> && shapes_[shape].key != key)
      shape = shapes_[shape].next_extension;
    return shape != kNo<ShapeId> ? shape : AddShape(prefix, key);
  }
  void StartRun();
  ShapeId AddShape(ShapeId prefix, uint32_t key);
  uint32_t CodeOf(ShapeId shape, bool has_children);
  void WriteUnit(UnitId unit);
  void WriteEntry(Entry& entry);

  Context& context_;
  IdVector<UnitId, EntryId> roots_;
  IdVector<EntryId, Entry> entries_;
  EntryId current_ = kNo<EntryId>;
  Bytes values_;
  // Where in the values an entry names another of its unit. Those bytes hold that one's id.
  Vector<uint32_t> references_;
  Vector<Run> runs_;

  IdVector<ShapeId, Shape> shapes_;
  uint32_t num_codes_ = 0;
  IdVector<MetadataId, uint32_t> strings_;  // Each one's index or offset, plus one.
  uint32_t num_strings_ = 0;

  Vector<uint32_t> unfilled_;  // Where the references are, in the unit that is being written.
};

}  // namespace floe::dwarf

#endif  // FLOE_SRC_LINK_DWARF_ENTRY_TREE_H_
