#include "src/link/dwarf/line_table.h"
#include <algorithm>
#include <charconv>
#include <string_view>
#include <utility>
#include "src/ir/dwarf.h"
#include "src/support/strings.h"

namespace floe::dwarf {
namespace {

// A special opcode adds a row, and advances both the line and the address.
constexpr int kLineBase = -5;
constexpr int kLineRange = 14;
constexpr uint8_t kOperandCounts[] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
constexpr int kOpcodeBase = std::size(kOperandCounts) + 1;
constexpr uint32_t kMaxSpecialAdvance = (256 - kOpcodeBase) / kLineRange - 1;

constexpr size_t kMd5Digits = 32;

std::string PathOf(const DebugMetadata& debug, const DiFile& file) {
  const std::string_view name = debug.Text(file.name);
  return name.starts_with('/') ? std::string(name) : Concat(debug.Text(file.directory), "/", name);
}

void AddHex(std::string_view digits, Bytes& out) {
  for (size_t i = 0; i < digits.size(); i += 2) {
    uint8_t byte = 0;
    std::from_chars(&digits[i], &digits[i] + 2, byte, 16);
    out.AddByte(byte);
  }
}

}  // namespace

LineTable::LineTable(Context& context, MetadataId unit_file) : context_(&context) {
  LookUp(unit_file);
  if (files_.empty()) files_.push_back(&context.debug.Get<DiFile>(unit_file));
}

void LineTable::LookUp(MetadataId file) {
  last_file_ = file;
  last_number_ = first_number();
  const DiFile* node = context_->debug.Find<DiFile>(file);
  if (node == nullptr) return;
  const auto [known, is_new] = numbers_.try_emplace(file, first_number());
  if (is_new && context_->Spend(0)) {
    std::string path = PathOf(context_->debug, *node);
    context_->Spend(path.size() / 16);
    const auto [same, is_first] =
        numbers_by_path_.try_emplace(std::move(path), first_number() + files_.size());
    if (is_first) files_.push_back(node);
    known->second = same->second;
  }
  last_number_ = known->second;
}

void LineTable::AddFunction(const CompiledFunction& function) {
  const DebugMetadata& debug = context_->debug;
  program_.bytes.append({0, static_cast<uint8_t>(1 + context_->address_bytes), DW_LNE_set_address});
  context_->AddAddress(function.symbol, 0, program_);
  state_ = {};
  const auto& subprogram = debug.Get<DiSubprogram>(function.info.subprogram);
  AddRow(function.symbol,
         {.file = NumberOf(subprogram.file),
          .line = subprogram.scope_line != 0 ? subprogram.scope_line : subprogram.line});
  for (const LineRow& row : function.info.rows) {
    const SourceLocation& location = function.info[row.location];
    if (row.ends_prologue) program_.AddByte(DW_LNS_set_prologue_end);
    AddRow(function.symbol,
           {function.PositionOf({row.label}), NumberOf(debug.Get<DiEntity>(location.scope).file),
            location.line, location.column, row.is_statement});
  }
  Advance(function.symbol, function.end());
  program_.bytes.append({0, 1, DW_LNE_end_sequence});
}

void LineTable::AddRow(GlobalId function, const State& row) {
  if (row.file != state_.file) {
    program_.AddByte(DW_LNS_set_file);
    program_.AddUleb(row.file);
  }
  if (row.column != state_.column) {
    program_.AddByte(DW_LNS_set_column);
    program_.AddUleb(row.column);
  }
  if (row.is_statement != state_.is_statement) program_.AddByte(DW_LNS_negate_stmt);
  int64_t lines = int64_t{row.line} - state_.line;
  if (lines < kLineBase || lines >= kLineBase + kLineRange) {
    program_.AddByte(DW_LNS_advance_line);
    program_.AddSleb(std::exchange(lines, 0));
  }
  if (context_->output == Output::kAssembly || row.position - state_.position > kMaxSpecialAdvance)
    Advance(function, row.position);
  program_.AddByte(kOpcodeBase + (lines - kLineBase) +
                   kLineRange * (row.position - state_.position));
  state_ = row;
}

void LineTable::Advance(GlobalId function, uint32_t position) {
  if (position == state_.position) return;
  program_.AddByte(DW_LNS_advance_pc);
  context_->AddDistance(function, std::exchange(state_.position, position), position, 0, program_);
}

void LineTable::Write() const {
  Bytes& out = context_->sections[Section::kLines];
  const uint32_t length = out.StartLength();
  out.AddNumber(context_->version, 2);
  if (context_->version >= 5) out.bytes.append({context_->address_bytes, 0});
  const uint32_t header_length = out.StartLength();
  // Addresses count in bytes, an instruction is one operation, and rows start as statements.
  out.bytes.append({1, 1, 1, static_cast<uint8_t>(kLineBase), kLineRange, kOpcodeBase});
  out.bytes.append(std::begin(kOperandCounts), std::end(kOperandCounts));
  WriteFiles(out);
  out.EndLength(header_length);
  out.Add(program_);
  out.EndLength(length);
}

// Version 5 spells out the unit's own directory, as number zero. Its lists have counts and
// formats, where those of version 4 end with an empty name.
void LineTable::WriteFiles(Bytes& out) const {
  const DebugMetadata& debug = context_->debug;
  const bool is_counted = context_->version >= 5;
  const auto add_name = [&](MetadataId id, std::string_view otherwise) {
    const std::string_view name = debug.Text(id);
    if (context_->Spend(name.size() / 16)) out.AddString(name.empty() ? otherwise : name);
  };

  Vector<MetadataId> directories = {files_[0]->directory};
  HashMap<MetadataId, uint32_t> indices;
  indices[directories[0]] = 0;
  for (const DiFile* file : files_) {
    const uint32_t index = debug.Text(file->directory).empty() ? 0 : directories.size();
    if (indices.try_emplace(file->directory, index).second && index != 0)
      directories.push_back(file->directory);
  }
  if (is_counted) {
    out.bytes.append({1, DW_LNCT_path, DW_FORM_string});
    out.AddUleb(directories.size());
  }
  for (size_t i = is_counted ? 0 : 1; i < directories.size(); ++i) add_name(directories[i], "");

  const bool has_md5 = is_counted && std::ranges::all_of(files_, [&](const DiFile* file) {
                         return debug.Text(file->md5).size() == kMd5Digits;
                       });
  const auto add_file = [&](const DiFile* file) {
    add_name(file->name, "<unknown>");
    out.AddUleb(indices[file->directory]);
    if (has_md5) AddHex(debug.Text(file->md5), out);
    if (!is_counted) out.AddNumber(0, 2);  // Neither its time nor its size is known.
  };
  if (is_counted) {
    out.AddByte(has_md5 ? 3 : 2);
    out.bytes.append({DW_LNCT_path, DW_FORM_string, DW_LNCT_directory_index, DW_FORM_udata});
    if (has_md5) out.bytes.append({DW_LNCT_MD5, DW_FORM_data16});
    out.AddUleb(files_.size());
  } else {
    out.AddByte(0);
  }
  std::ranges::for_each(files_, add_file);
  if (!is_counted) out.AddByte(0);
}

}  // namespace floe::dwarf
