// Classes of characters, and the one locale that there is: "C".
//
// glibc's headers turn isalpha, tolower and the like into lookups in these tables, which run from
// -128 to 255 so that a plain char can index them.

#include "src/sandbox/libc/libc.h"

enum {
  kBlank = 0x1,
  kControl = 0x2,
  kPunctuation = 0x4,
  kAlphanumeric = 0x8,
  kUpper = 0x100,
  kLower = 0x200,
  kAlpha = 0x400,
  kDigit = 0x800,
  kHexDigit = 0x1000,
  kSpace = 0x2000,
  kPrintable = 0x4000,
  kGraphic = 0x8000,
};

enum {
  kVisible = kPrintable | kGraphic,
  kSymbol = kVisible | kPunctuation,
  kLetter = kVisible | kAlphanumeric | kAlpha,
  kOrigin = 128,
  kTableSize = kOrigin + 256,
};

#define RANGE(first, last) [kOrigin + (first)... kOrigin + (last)]

static const uint16_t kClasses[kTableSize] = {
    RANGE(0, '\b') = kControl,
    RANGE('\t', '\t') = kControl | kSpace | kBlank,
    RANGE('\n', '\r') = kControl | kSpace,
    RANGE('\r' + 1, ' ' - 1) = kControl,
    RANGE(' ', ' ') = kPrintable | kSpace | kBlank,
    RANGE('!', '/') = kSymbol,
    RANGE('0', '9') = kVisible | kAlphanumeric | kDigit | kHexDigit,
    RANGE(':', '@') = kSymbol,
    RANGE('A', 'F') = kLetter | kUpper | kHexDigit,
    RANGE('G', 'Z') = kLetter | kUpper,
    RANGE('[', '`') = kSymbol,
    RANGE('a', 'f') = kLetter | kLower | kHexDigit,
    RANGE('g', 'z') = kLetter | kLower,
    RANGE('{', '~') = kSymbol,
    RANGE(127, 127) = kControl,
};

const uint16_t* const* __ctype_b_loc(void) {
  static const uint16_t* const kTable = kClasses + kOrigin;
  return &kTable;
}

static NOINLINE int Classes(int c, int wanted) { return kClasses[kOrigin + (uint8_t)c] & wanted; }

int isalnum(int c) { return Classes(c, kAlphanumeric); }
int isalpha(int c) { return Classes(c, kAlpha); }
int isblank(int c) { return Classes(c, kBlank); }
int iscntrl(int c) { return Classes(c, kControl); }
int isdigit(int c) { return Classes(c, kDigit); }
int isgraph(int c) { return Classes(c, kGraphic); }
int islower(int c) { return Classes(c, kLower); }
int isprint(int c) { return Classes(c, kPrintable); }
int ispunct(int c) { return Classes(c, kPunctuation); }
int isspace(int c) { return Classes(c, kSpace); }
int isupper(int c) { return Classes(c, kUpper); }
int isxdigit(int c) { return Classes(c, kHexDigit); }

// Changes the case of the 26 letters from `a` on. A negative char becomes its unsigned twin.
static NOINLINE int ChangeCase(int c, int a) {
  if (c >= -kOrigin && c < EOF) return c + 256;
  return (unsigned)c - a < 26 ? c ^ ('a' - 'A') : c;
}

int tolower(int c) { return ChangeCase(c, 'A'); }
int toupper(int c) { return ChangeCase(c, 'a'); }

// Filled on first use, which takes less bitcode than its contents would.
typedef struct {
  const int32_t* origin;
  int32_t entries[kTableSize];
} CaseTable;

static NOINLINE const int32_t** Fill(CaseTable* table, int a) {
  for (int i = 0; i < kTableSize; ++i) table->entries[i] = ChangeCase(i - kOrigin, a);
  table->origin = table->entries + kOrigin;
  return &table->origin;
}

const int32_t** __ctype_tolower_loc(void) {
  static CaseTable table;
  return table.origin ? &table.origin : Fill(&table, 'A');
}

const int32_t** __ctype_toupper_loc(void) {
  static CaseTable table;
  return table.origin ? &table.origin : Fill(&table, 'a');
}

char* setlocale(int category, const char* name) {
  const bool is_c = !name || !*name || !strncmp(name, "C", 2) || !strncmp(name, "POSIX", 6);
  return is_c ? "C" : NULL;
}

// A struct lconv: the decimal point, nine empty strings, and numbers that are all "not available".
const void* localeconv(void) {
  static const struct {
    const char* texts[10];
    char numbers[14];
  } kConventions = {{".", [1 ... 9] = ""}, {[0 ... 13] = CHAR_MAX}};
  return &kConventions;
}
