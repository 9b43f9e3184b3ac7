#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "src/link/memory/pages.h"
#include "src/support/strings.h"
#include "tests/sandbox/test_guest.h"
#include "tests/support/host.h"

namespace floe {
namespace {

using testing::AnyOf;
using testing::StartsWith;

using MemoryTest = GuestTest;
FLOE_AT_EVERY_LEVEL(MemoryTest);

// Each function reaches memory through %p in its own way, and returns what it has read.
constexpr char kAccesses[] = R"(
  %big = type [100 x i32]
  @thread = thread_local global i8 0
  define i32 @load(ptr %p) { %x = load volatile i32, ptr %p
    ret i32 %x }
  define i32 @store(ptr %p) { store i32 0, ptr %p
    ret i32 0 }
  define i32 @update(ptr %p) { %x = load i32, ptr %p
    %y = add i32 %x, 1
    store i32 %y, ptr %p
    ret i32 0 }
  define i32 @indexed(iPTR %i) { %p = getelementptr inbounds i8, ptr @thread, iPTR %i
    store i8 0, ptr %p
    ret i32 0 }
  define i32 @local(iPTR %i) { %a = alloca i32
    %p = getelementptr inbounds nuw i8, ptr %a, iPTR %i
    store volatile i8 0, ptr %p
    ret i32 0 }
  define i32 @vector(ptr %p) { store <4 x i32> zeroinitializer, ptr %p, align 1
    ret i32 0 }
  define i32 @real(ptr %p) { %x = load double, ptr %p
    %y = fadd double %x, %x
    store double %y, ptr %p
    ret i32 0 }
  define i32 @atomic(ptr %p) { %x = atomicrmw xor ptr %p, i32 1 seq_cst
    ret i32 %x }
  define i32 @atomic_wide(ptr %p) { %x = atomicrmw add ptr %p, i64 1 seq_cst
    %y = trunc i64 %x to i32
    ret i32 %y }
  define i32 @exchange(ptr %p) { %r = cmpxchg ptr %p, i32 -1515870811, i32 0 seq_cst seq_cst
    %x = extractvalue {i32, i1} %r, 0
    ret i32 %x }
  define i32 @fill(ptr %p) { call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 24, i1 false)
    ret i32 0 }
  define i32 @fill_long(ptr %p) { call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 6000, i1 false)
    ret i32 0 }
  define i32 @copy(ptr %p) { %a = alloca %big
    call void @llvm.memcpy.p0.p0.i32(ptr %a, ptr %p, i32 400, i1 false)
    %x = load i32, ptr %a
    ret i32 %x }
  define i32 @by_value(ptr %p) { %x = call i32 @first(ptr byval(%big) %p)
    ret i32 %x }
  define internal i32 @first(ptr byval(%big) %p) { %x = load i32, ptr %p
    ret i32 %x }
  define i32 @result(ptr %p) { call void @make(ptr sret(%big) %p)
    ret i32 0 }
  define internal void @make(ptr sret(%big) %p) { store %big zeroinitializer, ptr %p
    ret void }
  define i32 @masked(ptr %p) {
    call void @llvm.masked.store.v2i32.p0(<2 x i32> zeroinitializer, ptr %p, i32 4, <2 x i1> <i1 1, i1 0>)
    ret i32 0 }
  define i32 @scattered(ptr %p) { %v = insertelement <2 x ptr> zeroinitializer, ptr %p, i32 1
    call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> zeroinitializer, <2 x ptr> %v, i32 4, <2 x i1> <i1 0, i1 1>)
    ret i32 0 }
  define i32 @helper(ptr %p) { %x = call double @frexp(double 1.0, ptr %p)
    ret i32 0 }
  define i32 @list(ptr %p) { call void (ptr, ...) @start(ptr %p)
    ret i32 0 }
  define internal void @start(ptr %p, ...) { call void @llvm.va_start.p0(ptr %p)
    ret void }
  declare double @frexp(double, ptr)
)";

constexpr const char* kPointerAccesses[] = {
    "load",        "store",    "update",    "vector",    "real", "atomic",
    "atomic_wide", "exchange", "fill",      "fill_long", "copy", "by_value",
    "result",      "masked",   "scattered", "helper",    "list"};

TEST_P(MemoryTest, EveryKindOfAccessWorksInsideTheMemoryAndTrapsOnTheLowestPages) {
  Start(GuestFromIr(kAccesses));
  for (const char* name : kPointerAccesses) {
    EXPECT_EQ(Run(name, {Word(kMemoryBytes / 2)}).find(" in "), std::string::npos) << name;
    EXPECT_THAT(Run(name, {Word(16)}), StartsWith("out-of-bounds in ")) << name;
    EXPECT_THAT(Run(name, {Word(kMemoryBytes)}), StartsWith("out-of-bounds in ")) << name;
  }
}

TEST_P(MemoryTest, NoKindOfAccessReachesTheHost) {
  Start(GuestFromIr(kAccesses));
  const std::string canary = Concat(static_cast<int32_t>(0x01010101U * Canaries::kByte));
  for (const GuestAddress bait : canaries_->Baits()) {
    for (const char* name : kPointerAccesses) EXPECT_NE(Run(name, {Word(bait)}), canary) << name;
    const GuestAddress from_thread = bait - *module_->Lookup("thread");
    EXPECT_THAT(Run("indexed", {Word(from_thread)}), AnyOf("0", "out-of-bounds in indexed"));
    EXPECT_THAT(Run("local", {Word(bait)}), AnyOf("0", "out-of-bounds in local"));
  }
}

TEST_P(MemoryTest, OnlyAPointersLowBitsCountAfterAPhiASpillAndACall) {
  Start(GuestFromC(R"(
    int cell;
    __attribute__((noinline, weak)) char* same(char* p) { return p; }
    int poke(char* p, int n) {
      char* many[14];
      for (int i = 0; i < 14; ++i) many[i] = same(p);
      for (int i = 0; i < n; ++i) p = same(p);
      for (int i = 0; i < 14; ++i) ++*(volatile int*)many[i];
      return ++*(volatile int*)p;
    })",
                   "-O2"));
  const GuestAddress high_bits = ~GuestAddress{0} << (host::kIsArm ? 24 : 32);
  EXPECT_EQ(Run("poke", {Word(*module_->Lookup("cell") | high_bits), Int(3)}), "15");
}

TEST_P(MemoryTest, GuardsCoverDisplacementsAndWidthsAtBothEnds) {
  Start(GuestFromC(R"(
    typedef char Wide __attribute__((vector_size(16), aligned(1)));
    void wide(char* p) { *(volatile Wide*)p = (Wide){1}; }
    void ahead(volatile char* p) { p[4095] = 1; }
    void behind(volatile char* p) { p[-4095] = 1; }
    void far_ahead(volatile char* p) { p[0x10000000] = 1; }
    void far_behind(volatile char* p) { p[-0x10000000] = 1; })"));
  for (const char* name : {"wide", "ahead", "behind", "far_ahead", "far_behind"}) {
    for (const GuestAddress address : {GuestAddress{0}, ~GuestAddress{0}}) {
      EXPECT_EQ(Run(name, {Word(address)}), Concat("out-of-bounds in ", name));
    }
  }
}

TEST_P(MemoryTest, ANarrowLoadOfTheLastByteIsNoWiderThanItsType) {
  InstanceOptions options = SmallInstance();
  options.memory_bytes = kMemoryBytes / 2;
  Start(GuestFromC(R"(
    int byte(signed char* p) { return *p + 1; }
    double single(float* p) { return -*p; })"),
        options);
  EXPECT_EQ(Run("byte", {Word(kMemoryBytes / 2 - 1)}), "1");
  EXPECT_EQ(Run("single", {Word(kMemoryBytes / 2 - 4)}), "-0");
  EXPECT_EQ(Run("byte", {Word(kMemoryBytes / 2)}), "out-of-bounds in byte");
}

TEST_P(MemoryTest, OverflowingALocalDoesNotTouchAReturnAddress) {
  Start(GuestFromC(R"(
    __attribute__((noinline)) void smash(volatile char* p) {
      for (int i = -2000; i < 2000; ++i) p[i] = 0x41;
    }
    int run(int x) { char small[8]; smash(small); return x + small[0]; })"));
  EXPECT_EQ(Run("run", {Int(1)}), "66");
}

TEST_P(MemoryTest, BothStacksAreChecked) {
  Start(GuestFromC(R"(
    void* volatile sink;
    #define USE(p) sink = (void*)(p)
    struct Big { char bytes[3 << 19]; } big;
    int native(int n) { if (n == 0) return 0; int x = native(n - 1); USE(x); return x + 1; }
    int locals(int n) { char a[5000]; USE(a); if (n) locals(n - 1); USE(a); return n; }
    int huge(void) { char a[2 << 20]; USE(a); return 0; }
    int sized(unsigned long n) { char a[n]; USE(a); return 1; }
    int repeated(int n) { for (int i = 0; i < n; ++i) { char a[i % 7 + 9000]; USE(a); } return n; }
    int aligned(void) { _Alignas(4096) char a[1]; unsigned long p = (unsigned long)a;
                        __asm__("" : "+r"(p)); return p % 4096; }
    __attribute__((weak)) int take(struct Big b) { return b.bytes[0]; }
    int outgoing(void) { return take(big); })"));
  EXPECT_EQ(Run("native", {Int(-1)}), "stack-overflow in native");
  EXPECT_EQ(Run("native", {Int(1000)}), "1000");
  EXPECT_EQ(Run("locals", {Int(1000)}), "stack-overflow in locals");
  EXPECT_EQ(Run("locals", {Int(100)}), "100");
  EXPECT_EQ(Run("huge"), "stack-overflow in huge");
  EXPECT_EQ(Run("sized", {Word(2 << 20)}), "stack-overflow in sized");
  EXPECT_EQ(Run("sized", {Word(-64)}), "stack-overflow in sized");
  EXPECT_EQ(Run("sized", {Word(1000)}), "1");
  EXPECT_EQ(Run("repeated", {Int(5000)}), "5000");
  EXPECT_EQ(Run("aligned"), "0");
  EXPECT_EQ(Run("outgoing"), "stack-overflow in outgoing");
}

TEST_P(MemoryTest, ANativeFrameOfManyPagesCannotJumpItsGuard) {
  std::string params = "i32", args = "i32 1";
  for (int i = 0; i < 3000; ++i) AppendTo(params, ", i32"), AppendTo(args, ", i32 ", i);
  Start(GuestFromIr(Concat("define i32 @deep(", params, ") { %r = call i32 @deep(", args,
                           ")\n %s = add i32 %r, %2999\n ret i32 %s }\n",
                           "define i32 @run() { %r = call i32 @deep(", args, ")\n ret i32 %r }")));
  EXPECT_EQ(Run("run"), "stack-overflow in deep");
}

TEST_P(MemoryTest, VariadicAndByValueArgumentsArriveWhole) {
  Start(GuestFromC(R"(
    #include <stdarg.h>
    struct Pair { double a; long long b; };
    struct Big { int x[40]; };
    __attribute__((noinline)) double sum(int n, float skip, ...) {
      va_list list, copy;
      va_start(list, skip);
      va_copy(copy, list);
      double total = va_arg(copy, int) * 1000;
      while (n--) {
        total += va_arg(list, int);
        total += va_arg(list, double);
        total += va_arg(list, long long);
        struct Pair pair = va_arg(list, struct Pair);
        total += va_arg(list, long double);
        total += pair.a + pair.b + va_arg(list, struct Big).x[39];
      }
      return total;
    }
    #define GROUP 1, 2.0, 3LL, (struct Pair){4, 5}, 6.0L, big
    double variadic(void) { struct Big big; big.x[39] = 7; return sum(5, 0, GROUP, GROUP, GROUP, GROUP, GROUP); }
    __attribute__((weak)) int change(struct Big a, struct Big b) { return a.x[0] += 10 * b.x[39]++; }
    int copied(void) { struct Big big = {1}; big.x[39] = 2; return change(big, big) + 100 * big.x[0]; }
  )"));
  EXPECT_EQ(Run("variadic"), "1140");
  EXPECT_EQ(Run("copied"), "121");
}

TEST_P(MemoryTest, AMustTailCallKeepsItsCopiesAndUnnamedArguments) {
  Start(GuestFromIr(R"(
    %s = type [20 x i32]
    @one = global %s zeroinitializer
    @two = global i32 2
    define i32 @swap(ptr byval(%s) %a, ptr byval(%s) %b, i32 %n) {
      %done = icmp eq i32 %n, 0
      br i1 %done, label %end, label %more
    more:
      %m = sub i32 %n, 1
      %r = musttail call i32 @swap(ptr byval(%s) %b, ptr byval(%s) %a, i32 %m)
      ret i32 %r
    end:
      %x = load i32, ptr %a
      ret i32 %x }
    define i32 @swaps(i32 %n) {
      %r = call i32 @swap(ptr byval(%s) @one, ptr byval(%s) @two, i32 %n)
      ret i32 %r }
    define i32 @read(i32 %n, ...) { %list = alloca [3 x ptr]
      call void @llvm.va_start.p0(ptr %list)
      %x = va_arg ptr %list, i32
      ret i32 %x }
    define i32 @forward(i32 %n, ...) { %r = musttail call i32 (i32, ...) @read(i32 %n, ...)
      ret i32 %r }
    define i32 @forwards() { %r = call i32 (i32, ...) @forward(i32 0, i32 42)
      ret i32 %r })"));
  EXPECT_EQ(Run("swaps", {Int(100001)}), "2");
  EXPECT_EQ(Run("swaps", {Int(100000)}), "0");
  EXPECT_EQ(Run("forwards"), "42");
}

TEST_P(MemoryTest, EachInstanceStartsFromZerosAndInitialValuesOfItsOwn) {
  Start(GuestFromC(R"(
    #include <stdlib.h>
    int counter = 5, *pointer = &counter;
    _Thread_local int local = 10;
    __attribute__((constructor(102))) void second(void) { local *= 2; }
    __attribute__((constructor(101))) void first(void) { local += 1; }
    int step(void) { volatile int* fresh = malloc(64); return ++*pointer + ++local + fresh[9]++ * 100; })"));
  EXPECT_EQ(Run("step"), "29");
  EXPECT_EQ(Run("step"), "31");
  std::ranges::fill(*instance_->View(kMemoryBytes / 16, kMemoryBytes / 8), 0xff);
  instance_.reset();
  instance_ = *module_->Instantiate(SmallInstance());
  EXPECT_EQ(Run("step"), "29");
}

TEST_P(MemoryTest, TheHeapEndsAtTheLimit) {
  Start(GuestFromC(
      "#include <stdlib.h>\nvoid* kept; int get(size_t n) { return !!(kept = malloc(n)); }"));
  EXPECT_EQ(Run("get", {Word(kMemoryBytes)}), "0");
  EXPECT_EQ(Run("get", {Word(kMemoryBytes / 2)}), "1");
  EXPECT_EQ(module_->Instantiate({.memory_bytes = 1 << 16}).status().code(),
            absl::StatusCode::kResourceExhausted);
}

}  // namespace
}  // namespace floe
