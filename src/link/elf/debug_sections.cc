#include "src/link/elf/debug_sections.h"
#include <elf.h>
#include <algorithm>
#include <array>
#include <string>
#include "src/support/strings.h"

namespace floe {
namespace {

using dwarf::Field;
using dwarf::Section;

// On ARM, .4byte takes no suffix for a relocation.
std::string_view DirectiveOf(const Field& field) {
  if (field.kind == Field::Kind::kLebDistance) return "\t.uleb128 ";
  return field.size == 8 ? "\t.8byte " : "\t.long ";
}

// Only the assembler knows how long a distance is as a ULEB128 number, so whatever names an offset
// in a section names a label.
class DebugText {
 public:
  DebugText(const dwarf::Sections& sections, const AssemblyNames& names, const ElfTarget& target,
            ByteStream& out)
      : sections_(sections), names_(names), target_(target), out_(out) {
    for (const Section section : dwarf::kSections) {
      for (const Field& field : sections[section].fields) {
        if (field.kind == Field::Kind::kOffset) labels_[IndexOf(field.section)].push_back(field.to);
        if (field.kind == Field::Kind::kLength) labels_[IndexOf(section)].push_back(field.to);
      }
    }
  }

  void Write(Section section) {
    Vector<uint32_t>& labels = labels_[IndexOf(section)];
    std::ranges::sort(labels);
    labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
    const uint32_t* label = labels.begin();
    const std::span<const uint8_t> bytes = sections_[section].bytes;
    uint32_t done = 0;
    const auto write_bytes = [&](uint32_t end) {
      if (done != end) AppendByteDirectives(bytes.subspan(done, end - done), text_);
      done = end;
    };
    const auto advance = [&](uint32_t end) {
      for (; label != labels.end() && *label <= end; ++label) {
        write_bytes(*label);
        AppendTo(text_, LabelAt(section, *label), ":\n");
      }
      write_bytes(end);
      out_.Write(text_);
      text_.clear();
    };
    for (const Field& field : sections_[section].fields) {
      advance(field.offset);
      AppendTo(text_, DirectiveOf(field), ValueOf(field, section), "\n");
      done += field.size;
    }
    advance(bytes.size());
  }

 private:
  std::string LabelAt(Section section, uint32_t offset) const {
    return Concat(names_.local_prefix(), "g", IndexOf(section), "_", offset);
  }

  // CompiledFunction says what a position is.
  std::string Spell(GlobalId function, uint32_t position) const {
    return Concat(names_.local_prefix(), "f", IndexOf(function), "_", position / 2,
                  position % 2 != 0 ? "-1" : "");
  }

  std::string ValueOf(const Field& field, Section section) const {
    switch (field.kind) {
      case Field::Kind::kOffset: return LabelAt(field.section, field.to);
      case Field::Kind::kCodeAddress: return Spell(field.global, field.to);
      case Field::Kind::kAddress: return names_.Operand(field.global);
      case Field::Kind::kTlsOffset:
        return Concat(names_.Operand(field.global), target_.tls_block_suffix);
      case Field::Kind::kLength: return Concat(LabelAt(section, field.to), "-.-", int{field.size});
      default:
        return Concat(Spell(field.global, field.to), "-(", Spell(field.global, field.from), ")");
    }
  }

  const dwarf::Sections& sections_;
  const AssemblyNames& names_;
  const ElfTarget& target_;
  ByteStream& out_;
  std::array<Vector<uint32_t>, std::size(dwarf::kSections)> labels_;
  std::string text_;
};

}  // namespace

SectionSpec SpecOf(const dwarf::Sections& sections, Section section) {
  if (section != Section::kStrings) return {sections.NameOf(section), SHT_PROGBITS};
  return {sections.NameOf(section), SHT_PROGBITS, SHF_MERGE | SHF_STRINGS, 1};
}

void WriteDebugText(const dwarf::Sections& sections, const AssemblyNames& names,
                    const ElfTarget& target, absl::FunctionRef<void(const SectionSpec&)> open,
                    ByteStream& out) {
  DebugText text(sections, names, target, out);
  for (const Section section : dwarf::kSections) {
    if (sections[section].size() == 0) continue;
    open(SpecOf(sections, section));
    text.Write(section);
  }
}

}  // namespace floe
