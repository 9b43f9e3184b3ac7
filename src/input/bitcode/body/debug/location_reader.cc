#include "src/input/bitcode/body/debug/location_reader.h"

#include <algorithm>
#include <utility>

namespace floe::bitcode {
namespace {

using Kind = VariableRecord::Kind;

// A body's sites are in its own block, unless it shares them. All could share one long chain.
constexpr uint64_t kSitesForAny = 64;
constexpr uint64_t kBitsForEachSite = 8;

enum class Code : uint64_t { kValue = 61, kDeclare = 62, kAssign = 63, kSimpleValue = 64 };

}  // namespace

void LocationReader::Start(Cfg& cfg) {
  cfg_ = &cfg;
  symbol_ = &tables_.symbol(cfg.function());
  subprogram_ = kNo<MetadataId>;
  locations_.Clear();
  stamps_.Clear();
  last_location_ = kNo<LocationId>;
  for (const MetadataId site : used_sites_) sites_[site] = kNo<LocationId>;
  used_sites_.clear();
  max_sites_ = kSitesForAny + symbol_->body.bits() / kBitsForEachSite;
  starts_.clear();
  records_.clear();
  attachments_.clear();
  awaits_location_ = has_assignments_ = false;
}

// ----- Locations -----

LocationId LocationReader::SiteOf(MetadataId inlined_at) {
  if (inlined_at == kNo<MetadataId> || HasTooManySites()) return kNo<LocationId>;
  if (sites_.empty()) sites_.Assign(metadata_.ids().size(), kNo<LocationId>);
  const size_t first = used_sites_.size();
  const DiLocation* site = nullptr;
  for (; (site = metadata_.Find<DiLocation>(inlined_at)) != nullptr &&
         sites_[inlined_at] == kNo<LocationId>;
       inlined_at = site->inlined_at) {
    used_sites_.push_back(inlined_at);
    if (HasTooManySites()) return kNo<LocationId>;
  }
  LocationId outer = site != nullptr ? sites_[inlined_at] : kNo<LocationId>;
  for (size_t i = used_sites_.size(); i-- > first;) {
    site = metadata_.Find<DiLocation>(used_sites_[i]);
    outer = sites_[used_sites_[i]] = locations_.Add({site->line, site->column, site->scope, outer});
  }
  return outer;
}

// The scope and the site count from one.
void LocationReader::ReadLocation(const Record& record) {
  const MetadataId scope = IdOf(record[2] - 1);
  last_location_ = kNo<LocationId>;
  if (metadata_.Find<DiLocalScope>(scope) != nullptr) {
    const LocationId site = SiteOf(IdOf(record[3] - 1));
    last_location_ = locations_.Add(
        {static_cast<uint32_t>(record[0]), static_cast<uint16_t>(record[1]), scope, site});
  }
  RepeatLocation();
}

void LocationReader::RepeatLocation() {
  if (starts_.empty() || last_location_ == kNo<LocationId>) return;
  while (stamps_.size() < IndexOf(starts_.back().first)) stamps_.Add({});
  while (stamps_.size() < IndexOf(NextValue())) stamps_.Add({last_location_});
  if (std::exchange(awaits_location_, false) && records_.back().instruction + 1 == starts_.size())
    records_.back().inlined_at = locations_[last_location_].inlined_at;
}

// ----- Variables -----

VariableRecord& LocationReader::AddRecord(Kind kind) {
  has_assignments_ |= kind == Kind::kAssign;
  awaits_location_ = false;
  return records_.emplace_back(
      VariableRecord{.kind = kind, .instruction = static_cast<uint32_t>(starts_.size() - 1)});
}

// It takes effect before the instruction that it follows. Labels are left out.
void LocationReader::ReadRecord(const Record& record, uint32_t next_number) {
  const auto code = record.code<Code>();
  if (starts_.empty() || code < Code::kValue || code > Code::kSimpleValue) return;
  const LocationId site = SiteOf(metadata_.Get<DiLocation>(IdOf(record[0])).inlined_at);
  VariableRecord& added = AddRecord(code == Code::kDeclare  ? Kind::kDeclare
                                    : code == Code::kAssign ? Kind::kAssign
                                                            : Kind::kValue);
  added.inlined_at = site;
  added.variable = IdOf(record[1]);
  added.expression = IdOf(record[2]);
  if (code == Code::kSimpleValue) {
    added.value_number = next_number - static_cast<uint32_t>(record[3]);
    return;
  }
  added.operands = IdOf(record[3]);
  if (code != Code::kAssign) return;
  added.link = IdOf(record[4]);
  added.address_expression = IdOf(record[5]);
  added.address = IdOf(record[6]);
}

// Metadata's numbers are written as values' are, counting backwards.
void LocationReader::ReadIntrinsic(std::string_view name, Record& record, uint32_t next_number) {
  if (name == "llvm.dbg.label") return;
  VariableRecord& added = AddRecord(name == "llvm.dbg.value"    ? Kind::kValue
                                    : name == "llvm.dbg.assign" ? Kind::kAssign
                                                                : Kind::kDeclare);
  for (MetadataId* field : {&added.operands, &added.variable, &added.expression, &added.link,
                            &added.address, &added.address_expression}) {
    if (record.remaining() != 0) *field = IdOf(next_number - static_cast<uint32_t>(record.Take()));
  }
  awaits_location_ = true;
}

void LocationReader::NoteLifetime(Value slot, bool begins) {
  AddRecord(begins ? Kind::kLifeBegins : Kind::kLifeEnds).value_number = IndexOf(slot);
}

// An instruction's number, then pairs of a kind and a node.
void LocationReader::ReadAttachments(const Record& record) {
  if (record[0] >= starts_.size()) return;
  for (uint32_t i = 2; i < record.remaining(); i += 2)
    attachments_.push_back({IdOf(record[i]), static_cast<uint32_t>(record[0])});
}

void LocationReader::Finish(const BodyValues& values) {
  if (HasTooManySites() || metadata_.Find<DiSubprogram>(subprogram_) == nullptr ||
      metadata_.EmissionOf(subprogram_) == DiUnit::Emission::kNothing) {
    return;
  }
  DebugInfo& debug = cfg_->AddDebugInfo();
  debug.subprogram = subprogram_;
  stamps_.Resize(cfg_->values().size());
  debug.stamps = stamps_;
  debug.locations = locations_;
  if (records_.empty()) return;
  std::ranges::sort(attachments_);
  variables_.Run(*cfg_, {values, starts_, records_, attachments_});
}

}  // namespace floe::bitcode
