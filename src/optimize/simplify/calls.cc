// Calls that only compute are numbered as other values are, and those of the C library are folded.
// No rule makes a call of a function that the input didn't name, but for copies and fills.

#include <algorithm>
#include <bit>
#include <optional>
#include <span>
#include <string_view>

#include "src/ir/library.h"
#include "src/optimize/combine_bytes.h"
#include "src/optimize/simplify/simplifier.h"

namespace floe {
namespace {

using enum LibraryFunction;

constexpr Value kNone = kNo<Value>;
constexpr size_t kMaxLiteralBytes = 4096;

// The start of a constant.
struct Literal {
  // Without its terminator. None if that isn't in sight.
  std::optional<std::string_view> AsString() const {
    const size_t end = bytes.find('\0');
    if (end == bytes.npos && !is_followed_by_zero) return std::nullopt;
    return bytes.substr(0, end);
  }
  std::optional<std::string_view> First(Inst count) const {
    if (count.op() != Op::kConst || count.unsigned_value() > bytes.size()) return std::nullopt;
    return bytes.substr(0, count.unsigned_value());
  }

  std::string_view bytes = {};
  bool is_followed_by_zero = false;
};

Literal LiteralAt(const Cfg& cfg, Value address) {
  const MemoryLocation location = Locate(cfg, address, 1);
  const Global* global = ConstantAt(cfg, location);
  if (global == nullptr || !global->fixups.empty()) return {};
  const std::span<const uint8_t> rest =
      global->contents.subspan(std::min<uint64_t>(location.offset, global->contents.size()));
  return {{reinterpret_cast<const char*>(rest.data()), std::min(rest.size(), kMaxLiteralBytes)},
          rest.size() <= kMaxLiteralBytes && global->contents.size() < global->size};
}

}  // namespace

Value Simplifier::EmitCall(Inst call) {
  const CallSite& site = cfg_.call_site(call);
  const bool is_ordinary = site.never_unwinds && !site.unwinds && site.tail != TailKind::kMust;
  if (!is_ordinary) return AppendWithFacts(call);
  const bool only_computes =
      !site.effects.has_any(Effects::kWrites) && !site.returns_new_object && !site.returns_twice;
  if (site.library != kUnknown) {
    if (const Value folded = FoldLibraryCall(call); folded != kNone) return folded;
  }
  return only_computes ? NumberCall(call) : AppendWithFacts(call);
}

// The key holds only a hash of the arguments.
Inst Simplifier::KeyOfCall(Inst call) const {
  const CallSite& site = cfg_.call_site(call);
  uint32_t hash = site.is_bcmp ? 1 : 0;
  for (const Value arg : cfg_.list(call.list()))
    hash = 31 * hash + (cfg_[arg].is_floating() ? cfg_[arg].a<uint32_t>() : IndexOf(arg));
  const MemoryId memory = site.effects.has_any(Effects::kReads) ? memory_ : kNo<MemoryId>;
  return {Op::kCall, call.type(), call.a(), hash, memory};
}

Value Simplifier::NumberCall(Inst call) {
  ValueTable::Entry& entry = s_.values.Find(cfg_, KeyOfCall(call));
  const auto are_same = [this](Value x, Value y) { return cfg_.AreSame(x, y); };
  if (entry.value == kNone || !s_.dominators.Holds(entry.node) ||
      cfg_.call_site(call).is_bcmp != cfg_.call_site(cfg_[entry.value]).is_bcmp ||
      !std::ranges::equal(cfg_.list(call.list()), cfg_.list(cfg_[entry.value].list()), are_same)) {
    entry.value = Append(call);
    entry.node = node();
  } else {
    // A null would make only the earlier result poison.
    cfg_.call_site(cfg_[entry.value]).returns_nonnull &= cfg_.call_site(call).returns_nonnull;
  }
  return entry.value;
}

// If the call is a short memcmp, one that says only whether the blocks differ. The pass combine
// makes loads of that.
Value Simplifier::AsEqualityTest(Value call) {
  Inst inst = cfg_[call];
  CallSite site = cfg_.call_site(inst);
  if (site.library != kMemcmp || site.is_bcmp || site.unwinds) return kNone;
  const uint64_t bytes = cfg_.AsConst(cfg_.list(inst.list())[2]).value_or(-1);
  if (bytes > kMaxComparedWords * cfg_.pointer_type().bytes() ||
      s_.values.Peek(cfg_, KeyOfCall(inst)).value != call) {
    return kNone;
  }
  site.is_bcmp = true;
  site.tail = TailKind::kNone;
  inst.set_field(2, cfg_.AddCallSite(site));
  return NumberCall(inst);
}

// ----- The C library. Each gives none if it can't do without the call. -----

Value Simplifier::FoldLibraryCall(Inst call) {
  const LibraryFunction function = cfg_.call_site(call).library;
  const Values args = ListOf(call);
  switch (function) {
    case kStrlen: {
      const std::optional<std::string_view> text = LiteralAt(cfg_, args[0]).AsString();
      return text ? cfg_.Const(call.type(), text->size()) : kNone;
    }
    case kBcmp:
    case kMemcmp:
    case kStrcmp:
    case kStrncmp: return FoldOrder(function, args);
    case kMemchr:
    case kStrchr:
    case kStrrchr: return FoldSearch(function, args);
    case kAbs:
    case kLabs:
    case kLlabs: return Unary(Op::kAbs, args[0]);
    case kPow:
    case kPowf: {
      const int64_t two =
          function == kPow ? std::bit_cast<int64_t>(2.0) : std::bit_cast<int32_t>(2.0F);
      return cfg_.AsConst(args[1]) == two ? Binary(Op::kFMul, args[0], args[0]) : kNone;
    }
    default: return FoldCopy(function, args);
  }
}

Value Simplifier::FoldOrder(LibraryFunction function, std::span<const Value> args) {
  const Inst count = cfg_[args.back()];
  const bool is_counted = function != kStrcmp;
  if (is_counted && count.op() != Op::kConst) return kNone;
  const uint64_t limit = is_counted ? count.unsigned_value() : kMaxLiteralBytes;
  if (limit == 0) return cfg_.Zero(kI32);
  const auto text_at = [&](Value address) {
    const Literal literal = LiteralAt(cfg_, address);
    return function == kStrcmp || function == kStrncmp ? literal.AsString() : literal.First(count);
  };
  const std::optional<std::string_view> first = text_at(args[0]);
  const std::optional<std::string_view> second = text_at(args[1]);
  if (first && second) {
    const size_t length = std::min<uint64_t>(limit, kMaxLiteralBytes);
    const int order = first->substr(0, length).compare(second->substr(0, length));
    return cfg_.Const(kI32, std::clamp(order, -1, 1));
  }
  // The first bytes decide, if there is no second.
  if (limit != 1 && first != "" && second != "") return kNone;
  const Value left = ZExt(Load(kI8, args[0], Access()), kI32);
  return Sub(left, ZExt(Load(kI8, args[1], Access()), kI32));
}

Value Simplifier::FoldSearch(LibraryFunction function, std::span<const Value> args) {
  const Literal literal = LiteralAt(cfg_, args[0]);
  const std::optional<std::string_view> text =
      function == kMemchr ? literal.First(cfg_[args[2]]) : literal.AsString();
  if (!text || !cfg_.AsConst(args[1])) return kNone;
  const auto wanted = static_cast<char>(*cfg_.AsConst(args[1]));
  if (wanted == '\0' && function != kMemchr) return Offset(args[0], text->size());
  const size_t at = function == kStrrchr ? text->rfind(wanted) : text->find(wanted);
  return at == text->npos ? cfg_.Zero(cfg_.pointer_type()) : Offset(args[0], at);
}

Value Simplifier::FoldCopy(LibraryFunction function, std::span<const Value> args) {
  const auto is_any = [function](auto... others) { return ((function == others) || ...); };
  const bool is_string = is_any(kStrcpy, kStpcpy, kStrcpyChk, kStpcpyChk);
  const bool is_checked =
      is_any(kMemcpyChk, kMempcpyChk, kMemmoveChk, kMemsetChk, kStrcpyChk, kStpcpyChk);
  if (!is_string && !is_checked && !is_any(kMemcpy, kMempcpy, kMemmove, kMemset)) return kNone;

  size_t length = 0;
  if (is_string) {
    const std::optional<std::string_view> text = LiteralAt(cfg_, args[1]).AsString();
    if (!text) return kNone;
    length = text->size();
  }
  const Value size = is_string ? cfg_.Const(cfg_.pointer_type(), length + 1) : args[2];
  if (is_checked && Holds(IntPredicate::kUle, size, args.back()) != true) return kNone;

  const bool fills = is_any(kMemset, kMemsetChk);
  const Op op = fills ? Op::kMemSet : is_any(kMemmove, kMemmoveChk) ? Op::kMemMove : Op::kMemCopy;
  EmitList(op, kVoid, {{args[0], fills ? Trunc(args[1], kI8) : args[1], size}}, Access());
  if (is_any(kStpcpy, kStpcpyChk)) return Offset(args[0], length);
  return is_any(kMempcpy, kMempcpyChk) ? Emit({Op::kIndex, TypeOf(size), args[0], size, 1U})
                                       : args[0];
}

}  // namespace floe
