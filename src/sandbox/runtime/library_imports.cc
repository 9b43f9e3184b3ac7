#include "src/sandbox/runtime/library_imports.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>
#include <type_traits>
#include <utility>

#include "src/sandbox/libc/host.h"

namespace floe::sandbox {
namespace {

// ----- Values -----

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <typename T>
T Argument(const HostCall& call, size_t index) {
  return std::bit_cast<T>(static_cast<BitsOf<T>>(call.args[index]));
}

template <typename T>
constexpr char kLetterOf =
    std::is_integral_v<T> ? (sizeof(T) == 8 ? 'l' : 'i') : (sizeof(T) == 8 ? 'd' : 'f');

// While it lives, what the C library puts in errno goes to the guest's instead.
class GuestErrno {
 public:
  explicit GuestErrno(const HostCall& call) : call_(call), saved_(std::exchange(errno, 0)) {}
  ~GuestErrno() {
    const int error = std::exchange(errno, saved_);
    if (error != 0) call_.memory.Write(call_.errno_address, error);
  }

 private:
  const HostCall& call_;
  int saved_;
};

constexpr size_t kX87Bytes = 10;

// The x87 has encodings that are no number, and that the C library does not expect. Arithmetic
// turns them into NaNs.
long double Canonical(long double x) {
  const volatile long double one = 1;
  return x * one;
}

// Leaves out a long double's padding, which would hold bytes of the host's stack.
template <typename T>
bool WriteFloat(const HostCall& call, uint64_t address, T value) {
  const auto bytes = call.memory.View(address, std::min<size_t>(sizeof value, kX87Bytes));
  if (bytes) std::memcpy(bytes->data(), &value, bytes->size());
  return bytes.has_value();
}

// ----- Maths -----

template <typename T>
using Unary = T(T);
template <typename T>
using Binary = T(T, T);
template <typename T>
using Ternary = T(T, T, T);
template <typename T>
using Scale = T(T, int);
template <typename T>
using ToInt = int(T);
template <typename T>
using ToLong = long(T);
template <typename T>
using ToLongLong = long long(T);

// These hide the C library's, which would write to the host's `signgam`.
template <typename T>
T LogGamma(T x, T (*reentrant)(T, int*)) {
  int sign = 0;
  return reentrant(x, &sign);
}
float lgammaf(float x) { return LogGamma(x, lgammaf_r); }
double lgamma(double x) { return LogGamma(x, lgamma_r); }
long double lgammal(long double x) { return LogGamma(x, lgammal_r); }

using LongOperands = std::array<long double, 3>;

// How to call the functions of one type.
template <typename Function>
struct Caller;

template <typename Result, typename... Params>
struct Caller<Result(Params...)> {
  using Function = Result(Params...);
  static constexpr char kSignature[] = {kLetterOf<Result>, kLetterOf<Params>..., '\0'};

  template <size_t... indices>
  [[gnu::noinline]] static bool Apply(HostCall& call, Function* function,
                                      std::index_sequence<indices...>) {
    const GuestErrno guest_errno(call);
    call.result = std::bit_cast<BitsOf<Result>>(function(Argument<Params>(call, indices)...));
    return true;
  }
  template <Function* function>
  static bool Run(HostCall& call) {
    return Apply(call, function, std::index_sequence_for<Params...>());
  }

  // An exponent arrives as a long double too, and the guest may have put anything there.
  template <typename T>
  static T As(long double x) {
    return std::is_integral_v<T> && !(std::fabs(x) <= 0x1p30L) ? T{1 << 30} * (x < 0 ? -1 : 1)
                                                               : static_cast<T>(x);
  }
  template <Function* function>
  static long double RunLong(const LongOperands& operands) {
    return [&]<size_t... indices>(std::index_sequence<indices...>) {
      return function(As<Params>(operands[indices])...);
    }(std::index_sequence_for<Params...>());
  }
};

struct MathsFunction {
  std::string_view name;
  const char* float_signature;
  const char* double_signature;
  bool (*of_floats)(HostCall&);
  bool (*of_doubles)(HostCall&);
  long double (*of_long_doubles)(const LongOperands&);
};

constexpr MathsFunction kMaths[] = {
// NOLINTBEGIN(bugprone-macro-parentheses): the shape is a template.
#define FLOE_MATHS(name, Shape)        \
  {#name,                              \
   Caller<Shape<float>>::kSignature,   \
   Caller<Shape<double>>::kSignature,  \
   Caller<Shape<float>>::Run<name##f>, \
   Caller<Shape<double>>::Run<name>,   \
   Caller<Shape<long double>>::RunLong<name##l>},
// NOLINTEND(bugprone-macro-parentheses)
#include "src/sandbox/libc/maths.def"
};

std::optional<TrustedImport> FindMaths(std::string_view name) {
  for (const MathsFunction& row : kMaths) {
    if (!name.starts_with(row.name)) continue;
    const std::string_view suffix = name.substr(row.name.size());
    if (suffix == "f") return TrustedImport{row.float_signature, row.of_floats};
    if (suffix.empty() || (suffix == "l" && sizeof(long double) == sizeof(double))) {
      return TrustedImport{row.double_signature, row.of_doubles};
    }
  }
  return std::nullopt;
}

// ----- The functions of libc/host.h, which says what their arguments are -----

bool LongMaths(HostCall& call) {
  LongOperands operands;
  if (call.args[0] >= std::size(kMaths) || !call.memory.Read(call.args[1], operands)) return false;
  for (long double& operand : operands) operand = Canonical(operand);
  const GuestErrno guest_errno(call);
  return WriteFloat(call, call.args[1], kMaths[call.args[0]].of_long_doubles(operands));
}

#ifdef __SIZEOF_INT128__
using Pair = __uint128_t;
using SignedPair = __int128_t;
#else
using Pair = uint64_t;
using SignedPair = int64_t;
#endif

bool Divide(HostCall& call) {
  std::array<Pair, 2> operands;
  if (!call.memory.Read(call.args[0], operands) || operands[1] == 0) return false;
  const auto [x, y] = operands;
  const Pair quotient = call.args[1] == 0 ? x / y
                        : y == ~Pair{0}   ? -x
                                          : static_cast<SignedPair>(x) / static_cast<SignedPair>(y);
  return call.memory.Write(call.args[0], std::array{quotient, x - quotient * y});
}

std::optional<std::span<uint8_t>> Bulk(const HostCall& call, uint64_t address, uint64_t size) {
  return size <= kMaxBulkBytes ? call.memory.View(address, size) : std::nullopt;
}

std::string_view AsText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

bool HoldOutput(HostCall& call) {
  const auto text = Bulk(call, call.args[0], call.args[1]);
  call.result = text && call.output.Hold(AsText(*text));
  return true;
}

bool Copy(HostCall& call) {
  const auto to = Bulk(call, call.args[0], call.args[2]);
  const auto from = Bulk(call, call.args[1], call.args[2]);
  if (to && from) std::memmove(to->data(), from->data(), to->size());
  return to && from;
}

bool Fill(HostCall& call) {
  const auto to = Bulk(call, call.args[0], call.args[2]);
  if (to) std::memset(to->data(), Argument<int>(call, 1), to->size());
  return to.has_value();
}

// While it lives, this thread has the guest's locale, whichever the host has chosen.
class GuestLocale {
 public:
  GuestLocale() : saved_(uselocale(newlocale(LC_ALL_MASK, "C", nullptr))) {}
  ~GuestLocale() { freelocale(uselocale(saved_)); }

 private:
  locale_t saved_;
};

template <typename T>
bool Format(HostCall& call, T value, std::string_view modifier) {
  const auto text = call.memory.View(call.args[0], call.args[1]);
  const char conversion = static_cast<char>(call.args[4]);
  const int precision = Argument<int>(call, 5);
  if (!text || precision > kMaxFloatPrecision) return false;
  if (std::string_view("aAeEfFgG").find(conversion) == std::string_view::npos) return false;
  std::string format = call.args[6] != 0 ? "%#.*" : "%.*";
  format.append(modifier).push_back(conversion);
  const GuestLocale locale;
  const int length = std::snprintf(reinterpret_cast<char*>(text->data()), text->size(),
                                   format.c_str(), precision, value);
  if (length < 0 && errno == ENOMEM) throw std::bad_alloc();
  call.result = static_cast<uint32_t>(length);
  return length >= 0;
}

bool FormatFloat(HostCall& call) {
  if (double value = 0; call.args[3] == 0) {
    return call.memory.Read(call.args[2], value) && Format(call, value, "");
  }
  long double value = 0;
  return call.memory.Read(call.args[2], value) && Format(call, Canonical(value), "L");
}

bool ParseFloat(HostCall& call) {
  const auto bytes =
      call.memory.View(call.args[0], std::min<uint64_t>(call.args[1], kMaxFloatText));
  if (!bytes) return false;
  const std::string text(AsText(*bytes));
  const GuestLocale locale;
  const GuestErrno guest_errno(call);
  const uint64_t to = call.args[2], size = call.args[3];
  char* end = nullptr;
  const bool is_written = size == sizeof(float) ? WriteFloat(call, to, strtof(text.c_str(), &end))
                          : size == sizeof(double)
                              ? WriteFloat(call, to, strtod(text.c_str(), &end))
                              : WriteFloat(call, to, strtold(text.c_str(), &end));
  call.result = end - text.c_str();
  return is_written;
}

constexpr std::pair<std::string_view, TrustedImport> kServices[] = {
    {"__floe_write", {"vipp", WriteOutput}},
    {"__floe_hold", {"ipp", HoldOutput}},
    {"__floe_copy", {"vppp", Copy}},
    {"__floe_fill", {"vpip", Fill}},
    {"__floe_format_float", {"ipppiiii", FormatFloat}},
    {"__floe_parse_float", {"ppppp", ParseFloat}},
    {"__floe_long_maths", {"vip", LongMaths}},
    {"__floe_divide", {"vpi", Divide}},
};

}  // namespace

bool WriteOutput(HostCall& call) {
  const auto text = Bulk(call, call.args[1], call.args[2]);
  if (text) call.output.Write(call.args[0] == 2 ? 2 : 1, AsText(*text));
  return text.has_value();
}

std::optional<TrustedImport> FindTrustedImport(std::string_view name) {
  for (const auto& [service, import] : kServices) {
    if (name == service) return import;
  }
  // The library has its own of some functions, and reaches the host's through this prefix.
  constexpr std::string_view kPrefix = "__floe_";
  return FindMaths(name.substr(name.starts_with(kPrefix) ? kPrefix.size() : 0));
}

}  // namespace floe::sandbox
