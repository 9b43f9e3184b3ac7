// Each claim is tested on both writers: the object as it is, and the text through GNU as. Modules
// come from LLVM IR, and their functions get code that is written here by hand.

#include <elf.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "src/input/module_file.h"
#include "src/link/elf/assembly_writer.h"
#include "src/link/elf/elf_writer.h"
#include "src/support/strings.h"
#include "src/target/arm32/elf.h"
#include "src/target/x86_64/elf.h"
#include "tests/support/shell.h"

namespace floe {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

// A few x86-64 instructions, as bytes or as text.
void Put(CodeBuffer& out, std::string_view bytes, std::string_view /*text*/) {
  out.Commit(std::copy(bytes.begin(), bytes.end(), out.Reserve()));
}
void Put(AssemblyText& out, std::string_view /*bytes*/, std::string_view text) {
  out.Append("\t", text, "\n");
}
uint8_t* PutWithField(CodeBuffer& out, std::string_view opcode) {
  uint8_t* field = std::copy(opcode.begin(), opcode.end(), out.Reserve());
  out.Commit(std::fill_n(field, 4, 0));
  return field;
}
void Call(CodeBuffer& out, SymbolId callee) {
  out.Relocate(PutWithField(out, "\xe8"), RelocKind::kCall, callee, -4);
}
void Call(AssemblyText& out, SymbolId callee) {
  out.Append("\tcall ").AppendSymbol(callee).Append("@PLT\n");
}
void LoadAddress(CodeBuffer& out, CodeLabel label) {
  out.Relocate(PutWithField(out, "\x48\x8d\x0d"), RelocKind::kRelative32, label, -4);
}
void LoadAddress(AssemblyText& out, CodeLabel label) {
  out.Append("\tleaq ").AppendLabel(label).Append("(%rip), %rcx\n");
}

// A function's name says what it does:
//   call.NAME    calls the global NAME, or else the helper, with a frame of its own
//   pick         returns 10 or 20 as its argument is 0 or 1, through a jump table
//   self         returns its own address, as an ifunc's resolver may
//   other names  return their length
template <typename Output>
void Generate(Cfg& cfg, Output& out) {
  const Module& module = cfg.module();
  const std::string_view name = module.globals[cfg.function()].name;
  const auto return_number = [&](uint8_t number) {
    Put(out, Concat("\x31\xc0\xb0", std::string(1, number), "\xc3"),
        Concat("xorl %eax, %eax; movb $", unsigned{number}, ", %al; ret"));
  };
  if (name.starts_with("call.")) {
    cfg.Helper(name.substr(5));
    SymbolId callee = HelperSymbol(0);
    for (const GlobalId id : module.globals.ids()) {
      if (module.globals[id].name == name.substr(5) && name != "call.abs") callee = SymbolOf(id);
    }
    Put(out, "\x53", "pushq %rbx");
    out.Frame(Cfi::DefCfaOffset(16));
    out.Frame(Cfi::Offset(3, -16));
    Call(out, callee);
    Put(out, "\x5b", "popq %rbx");
    out.Frame(Cfi::DefCfa(7, 8));
    out.Frame(Cfi::Restore(3));
    Put(out, "\xc3", "ret");
  } else if (name == "pick") {
    const CodeLabel table = out.NewLabel();
    const CodeLabel arms[] = {out.NewLabel(), out.NewLabel()};
    LoadAddress(out, table);
    Put(out, "\x48\x63\x04\xb9\x48\x01\xc8\xff\xe0",
        "movslq (%rcx,%rdi,4), %rax; addq %rcx, %rax; jmp *%rax");
    out.AddJumpTable(table, arms);
    for (const int i : {0, 1}) {
      out.Bind(arms[i]);
      return_number(10 + 10 * i);
    }
    int next_arm = 0;
    for (const GlobalId id : module.globals.ids()) {
      if (module.globals[id].kind == GlobalKind::kLabel && next_arm < 2) {
        out.BindSymbol(id, arms[next_arm++]);
      }
    }
  } else if (name == "self") {
    const CodeLabel body = out.NewLabel();
    LoadAddress(out, body);
    Put(out, "\x48\x89\xc8\xc3", "movq %rcx, %rax; ret");
    out.Bind(body);
    return_number(77);
  } else {
    return_number(name.size());
  }
}

class WritersTest : public testing::TestWithParam<bool> {
 protected:
  static bool is_text() { return GetParam(); }

  absl::Status Write(const Module& module, std::string& output) const {
    CompiledModule compiled;
    compiled.CopySymbols(module);
    ObjectPlan plan(compiled, target_, options_);
    if (absl::Status status = plan.Compute(); !status.ok()) return status;
    const AssemblyNames names = AssemblyNamesFor(plan);
    Arena arena;
    Cfg cfg;
    CodeBuffer buffer;
    AssemblyText text;
    std::vector<FunctionText> texts;
    for (const GlobalId function : plan.functions()) {
      cfg.Reset(module, function);
      if (is_text()) {
        text.Reset(names, cfg);
        Generate(cfg, text);
        texts.push_back(text.Finish(arena));
      } else {
        buffer.Reset();
        Generate(cfg, buffer);
        compiled.functions.emplace_back(buffer.Finish(cfg.helpers(), arena)).symbol = function;
      }
    }
    const auto sink = [&](std::string_view bytes) { output += bytes; };
    return is_text() ? WriteAssembly(plan, names, texts, sink) : WriteObject(compiled, plan, sink);
  }

  absl::Status TryBuild(const std::string& ir, const std::string& object = "t.o") const {
    Save("t.ll", ir);
    const std::string bitcode = Shell("llvm-as-19 t.ll -o -");
    const auto file = OpenModule(bitcode);
    if (!file.ok()) return file.status();
    std::string output;
    if (absl::Status status = Write((*file)->module(), output); !status.ok()) {
      EXPECT_EQ(output, "");
      return status;
    }
    Save(is_text() ? "t.s" : object, output);
    if (is_text())
      Shell(Concat("as --fatal-warnings --", target_.abi->pointer_bytes * 8, " t.s -o ", object));
    EXPECT_EQ(Shell("readelf -aW " + object + " 2>&1 >/dev/null"), "");
    return absl::OkStatus();
  }
  void Build(const std::string& ir, const std::string& object = "t.o") const {
    ASSERT_EQ(TryBuild(ir, object), absl::OkStatus());
  }
  std::string Refusal(const std::string& ir) const { return std::string(TryBuild(ir).message()); }

  // Links the objects with a C program, and returns what that prints.
  static std::string RunWith(const std::string& program, const std::string& objects = "t.o") {
    Save("main.c", "int printf(const char*, ...);\n" + program);
    return Shell("gcc -pie -Wl,--fatal-warnings main.c " + objects + " -o main && ./main");
  }

  // Each symbol's flags, section, size and name.
  static std::string Symbols() { return Shell("objdump -t t.o | cut -c18- | tr -s ' \\t' ' '"); }
  static std::string Sections() { return Shell("readelf -SW t.o | tr -s ' '"); }

  SectionOptions options_;
  ElfTarget target_ = x86_64::kElfTarget;
};

INSTANTIATE_TEST_SUITE_P(, WritersTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "Text" : "Object"; });

TEST_P(WritersTest, EachKindOfVariableGoesToItsSection) {
  Build(R"(
    @data = global i32 1
    @bss = global [100 x i8] zeroinitializer
    @rodata = constant i32 0
    @relro = constant ptr @data
    @tdata = thread_local global i32 1
    @tbss = thread_local global i64 0
    @shared = common global i64 0, align 8
    @string = internal unnamed_addr constant [3 x i8] c"hi\00"
    @inner_zero = internal unnamed_addr constant [3 x i8] c"\00i\00"
    @word = internal unnamed_addr constant i64 -1, align 8
    @custom = global i32 0, section "mine"
    @custom_constant = constant i32 5, section "mine"
    @custom_zero = global i32 0, section ".bss.mine")");
  const std::string symbols = Symbols();
  for (const char* pattern :
       {R"(\.data 0*4 data)", R"(\.bss 0*64 bss)", R"(\.rodata 0*4 rodata)",
        R"(\.data\.rel\.ro 0*8 relro)", R"(\.tdata 0*4 tdata)", R"(\.tbss 0*8 tbss)",
        R"(\*COM\* 0*8 shared)", R"(\.rodata\.str1\.1 0*3 string)", R"(\.rodata 0*3 inner_zero)",
        R"(\.rodata\.cst8 0*8 word)", "mine 0*4 custom_constant"}) {
    EXPECT_THAT(symbols, ContainsRegex(pattern));
  }
  const std::string sections = Sections();
  EXPECT_THAT(sections, ContainsRegex(" mine PROGBITS [0-9a-f ]* WA "));
  EXPECT_THAT(sections, HasSubstr(".bss.mine NOBITS"));
  EXPECT_THAT(sections, ContainsRegex(R"(\.note\.GNU-stack PROGBITS [0-9a-f ]*)"
                                      "\n"));
}

TEST_P(WritersTest, OnlyATargetThatHasLargeSectionsFlagsThem) {
  const std::string ir = R"(@x = global i32 1, section ".ldata")";
  Build(ir);
  EXPECT_THAT(Sections(), ContainsRegex(R"(\.ldata PROGBITS [0-9a-f ]* WAl )"));

  target_ = arm32::kElfTarget;
  Save("t.ll", ir);
  const std::string bitcode = Shell("llvm-as-19 t.ll -o -");
  std::string output;
  const auto file = OpenModule(bitcode, {.triple = target_.abi->triple});
  ASSERT_EQ(Write(file.value()->module(), output), absl::OkStatus());
  Save(is_text() ? "t.s" : "t.o", output);
  if (is_text()) Shell("arm-linux-gnueabihf-as --fatal-warnings t.s -o t.o");
  EXPECT_THAT(Sections(), ContainsRegex(R"(\.ldata PROGBITS [0-9a-f ]* WA )"));
}

TEST_P(WritersTest, SymbolsKeepTheirLinkageAndOnlyUsedDeclarationsAppear) {
  Build(R"(
    @weak = weak global i8 1
    @hidden = hidden global i8 1
    @protected = protected global i8 1
    @internal = internal global i8 1
    @private = private global i8 1
    @maybe = extern_weak global i8
    @near = external hidden global i8
    @unused = external hidden global i8
    @uses = global [3 x ptr] [ptr @maybe, ptr @near, ptr @private]
    define linkonce_odr void @inline() { ret void })");
  const std::string symbols = Shell("readelf -sW t.o | tr -s ' '");
  for (const char* pattern :
       {"OBJECT WEAK DEFAULT [0-9]+ weak", "OBJECT GLOBAL HIDDEN [0-9]+ hidden",
        "OBJECT GLOBAL PROTECTED [0-9]+ protected", "OBJECT LOCAL DEFAULT [0-9]+ internal",
        "NOTYPE WEAK DEFAULT UND maybe", "NOTYPE GLOBAL HIDDEN UND near",
        "5 FUNC WEAK DEFAULT [0-9]+ inline"}) {
    EXPECT_THAT(symbols, ContainsRegex(pattern));
  }
  EXPECT_THAT(symbols, Not(ContainsRegex("unused|private")));
}

TEST_P(WritersTest, AddressesAndDifferencesInDataAreRight) {
  Build(R"(
    @one = private unnamed_addr constant [4 x i8] c"one\00"
    @two = private unnamed_addr constant [4 x i8] c"t\22\5C\00"
    @pointers = constant {i8, ptr, [70000 x i8], ptr}
        {i8 7, ptr getelementptr (i8, ptr @one, i64 1), [70000 x i8] zeroinitializer, ptr @two}
    @relative = constant [2 x i32] [
        i32 trunc (i64 sub (i64 ptrtoint (ptr @one to i64), i64 ptrtoint (ptr @relative to i64)) to i32),
        i32 trunc (i64 sub (i64 ptrtoint (ptr @two to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]
    @first = constant ptr blockaddress(@pick, %a)
    @span = constant i16 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@pick, %b) to i64),
                                         i64 ptrtoint (ptr blockaddress(@pick, %a) to i64)) to i16)
    define void @pick(ptr %p) { indirectbr ptr %p, [label %a, label %b]
      a: ret void
      b: ret void })");
  EXPECT_EQ(RunWith(R"(
    extern struct { char c; char* p; char gap[70000]; char* q; } pointers;
    extern int relative[], (*first)(void), pick(long);
    extern short span;
    int main() {
      printf("%d %s %s %s %s ", pointers.c, pointers.p, pointers.q, (char*)relative + relative[0],
             (char*)relative + relative[1]);
      printf("%d %d %d %d", pick(0), pick(1), first(), ((int (*)(void))((char*)first + span))());
    })"),
            "7 ne t\"\\ one t\"\\ 10 20 10 20");
}

TEST_P(WritersTest, AliasesAndIfuncsResolve) {
  Build(R"(
    @pair = internal global [2 x i32] [i32 1, i32 2]
    @whole = private alias [2 x i32], ptr @pair
    @second = alias i32, getelementptr (i8, ptr @whole, i64 4)
    @other = weak alias i32 (), ptr @seven__
    @chosen = ifunc i32 (), ptr @self
    @secret = private ifunc i32 (), ptr @self
    define internal void @seven__() { ret void }
    define void @call.secret() { ret void }
    define internal ptr @self() { ret ptr null })");
  EXPECT_EQ(RunWith(R"(extern int second, other(), chosen(), secret() asm("call.secret");
                       int main() { printf("%d %d %d %d", second, other(), chosen(), secret()); })"),
            "2 7 77 77");
  EXPECT_THAT(Symbols(), ContainsRegex(R"(O \.data 0*4 second)"));
}

TEST_P(WritersTest, TheLinkerKeepsOneCopyOfAComdat) {
  const std::string ir = R"(
    $pick = comdat any
    $unrelated = comdat any
    @count = linkonce_odr global i32 4, comdat($unrelated)
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}]
        [{i32, ptr, ptr} {i32 65535, ptr @greet, ptr @count}]
    declare void @greet()
    define void @pick() comdat { ret void })";
  Build(ir, "t.o");
  Build(ir, "u.o");
  EXPECT_EQ(RunWith(R"(extern int count, pick(long);
                       void greet() { printf("once "); }
                       int main() { printf("%d %d", count, pick(1)); })",
                    "t.o u.o"),
            "once 4 20");
}

TEST_P(WritersTest, ConstructorsAndDestructorsRunByPriority) {
  Build(R"(
    @llvm.global_ctors = appending global [3 x {i32, ptr, ptr}] [
        {i32, ptr, ptr} {i32 65535, ptr @c, ptr null}, {i32, ptr, ptr} {i32 1000, ptr @b, ptr null},
        {i32, ptr, ptr} {i32 200, ptr @a, ptr null}]
    @llvm.global_dtors = appending global [2 x {i32, ptr, ptr}] [
        {i32, ptr, ptr} {i32 200, ptr @a, ptr null}, {i32, ptr, ptr} {i32 65535, ptr @c, ptr null}]
    declare void @a()
    declare void @b()
    declare void @c())");
  EXPECT_EQ(RunWith(R"(void a() { printf("a"); } void b() { printf("b"); } void c() { printf("c"); }
                       int main() { printf("-"); })"),
            "abc-ca");
}

TEST_P(WritersTest, TheUnwinderWalksThroughAFunction) {
  Build(R"(
    declare void @inner()
    define void @call.inner() { ret void })");
  EXPECT_EQ(RunWith(R"(int backtrace(void**, int), outer() asm("call.inner");
                       int inner() { void* frames[32]; return backtrace(frames, 32); }
                       int main() { printf("%d", outer() - inner()); })"),
            "1");
}

TEST_P(WritersTest, AHelperBindsToTheModulesOwnFunctionOfThatName) {
  const std::string caller = "define void @call.abs() { ret void }\n";
  const std::string program = R"(int f(int) asm("call.abs"); int main() { printf("%d", f(-9)); })";
  Build(caller);
  EXPECT_EQ(RunWith(program), "9");
  Build(caller + "define internal void @abs() { ret void }");
  EXPECT_EQ(RunWith(program), "3");
}

TEST_P(WritersTest, NamesMayHoldAnyByte) {
  std::string ir = "@table = global [255 x ptr] [";
  std::string definitions;
  std::string declarations;
  for (int byte = 1; byte < 256; ++byte) {
    const std::string name = Concat("x\\", absl::Hex(byte, absl::kZeroPad2), "y");
    AppendTo(ir, byte == 1 ? "" : ", ", "ptr @\"call.", name, "\"");
    AppendTo(definitions, "$\"", name, "\" = comdat any\ndefine void @\"", name,
             "\"() section \".text.", name, "\" comdat { ret void }\n");
    AppendTo(declarations, "declare void @\"", name, "\"()\ndefine internal void @\"call.", name,
             "\"() { ret void }\n");
  }
  Build(definitions + R"(
    @"%rax" = weak hidden global i8 1
    @.Lg0 = global ptr @.text
    @.L_g0 = common global i8 0
    @.L0_g0 = common global i8 0
    @.L1_g0 = common global i8 0
    @.text = internal global ptr @"%rax")",
        "u.o");
  Build(ir + "]\n" + declarations);
  EXPECT_EQ(RunWith(R"(extern int (*table[])();
                       int main() { int n = 0; for (int i = 0; i < 255; ++i) n += table[i]();
                                    printf("%d", n); })",
                    "t.o u.o"),
            "765");
  EXPECT_THAT(Shell("nm t.o"), Not(HasSubstr(" w ")));
}

TEST_P(WritersTest, ALongNameLinksAsAnyOther) {
  const std::string name(1000, 'n');
  Build(Concat("declare void @", name, "()\ndefine void @call.", name, "() { ret void }\n",
               "@entry = global ptr @call.", name));
  EXPECT_EQ(RunWith(Concat("extern int (*entry)(); int ", name, "() { return 42; }",
                           R"(int main() { printf("%d", entry()); })")),
            "42");
}

TEST_P(WritersTest, SeparateSectionsLetTheLinkerDropWhatIsUnused) {
  options_ = {.function_sections = true, .data_sections = true};
  Build(R"(
    @kept = global i32 3
    @dropped_data = global i32 4
    define void @pick() { ret void }
    define void @dropped_code() { ret void })");
  EXPECT_EQ(RunWith(R"(extern int kept, pick(long); int main() { printf("%d", kept + pick(0)); })",
                    "-Wl,--gc-sections t.o"),
            "13");
  EXPECT_THAT(Shell("nm main"), Not(HasSubstr("dropped")));
}

TEST_P(WritersTest, ThereMayBeMoreSectionsThanSixteenBitsCanNumber) {
  options_.data_sections = true;
  std::string ir;
  for (int i = 0; i < 66000; ++i) AppendTo(ir, "@v", i, " = global i32 ", i + 1, "\n");
  Build(ir + "@last = global ptr @local\n@local = private global i32 5");
  EXPECT_EQ(RunWith(R"(extern int v0, v65275, v65517, v65999, *last;
                       int main() { printf("%d %d %d %d %d", v0, v65275, v65517, v65999, *last); })"),
            "1 65276 65518 66000 5");
}

TEST_P(WritersTest, Elf32KeepsAddendsInTheirFields) {
  target_.machine = EM_386;
  Abi abi = *target_.abi;
  abi.pointer_bytes = 4;
  target_.abi = &abi;
  target_.has_explicit_addends = false;
  target_.relocation_type = [](RelocKind kind) {
    RelocationType type = arm32::kElfTarget.relocation_type(kind);
    type.number = kind == RelocKind::kAbsolute32 ? R_386_32 : R_386_PC32;
    return type;
  };
  Build(R"(
    target datalayout = "e-p:32:32"
    @base = global [2 x i32] [i32 1, i32 2]
    @local = private global i32 3
    @pointers = constant [3 x i32] [
        i32 ptrtoint (ptr getelementptr (i8, ptr @base, i32 4) to i32), i32 ptrtoint (ptr @local to i32),
        i32 sub (i32 ptrtoint (ptr @local to i32), i32 ptrtoint (ptr @pointers to i32))], section "out")");
  EXPECT_THAT(Sections(), HasSubstr(".relout REL "));
  EXPECT_THAT(Shell("ld -m elf_i386 -e 0 -Tdata=0x3000 --section-start=out=0x1000 t.o -o t && "
                    "readelf -x out t"),
              HasSubstr("04300000 08300000 08200000"));
}

TEST_P(WritersTest, WhatElfCannotExpressIsRefusedByName) {
  EXPECT_EQ(
      Refusal(R"(
      @a = external global i8
      @b = external global i8
      @"the\0Agap" = global i64 sub (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @b to i64)))"),
      "in global 'the\\ngap': unsupported difference between addresses in different sections");
  EXPECT_THAT(Refusal("@a = global i8 0\n@b = global i16 ptrtoint (ptr @a to i16)"),
              HasSubstr("in global 'b': unsupported"));
  EXPECT_THAT(Refusal(R"(@a = global i8 0, section "a\00b")"), HasSubstr("zero byte"));
}

TEST_P(WritersTest, OnlyTextRefusesASymbolWithASectionsName) {
  EXPECT_EQ(Refusal(R"(@same = global i8 0, section "same")"),
            is_text() ? "in global 'same': GNU as can't give a symbol a section's name; use "
                        "-filetype=obj"
                      : "");
}

}  // namespace
}  // namespace floe
