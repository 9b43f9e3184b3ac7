// Reads a body's source locations, and gathers its records of variables.
//
// It makes no value in the Cfg, and asks for none, so that the code doesn't depend on it.

#ifndef FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_LOCATION_READER_H_
#define FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_LOCATION_READER_H_

#include <cstdint>
#include <string_view>

#include "src/input/bitcode/body/debug/variable_reader.h"
#include "src/input/bitcode/module/module_tables.h"
#include "src/ir/cfg.h"
#include "src/ir/debug_info.h"

namespace floe::bitcode {

class LocationReader {
 public:
  LocationReader(const DebugMetadata& metadata, const ModuleTables& tables)
      : metadata_(metadata), tables_(tables), variables_(metadata) {}

  void Start(Cfg& cfg);
  void BeginInstruction() { starts_.push_back({cfg_->current_node(), NextValue()}); }

  // These follow their instruction. `next_number` is the number of the value after that.
  void ReadLocation(const Record& record);
  void RepeatLocation();
  void ReadRecord(const Record& record, uint32_t next_number);
  // These are part of their instruction.
  void ReadIntrinsic(std::string_view name, Record& record, uint32_t next_number);
  void NoteLifetime(Value slot, bool begins);

  void SetSubprogram(uint64_t number) { subprogram_ = IdOf(number); }
  // Whether it wants to see each instruction's attachments.
  bool has_assignments() const { return has_assignments_; }
  void ReadAttachments(const Record& record);

  // Gives the function its debug information, if it has a subprogram and not too many sites.
  void Finish(const BodyValues& values);

 private:
  Value NextValue() const { return Value{cfg_->values().size()}; }
  MetadataId IdOf(uint64_t number) const { return tables_.MetadataIdOf(*symbol_, number); }
  LocationId SiteOf(MetadataId inlined_at);
  bool HasTooManySites() const { return used_sites_.size() > max_sites_; }
  VariableRecord& AddRecord(VariableRecord::Kind kind);

  const DebugMetadata& metadata_;
  const ModuleTables& tables_;
  Cfg* cfg_ = nullptr;
  const Symbol* symbol_ = nullptr;
  MetadataId subprogram_ = kNo<MetadataId>;

  IdVector<LocationId, SourceLocation> locations_;
  IdVector<Value, Stamp> stamps_;
  LocationId last_location_ = kNo<LocationId>;
  IdVector<MetadataId, LocationId> sites_;  // Each is none, unless it is in used_sites_.
  Vector<MetadataId> used_sites_;
  uint64_t max_sites_ = 0;

  Vector<InstructionStart> starts_;
  Vector<VariableRecord> records_;
  bool awaits_location_ = false;  // The last record is an intrinsic's.
  bool has_assignments_ = false;
  Vector<Attachment> attachments_;
  VariableReader variables_;
};

}  // namespace floe::bitcode

#endif  // FLOE_SRC_INPUT_BITCODE_BODY_DEBUG_LOCATION_READER_H_
