#include <gmock/gmock.h>

#include <string>

#include "tests/input/bitcode/test_module.h"
#include "tests/support/test_function.h"

namespace floe {
namespace {

using testing::HasSubstr;

std::string Read(std::string_view llvm_ir, int version = 19) {
  return TestModule(Assemble(llvm_ir, version)).text();
}

std::string Refusal(std::string_view llvm_ir) { return TestModule(Assemble(llvm_ir)).error(); }

TEST(BodyTest, ArithmeticKeepsItsFlagsAndPredicates) {
  EXPECT_EQ(Read(R"(define i1 @f(i32 %a, double %x) {
                      %b = add nuw i32 %a, -7
                      %c = shl nsw i32 %b, 2
                      %d = sdiv exact i32 %c, %a
                      %e = or disjoint i32 %d, -2147483648
                      %y = frem fast double %x, 1.5
                      %p = icmp ule i32 %e, %a
                      %q = fcmp ugt double %y, %x
                      %r = select i1 %p, i1 %q, i1 true
                      ret i1 %r
                    })"),
            Canonical(R"(function @f(%a: i32, %x: f64) -> i1 {
                           %b = add nuw %a, -7
                           %c = shl nsw %b, 2
                           %d = sdiv exact %c, %a
                           %e = or disjoint %d, -2147483648
                           %y = frem %x, 1.5
                           %p = icmp ule %e, %a
                           %q = fcmp ugt %y, %x
                           %r = select %p, %q, 1
                           return %r
                         })"));
}

TEST(BodyTest, GepIsIndicesThenOneOffsetWithTypedAndOpaquePointers) {
  const char* source = R"(%S = type {i8, [10 x i32], [2 x %S]*}
                          define i8* @f(%S* %p, i32 %i) {
                            %item = getelementptr %S, %S* %p, i64 1, i32 1, i32 %i
                            %bytes = bitcast i32* %item to i8*
                            %before = getelementptr i8, i8* %bytes, i32 -4
                            ret i8* %before
                          })";
  for (const int version : {14, 19}) {
    EXPECT_EQ(Read(source, version), Canonical(R"(function @f(%p: i64, %i: i32) -> i64 {
                                                    %wide: i64 = sext %i
                                                    %row = index %p, %wide, 4
                                                    %item = offset %row, 60
                                                    %before = offset %row, 56
                                                    return %before
                                                  })"));
  }
}

TEST(BodyTest, GepFallsBackToArithmeticForLargeNumbers) {
  EXPECT_EQ(Read(R"(define ptr @f(ptr %p, i64 %i) {
                      %q = getelementptr [4294967296 x i8], ptr %p, i64 %i, i64 2147483648
                      ret ptr %q
                    })"),
            Canonical(R"(function @f(%p: i64, %i: i64) -> i64 {
                           %bytes = mul %i, 4294967296
                           %row = index %p, %bytes, 1
                           %q = add %row, 2147483648
                           return %q
                         })"));
}

TEST(BodyTest, VectorGepIsVectorArithmetic) {
  EXPECT_EQ(Read(R"(define <2 x ptr> @f(ptr %p, <2 x i32> %i) {
                      %q = getelementptr {i32, i32}, ptr %p, <2 x i32> %i, <2 x i32> <i32 1, i32 1>
                      ret <2 x ptr> %q
                    })"),
            Canonical(R"(function @f(%p: i64, %i: <2 x i32>) -> <2 x i64> {
                           %bases: <2 x i64> = splat %p
                           %wide: <2 x i64> = sext %i
                           %bytes = mul %wide, [8, 8]
                           %rows = add %bases, %bytes
                           %q = add %rows, [4, 4]
                           return %q
                         })"));
}

TEST(BodyTest, PhisBecomeEdgeArgumentsAndWeightsStayWithTheirEdges) {
  const char* source = R"(define i32 @f(i32 %n, i1 %c) {
                          entry:
                            switch i32 %n, label %loop [i32 1, label %done
                                                        i32 -2, label %done], !prof !0
                          loop:
                            %a = phi i32 [0, %entry], [%b, %loop]
                            %b = phi i32 [%a, %loop], [%n, %entry]
                            br i1 %c, label %loop, label %done, !prof !1
                          done:
                            %r = phi i32 [7, %entry], [%b, %loop], [7, %entry]
                            ret i32 %r
                          }
                          !0 = !{!"branch_weights", i32 5, i32 6, i32 -1}
                          !1 = !{!"branch_weights", i32 2000, i32 1})";
  for (const int version : {14, 19, 22}) {
    EXPECT_EQ(Read(source, version), Canonical(R"(function @f(%n: i32, %c: i1) -> i32 {
        switch %n, loop(0, %n) weight 5, 1: done(7) weight 6, -2: done(7) weight 4294967295
      loop(%a: i32, %b: i32):
        branch %c, loop(%b, %a) weight 2000, done(%b) weight 1
      done(%r: i32):
        return %r
      })"));
  }
}

TEST(BodyTest, AValueMayBeUsedBeforeTheBlockThatDefinesIt) {
  EXPECT_EQ(Read(R"(define i64 @f(ptr %p) {
                      br label %define
                    use:
                      %frozen = freeze i64 %number
                      %sum = add i64 %frozen, %number
                      ret i64 %sum
                    define:
                      %number = ptrtoint ptr %p to i64
                      br label %use
                    })"),
            Canonical(R"(function @f(%p: i64) -> i64 {
                           jump define
                         use:
                           %frozen = freeze %p
                           %sum = add %frozen, %p
                           return %sum
                         define:
                           jump use
                         })"));
}

TEST(BodyTest, UnreachableCodeMayDefineAValueAsItself) {
  EXPECT_THAT(Read(R"(define ptr @f() {
                        ret ptr null
                      dead:
                        %a = getelementptr i8, ptr %b, i64 0
                        %b = getelementptr i8, ptr %a, i64 0
                        ret ptr %b
                      })"),
              HasSubstr("return undef"));
}

TEST(BodyTest, OnlyConstantAllocasOfTheEntryAreSlots) {
  EXPECT_EQ(Read(R"(define void @f(i32 %n) {
                      %fixed = alloca i32, i32 3, align 128
                      %sized = alloca i16, i32 %n
                      store volatile ptr %sized, ptr %fixed, align 4
                      ret void
                    })"),
            Canonical(R"(function @f(%n: i32) {
                           %fixed = slot 12 align 128
                           %wide: i64 = zext %n
                           %bytes = mul %wide, 2
                           %sized = alloca %bytes, 1
                           store volatile %fixed, %sized align 4
                           return
                         })"));
}

TEST(BodyTest, ConstantExpressionsAreComputedOnceInTheEntry) {
  EXPECT_EQ(Read(R"(@g = external global [8 x i32]
                    define i64 @f() {
                      br label %next
                    next:
                      %a = load i64, ptr getelementptr (i32, ptr @g, i64 3), align 4
                      %b = add i64 %a, xor (i64 ptrtoint (ptr @g to i64), i64 4)
                      %c = mul i64 %b, xor (i64 ptrtoint (ptr @g to i64), i64 4)
                      ret i64 %c
                    })"),
            Canonical(R"(function @f() -> i64 {
                           %x = xor @g, 4
                           jump next
                         next:
                           %a: i64 = load @g+12 align 4
                           %b = add %a, %x
                           %c = mul %b, %x
                           return %c
                         })"));
}

TEST(BodyTest, ThreadLocalAddressesAreComputedWhereTheyAreUsed) {
  EXPECT_THAT(Read(R"(@t = thread_local global i8 0
                      define ptr @f() {
                        br label %next
                      next:
                        %p = call ptr @llvm.threadlocal.address.p0(ptr @t)
                        ret ptr %p
                      })"),
              HasSubstr("n1:\n  %0: i64 = tls.address @t\n  return %0"));
}

TEST(BodyTest, APairIsBuiltOnlyIfItIsUsedWhole) {
  EXPECT_EQ(Read(R"(define i1 @f(ptr %p, i32 %a) {
                      %sum = call {i32, i1} @llvm.sadd.with.overflow.i32(i32 %a, i32 1)
                      %b = extractvalue {i32, i1} %sum, 0
                      %swap = cmpxchg ptr %p, i32 %a, i32 %b release acquire
                      %done = extractvalue {i32, i1} %swap, 1
                      ret i1 %done
                    })"),
            Canonical(R"(function @f(%p: i64, %a: i32) -> i1 {
                           %sum: tuple = sadd.overflow %a, 1
                           %b: i32 = result %sum, 0
                           %overflowed: i1 = result %sum, 1
                           %swap: tuple = cmpxchg acq_rel %p, %a, %b align 4
                           %old: i32 = result %swap, 0
                           %done: i1 = result %swap, 1
                           return %done
                         })"));
  EXPECT_THAT(Read(R"(define {i8, i1} @f(i8 %a) {
                        %pair = call {i8, i1} @llvm.umul.with.overflow.i8(i8 %a, i8 %a)
                        ret {i8, i1} %pair
                      })"),
              HasSubstr("build %2, %3"));
}

TEST(BodyTest, NestedFieldsAreReachedOneLevelAtATime) {
  const std::string text = Read(R"(define {i8, [3 x i16]} @f({i8, [3 x i16]} %s, i16 %x) {
                                     %t = insertvalue {i8, [3 x i16]} %s, i16 %x, 1, 2
                                     ret {i8, [3 x i16]} %t
                                   })");
  EXPECT_THAT(text, testing::ContainsRegex("extractfield %0, 1\n.*insertfield %2, .*%1, 2\n"
                                           ".*insertfield %0, .*%3, 1\n"));
}

TEST(BodyTest, ShufflesKeepUndefinedLanesAndSplatsAreRecognised) {
  const std::string text = Read(R"(define <3 x i8> @f(<2 x i8> %v, i8 %x) {
      %one = insertelement <2 x i8> poison, i8 %x, i64 0
      %all = shufflevector <2 x i8> %one, <2 x i8> poison, <2 x i32> zeroinitializer
      %mixed = shufflevector <2 x i8> %v, <2 x i8> %all, <3 x i32> <i32 3, i32 poison, i32 0>
      ret <3 x i8> %mixed
    })");
  EXPECT_THAT(text, HasSubstr("splat %1"));
  EXPECT_THAT(text, HasSubstr("shuffle %0, %3, [3, _, 0]"));
}

TEST(CallTest, ADirectCallAddsWhatTheCalleeDeclares) {
  EXPECT_EQ(Read(R"(declare zeroext i8 @g(i8 signext, ptr, ...) cold
                    define void @f(i8 %a, ptr %p) {
                      %r = tail call i8 (i8, ptr, ...) @g(i8 %a, ptr byval([5 x i32]) %p, i32 3)
                      ret void
                    })"),
            Canonical(R"(function @f(%a: i8, %p: i64) {
              %r: i8 = call tail cold @g(%a signext, %p byval 20 align 4, i32 3) zeroext variadic
              return
            })"));
}

// Each mark's node, its sign and its slot.
std::string LifetimeMarks(std::string_view llvm_ir, int version = 19) {
  const TestModule module(Assemble(llvm_ir, version));
  Cfg cfg;
  EXPECT_TRUE(module.file().NewReader()->Read(module.id("f"), cfg).ok());
  std::string text;
  for (const LifetimeMark& mark : cfg.lifetime_marks()) {
    text += " n" + std::to_string(IndexOf(mark.node)) + (mark.begins ? "+" : "-");
    text += mark.address == kNo<Value> ? "?" : std::to_string(cfg[mark.address].a<uint32_t>());
  }
  return text;
}

TEST(IntrinsicTest, LifetimesAreMarkedWithAndWithoutASize) {
  const char* source = R"(declare void @llvm.lifetime.start.p0i8(i64, i8*)
                          declare void @llvm.lifetime.end.p0i8(i64, i8*)
                          define void @f() {
                            %a = alloca i8
                            %b = alloca [4 x i32]
                            %p = bitcast [4 x i32]* %b to i8*
                            call void @llvm.lifetime.start.p0i8(i64 16, i8* %p)
                            br label %next
                          next:
                            call void @llvm.lifetime.end.p0i8(i64 16, i8* %p)
                            call void @llvm.lifetime.start.p0i8(i64 1, i8* %a)
                            ret void
                          })";
  EXPECT_EQ(LifetimeMarks(source, 14), " n0+1 n1-1 n1+0");
  EXPECT_EQ(LifetimeMarks(R"(define void @f() {
                               %a = alloca i8
                               call void @llvm.lifetime.start.p0(ptr %a)
                               call void @llvm.lifetime.end.p0(ptr %a)
                               ret void
                             })",
                          22),
            " n0+0 n0-0");
}

TEST(IntrinsicTest, ALifeThatBeginsAtAComputedAddressMayBeAnySlots) {
  EXPECT_EQ(LifetimeMarks(R"(define void @f(ptr %p, i1 %c, i64 %n) {
                               %a = alloca i8
                               %dynamic = alloca i8, i64 %n
                               %either = select i1 %c, ptr %a, ptr %p
                               call void @llvm.lifetime.start.p0(i64 1, ptr %p)
                               call void @llvm.lifetime.start.p0(i64 1, ptr poison)
                               call void @llvm.lifetime.start.p0(i64 1, ptr %dynamic)
                               call void @llvm.lifetime.start.p0(i64 1, ptr %either)
                               call void @llvm.lifetime.end.p0(i64 1, ptr %either)
                               ret void
                             })"),
            " n0+?");
}

TEST(IntrinsicTest, HintsVanishAndQueriesFold) {
  EXPECT_EQ(Read(R"(define i64 @f(ptr %p, i64 %a) {
                      call void @llvm.assume(i1 true) ["align"(ptr %p, i64 8)]
                      call void @llvm.lifetime.start.p0(i64 4, ptr %p)
                      %b = call i64 @llvm.expect.i64(i64 %a, i64 0)
                      %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 0, i1 1, i1 0)
                      %c = call i64 @llvm.umin.i64(i64 %b, i64 %size)
                      %d = call i64 @llvm.ctlz.i64(i64 %c, i1 true)
                      call void @llvm.memcpy.p0.p0.i32(ptr align 8 %p, ptr align 2 %p, i32 9, i1 0)
                      ret i64 %d
                    })"),
            Canonical(R"(function @f(%p: i64, %a: i64) -> i64 {
                           %c = umin %a, -1
                           %d = ctlz %c, 1
                           memcpy %p, %p, 9 align 2
                           return %d
                         })"));
}

TEST(IntrinsicTest, OnlyAReassociableSumIsAReduction) {
  EXPECT_EQ(Read(R"(define float @f(float %x, <2 x float> %v) {
                      %y = call float @llvm.vector.reduce.fadd.v2f32(float %x, <2 x float> %v)
                      %z = call reassoc float @llvm.vector.reduce.fmul.v2f32(float %y, <2 x float> %v)
                      ret float %z
                    })"),
            Canonical(R"(function @f(%x: f32, %v: <2 x f32>) -> f32 {
                           %first: f32 = extractlane %v, 0
                           %partial = fadd %x, %first
                           %second: f32 = extractlane %v, 1
                           %y = fadd %partial, %second
                           %product: f32 = reduce fmul %v
                           %z = fmul %y, %product
                           return %z
                         })"));
}

TEST(IntrinsicTest, FrexpCallsTheLibraryWithASlotForTheExponent) {
  const std::string text = Read(R"(define i32 @f(float %x) {
                                     %both = call {float, i32} @llvm.frexp.f32.i32(float %x)
                                     %exponent = extractvalue {float, i32} %both, 1
                                     ret i32 %exponent
                                   })");
  EXPECT_THAT(text, HasSubstr("\"frexpf\"(%0, %s0)\n  %2: i32 = load %s0 align 4\n  return %2"));
}

TEST(IntrinsicTest, MaskedAccessesReadTheSameFromEveryVersion) {
  const char* source = R"(define void @f(ptr %p, <2 x i1> %m, <2 x i8> %v) {
      %w = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 2, <2 x i1> %m, <2 x i8> %v)
      call void @llvm.masked.store.v2i8.p0(<2 x i8> %w, ptr %p, i32 4, <2 x i1> %m)
      ret void
    }
    declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)
    declare void @llvm.masked.store.v2i8.p0(<2 x i8>, ptr, i32, <2 x i1>))";
  for (const int version : {19, 22}) {
    EXPECT_EQ(Read(source, version), Canonical(R"(function @f(%p: i64, %m: <2 x i1>, %v: <2 x i8>) {
                                                    %w: <2 x i8> = masked.load %p, %m, %v align 2
                                                    masked.store %p, %m, %w align 4
                                                    return
                                                  })"));
  }
}

TEST(IntrinsicTest, OlderNamesOfVectorIntrinsicsMeanTheSame) {
  const auto text_of = [](const std::string& name, const char* count, int version) {
    const std::string callee = "<4 x i8> @llvm." + name + ".v4i8";
    return TestModule(Assemble("declare " + callee + R"((<4 x i8>, <4 x i8>, i32)
        define <4 x i8> @f(<4 x i8> %a, <4 x i8> %b) {
          %r = call )" + callee + "(<4 x i8> %a, <4 x i8> %b, i32 " +
                                   count + ") ret <4 x i8> %r }",
                               version))
        .text();
  };
  EXPECT_THAT(text_of("vector.splice.right", "1", 22), HasSubstr("3, 4, 5, 6"));
  EXPECT_EQ(text_of("experimental.vector.splice", "-1", 14),
            text_of("vector.splice.right", "1", 22));
  EXPECT_EQ(text_of("vector.splice", "1", 19), text_of("vector.splice.left", "1", 22));
}

TEST(IntrinsicTest, WhatOnlyAnOptimiserWouldActOnIsTrue) {
  const TestModule module(Assemble(R"(define i1 @f(ptr %p) {
    call void @llvm.pcmarker(i32 1)
    %a = call i1 @llvm.experimental.widenable.condition()
    %b = call i1 @llvm.public.type.test(ptr %p, metadata !"T")
    %r = and i1 %a, %b
    ret i1 %r })"));
  EXPECT_THAT(module.text(), HasSubstr("and i1 true, i1 true"));
}

TEST(IntrinsicTest, SomeAreCallsOfALanguagesRuntime) {
  const TestModule module(Assemble(R"(define ptr @f(ptr %p, ptr %q) {
    call void @llvm.memmove.element.unordered.atomic(ptr align 4 %p, ptr align 4 %q, i32 8, i32 4)
    %r = call ptr @llvm.objc.retain(ptr %p)
    ret ptr %r })"));
  EXPECT_THAT(module.text(), HasSubstr("__llvm_memmove_element_unordered_atomic_4"));
  EXPECT_THAT(module.text(), HasSubstr("objc_retain"));
}

TEST(RefusalTest, NamesTheConstructWhereItIsUsed) {
  const std::string declarations = R"(declare void @llvm.wasm.rethrow()
                                      declare bfloat @half(ptr addrspace(1)))";
  const auto refusal_of = [&](const std::string& code) {
    return Refusal(declarations + "define void @f(ptr %p) {\n" + code + "\nret void }");
  };
  EXPECT_EQ(refusal_of(""), "");
  EXPECT_EQ(refusal_of("call void @llvm.wasm.rethrow()"),
            "unsupported intrinsic llvm.wasm.rethrow");
  EXPECT_EQ(Refusal("module asm \"# Nothing.\"\n"), "");
  EXPECT_EQ(Refusal("module asm \".text\"\n"), "unsupported module-level assembly '.text\\n'");
  EXPECT_EQ(refusal_of("load bfloat, ptr %p"), "unsupported type bfloat");
  EXPECT_EQ(refusal_of("load <vscale x 2 x i8>, ptr %p"), "unsupported scalable vector");
  EXPECT_EQ(refusal_of("load i9000, ptr %p"), "unsupported integer of more than 8192 bits");
  EXPECT_EQ(refusal_of("load i8, ptr addrspace(256) null"),
            "unsupported pointer into another address space");
  EXPECT_EQ(refusal_of("call win64cc void %p()"), "unsupported calling convention 79");
  EXPECT_THAT(refusal_of("alloca [2000000000 x i8]"), HasSubstr("local variable exceeds"));
}

}  // namespace
}  // namespace floe
