// Writes DWARF location descriptions, of what variables are at one point of the code.

#ifndef FLOE_SRC_MACHINE_DEBUG_LOCATION_ENCODER_H_
#define FLOE_SRC_MACHINE_DEBUG_LOCATION_ENCODER_H_

#include <cstdint>
#include <optional>
#include <span>

#include "src/ir/debug_info.h"
#include "src/machine/debug/value_tracker.h"
#include "src/machine/ir/machine_cfg.h"

namespace floe {

class LocationEncoder {
 public:
  // Among the dependences, for a description that rests on the frame.
  VReg frame() const { return VReg{tracker_->num_vregs()}; }

  // The frame must be laid out.
  void Reset(const MachineCfg& code, ValueTracker& tracker);
  // Whether the frame has been made, and not yet removed.
  bool has_frame() const { return has_frame_; }
  void set_has_frame(bool has_frame) { has_frame_ = has_frame; }

  // One variable is Begin, Add for each fragment in order, and End. That gives nothing if the
  // variable is nowhere.
  void Begin();
  void Add(const DebugVariable& fragment, Value value);
  std::span<const uint8_t> End(uint32_t whole_bits);

  // What would change the description, if it moved.
  std::span<const VReg> dependences() const { return dependences_; }
  bool uses_shared_slot() const { return uses_shared_slot_; }

 private:
  // A register, or memory at a distance from one.
  struct Place {
    Reg reg;
    std::optional<int32_t> displacement = {};
  };

  void AddPieces(Value value, uint32_t begin, uint32_t end);
  void AddParts(Inst parts, uint32_t begin, uint32_t end);
  void AddPiece(uint32_t begin, uint32_t end, absl::FunctionRef<bool()> describe);
  void AppendPiece(uint32_t bits);
  bool Describe(Value value);
  bool DescribeConstant(Inst constant);
  void DescribeRegister(uint16_t number);

  std::optional<Place> InFrame(Anchor anchor, uint32_t id, int64_t displacement);
  std::optional<Place> FrameAddress(Value value);
  std::optional<Place> PlaceOf(Value value);
  VReg VRegOf(Value value) const;

  // These leave a number on the debugger's stack. The first leaves its upper bits undefined.
  bool Push(Value value);
  bool PushExtended(Value value, bool is_signed);
  bool PushOperation(Inst inst);
  bool PushDivision(Inst inst);
  bool PushComparison(Inst inst);
  void PushConstant(int64_t number);
  void PushAddress(Place place);
  bool Append(std::initializer_list<uint16_t> operations);

  const MachineCfg* code_ = nullptr;
  const Cfg* cfg_ = nullptr;
  ValueTracker* tracker_ = nullptr;
  uint32_t word_bits_ = 0;
  IdVector<SlotId, uint32_t> num_addresses_;
  bool has_frame_ = false;

  Vector<uint8_t> bytes_;
  uint32_t described_bits_ = 0;
  uint32_t num_pieces_ = 0;  // Those that are nowhere included.
  size_t last_piece_ = 0;    // Where its DW_OP_piece is.
  int budget_ = 0;
  Vector<VReg> dependences_;
  bool uses_shared_slot_ = false;
};

}  // namespace floe

#endif  // FLOE_SRC_MACHINE_DEBUG_LOCATION_ENCODER_H_
