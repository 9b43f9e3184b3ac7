// Finished DWARF: each section's bytes, and the fields in them that depend on where things lie.

#ifndef FLOE_SRC_LINK_DWARF_SECTIONS_H_
#define FLOE_SRC_LINK_DWARF_SECTIONS_H_

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include "src/code/bytes.h"
#include "src/ir/module.h"
#include "src/support/id.h"

namespace floe::dwarf {

enum class Section : uint8_t {
  // clang-format off
  kInfo, kAbbreviations, kStrings, kStringOffsets, kAddresses, kLines, kRanges, kLocations, kFrames,
  // clang-format on
};
inline constexpr Section kSections[] = {
    Section::kInfo,          Section::kAbbreviations, Section::kStrings,
    Section::kStringOffsets, Section::kAddresses,     Section::kLines,
    Section::kRanges,        Section::kLocations,     Section::kFrames};

struct Field {
  enum class Kind : uint8_t {
    kOffset,       // `to`, in `section`.
    kCodeAddress,  // Of position `to` in this copy of the function, whichever the linker prefers.
    kAddress,      // Of the global.
    kTlsOffset,    // Of the global, in its module's block of thread-local storage.
    // Assembly text has these too, since its positions are labels.
    kDistance,     // From one position to another.
    kLebDistance,  // The same as a ULEB128 number, for which one byte stands.
    kLength,       // From the field's end to `to`, in its own section.
    kEntry,        // Only while .debug_info is being made.
  };

  Kind kind;
  uint8_t size;
  Section section = {};
  uint32_t offset = 0;
  GlobalId global = kNo<GlobalId>;
  uint32_t from = 0;
  uint32_t to = 0;
};

// A section, or a part of one.
struct Bytes {
  uint32_t size() const { return bytes.size(); }
  void Clear() {
    bytes.clear();
    fields.clear();
  }

  void AddByte(uint8_t byte) { bytes.push_back(byte); }
  void AddNumber(uint64_t value, size_t width) { AppendNumber(value, width, bytes); }
  void AddUleb(uint64_t value) { AppendUleb128(value, bytes); }
  void AddSleb(int64_t value) { AppendSleb128(value, bytes); }
  void AddString(std::string_view text) {
    const std::span<const uint8_t> characters = AsBytes(text);
    bytes.append(characters.data(), characters.data() + characters.size());
    bytes.push_back(0);
  }
  void AddField(Field field) {
    field.offset = size();
    fields.push_back(field);
    AddNumber(0, field.size);
  }
  void AddOffset(Section section, uint32_t to) {
    AddField({.kind = Field::Kind::kOffset, .size = 4, .section = section, .to = to});
  }
  void Add(const Bytes& part) {
    for (Field field : part.fields) {
      field.offset += size();
      fields.push_back(field);
    }
    bytes.append(part.bytes);
  }

  // A length counts the bytes that follow it. Start returns what End takes.
  uint32_t StartLength() {
    AddField({.kind = Field::Kind::kLength, .size = 4});
    return fields.size() - 1;
  }
  void EndLength(uint32_t started) {
    Field& field = fields[started];
    field.to = size();
    StoreNumber(&bytes[field.offset], size() - field.offset - field.size, field.size);
  }

  Vector<uint8_t> bytes;
  Vector<Field> fields;  // In order. Only a length's bytes are filled in.
};

struct Sections {
  Bytes& operator[](Section section) { return contents[IndexOf(section)]; }
  const Bytes& operator[](Section section) const { return contents[IndexOf(section)]; }

  std::string_view NameOf(Section section) const {
    constexpr std::string_view kNames[] = {".debug_info",        ".debug_abbrev", ".debug_str",
                                           ".debug_str_offsets", ".debug_addr",   ".debug_line",
                                           ".debug_ranges",      ".debug_loc",    ".debug_frame"};
    if (version >= 5 && section == Section::kRanges) return ".debug_rnglists";
    if (version >= 5 && section == Section::kLocations) return ".debug_loclists";
    return kNames[IndexOf(section)];
  }

  uint8_t version = 0;
  std::array<Bytes, std::size(kSections)> contents = {};
};

}  // namespace floe::dwarf

#endif  // FLOE_SRC_LINK_DWARF_SECTIONS_H_
