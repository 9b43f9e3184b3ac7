// The printf family. The host turns floats into digits; the rest is done here.

#include "src/sandbox/libc/libc.h"
#include "src/sandbox/libc/stream.h"

// Text collects in a buffer. When that is full, a stream takes it, or else the rest is only
// counted.
typedef struct {
  char* buffer;
  size_t room, used;
  FILE* stream;
  uint64_t total;
  bool has_failed;
} Output;

// In the order of kFlagLetters.
enum { kLeft = 1, kPlus = 2, kBlank = 4, kAlternate = 8, kZeros = 16 };
static const char kFlagLetters[] = "-+ #0'";

typedef struct {
  unsigned flags;
  size_t width;
  // Negative if none is given.
  int precision;
  Modifiers modifiers;
  char conversion;
} Field;

static void Fail(Output* out, int error) {
  errno = error;
  out->has_failed = true;
}

static NOINLINE void Flush(Output* out) {
  out->has_failed |= fwrite(out->buffer, 1, out->used, out->stream) != out->used;
  out->used = 0;
}

// Writes `text`, or `size` times `filler` if that is not 0.
static NOINLINE void Write(Output* out, const char* text, char filler, size_t size) {
  out->total += size;
  for (size_t done = 0; done < size;) {
    const size_t piece = MIN(size - done, out->room - out->used);
    if (filler) {
      memset(out->buffer + out->used, filler, piece);
    } else {
      memcpy(out->buffer + out->used, text + done, piece);
    }
    out->used += piece;
    done += piece;
    if (done == size || !out->stream) return;
    Flush(out);
  }
}

// Writes the prefix, at least `zeros` zeros and the body, padded to the field's width.
static NOINLINE void WriteField(Output* out, const Field* field, const char* prefix,
                                size_t prefix_size, size_t zeros, const char* body, size_t size) {
  const size_t length = prefix_size + zeros + size;
  size_t padding = field->width > length ? field->width - length : 0;
  if (padding > 0 && !(field->flags & kLeft)) {
    if (field->flags & kZeros) {
      zeros += padding;
    } else {
      Write(out, NULL, ' ', padding);
    }
    padding = 0;
  }
  if (prefix_size > 0) Write(out, prefix, 0, prefix_size);
  if (zeros > 0) Write(out, NULL, '0', zeros);
  Write(out, body, 0, size);
  if (padding > 0) Write(out, NULL, ' ', padding);
}

static NOINLINE void WriteText(Output* out, Field* field, const char* text, size_t size) {
  field->flags &= ~kZeros;
  WriteField(out, field, NULL, 0, 0, text, size);
}

// Puts a number's sign and then, if it is hexadecimal, its "0x" in `prefix`. Returns their size.
static NOINLINE size_t MakePrefix(char* prefix, const Field* field, bool is_negative, bool is_hex) {
  size_t size = 0;
  if (is_negative || field->flags & (kPlus | kBlank)) {
    prefix[size++] = is_negative ? '-' : field->flags & kPlus ? '+' : ' ';
  }
  if (is_hex) {
    prefix[size++] = '0';
    prefix[size++] = IsUpper(field->conversion) ? 'X' : 'x';
  }
  return size;
}

static NOINLINE void WriteInteger(Output* out, Field* field, uint64_t value) {
  const char kind = ToLower(field->conversion);
  const bool is_signed = kind == 'd' || kind == 'i';
  const unsigned unused_bits = 64 - CHAR_BIT * field->modifiers.integer_size;
  const bool is_negative = is_signed && (int64_t)(value << unused_bits) < 0;
  value = (is_negative ? -value : value) << unused_bits >> unused_bits;
  if (!is_signed && kind != 'p') field->flags &= ~(kPlus | kBlank);
  if (field->precision >= 0) field->flags &= ~kZeros;

  const unsigned base = is_signed || kind == 'u' ? 10 : kind == 'o' ? 8 : 16;
  const bool is_alternate = field->flags & kAlternate || kind == 'p';
  char prefix[3];
  const size_t prefix_size =
      MakePrefix(prefix, field, is_negative, is_alternate && base == 16 && value != 0);

  char digits[22], *const end = digits + sizeof digits, *first = end;
  const char ten = IsUpper(field->conversion) ? 'A' : 'a';
  for (uint64_t rest; value != 0; value = rest) {
    rest = base == 10 ? value / 10 : value >> (base == 8 ? 3 : 4);
    const unsigned digit = value - rest * base;
    *--first = digit < 10 ? '0' + digit : ten + (digit - 10);
  }
  const int size = end - first;
  const int zeros = (field->precision < 0 ? 1 : field->precision) - size;
  WriteField(out, field, prefix, prefix_size, MAX(zeros, is_alternate && base == 8), first, size);
}

static NOINLINE void WriteFloat(Output* out, Field* field, const void* value) {
  if (field->precision > kMaxFloatPrecision) return Fail(out, EOVERFLOW);
  // Few numbers need the second round.
  for (size_t room = 64, size;; room = size + 1) {
    char text[room];
    size = __floe_format_float(text, room, value, field->modifiers.long_count > 1,
                               field->conversion, field->precision, field->flags & kAlternate);
    if (size >= room) continue;
    const bool is_negative = text[0] == '-', is_finite = IsDigit(text[is_negative]);
    const bool is_hex = is_finite && ToLower(field->conversion) == 'a';
    if (!is_finite) field->flags &= ~kZeros;
    char prefix[3];
    const size_t skipped = is_negative + 2 * is_hex;
    return WriteField(out, field, prefix, MakePrefix(prefix, field, is_negative, is_hex), 0,
                      text + skipped, size - skipped);
  }
}

static NOINLINE void WriteString(Output* out, Field* field, const char* text) {
  const size_t limit = field->precision < 0 ? SIZE_MAX : (size_t)field->precision;
  if (!text) text = limit >= sizeof "(null)" - 1 ? "(null)" : "";
  WriteText(out, field, text, strnlen(text, limit));
}

NOINLINE int __floe_read_count(const char** format) {
  int64_t count = 0;
  for (; IsDigit(**format); ++*format) count = MIN(count * 10 + (**format - '0'), INT_MAX);
  return count;
}

NOINLINE Modifiers __floe_read_modifiers(const char** format) {
  for (Modifiers modifiers = {sizeof(int), 0};; ++*format) {
    const char letter = **format;
    if (letter == 'h') {
      modifiers.integer_size = modifiers.integer_size == sizeof(int) ? sizeof(short) : 1;
    } else if (letter == 'l' || letter == 'z' || letter == 't') {
      modifiers.integer_size = modifiers.long_count++ ? sizeof(long long) : sizeof(long);
    } else if (letter == 'L' || letter == 'q' || letter == 'j') {
      modifiers = (Modifiers){sizeof(long long), 2};
    } else {
      return modifiers;
    }
  }
}

// Both targets put the low bytes first.
NOINLINE void __floe_store_integer(void* to, uint64_t value, Modifiers modifiers) {
  memcpy(to, &value, modifiers.integer_size);
}

// Takes an integer or a pointer. Each va_arg costs much bitcode, so all such arguments come here.
static NOINLINE uint64_t NextInteger(va_list* arguments, size_t size) {
  return size > sizeof(long) ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned long);
}

INLINE int ReadCountOrStar(const char** format, va_list* arguments) {
  if (**format != '*') return __floe_read_count(format);
  ++*format;
  return NextInteger(arguments, sizeof(int));
}

// Reads what follows a '%'.
static Field ReadField(const char** format, va_list* arguments) {
  Field field = {.precision = -1};
  for (const char* flag; **format <= '0' && *(flag = strchrnul(kFlagLetters, **format));
       ++*format) {
    field.flags |= 1 << (flag - kFlagLetters);
  }
  const int width = ReadCountOrStar(format, arguments);
  if (width < 0) field.flags |= kLeft;
  field.width = width < 0 ? -(size_t)width : (size_t)width;
  if (**format == '.') {
    ++*format;
    field.precision = ReadCountOrStar(format, arguments);
  }
  field.modifiers = __floe_read_modifiers(format);
  field.conversion = *(*format)++;
  return field;
}

static void Convert(Output* out, Field* field, va_list* arguments) {
  switch (field->conversion) {
    case 'd':
    case 'i':
    case 'o':
    case 'u':
    case 'x':
    case 'X':
      return WriteInteger(out, field, NextInteger(arguments, field->modifiers.integer_size));
    case 'a':
    case 'A':
    case 'e' ... 'g':
    case 'E' ... 'G':
      if (field->modifiers.long_count > 1) {
        return WriteFloat(out, field, &(long double){va_arg(*arguments, long double)});
      }
      return WriteFloat(out, field, &(double){va_arg(*arguments, double)});
    case '%': return Write(out, NULL, '%', 1);
    case 'm': return WriteString(out, field, strerror(errno));
  }
  const uintptr_t word = NextInteger(arguments, sizeof word);
  switch (field->conversion) {
    case 'c': return WriteText(out, field, &(char){word}, 1);
    case 'n': return __floe_store_integer((void*)word, out->total, field->modifiers);
    case 'p':
      field->modifiers.integer_size = sizeof word;
      return word ? WriteInteger(out, field, word) : WriteText(out, field, "(nil)", 5);
    case 's':
      if (field->modifiers.long_count == 0) return WriteString(out, field, (const char*)word);
  }
  // Wide strings and numbered arguments end here too.
  Fail(out, EINVAL);
}

static NOINLINE int Format(Output* out, const char* format, va_list given) {
  va_list arguments;
  va_copy(arguments, given);
  while (!out->has_failed && *format) {
    if (*format == '%') {
      ++format;
      Field field = ReadField(&format, &arguments);
      Convert(out, &field, &arguments);
    } else {
      const size_t size = strchrnul(format, '%') - format;
      Write(out, format, 0, size);
      format += size;
    }
  }
  va_end(arguments);
  if (out->stream) Flush(out);
  if (out->total > INT_MAX) Fail(out, EOVERFLOW);
  return out->has_failed ? EOF : (int)out->total;
}

NOINLINE int vfprintf(FILE* stream, const char* format, va_list arguments) {
  char buffer[512];
  return Format(&(Output){buffer, sizeof buffer, .stream = stream}, format, arguments);
}

NOINLINE int vsnprintf(char* text, size_t room, const char* format, va_list arguments) {
  Output out = {text, .room = room - (room > 0)};
  const int length = Format(&out, format, arguments);
  if (room > 0) text[out.used] = '\0';
  return length;
}

// Format leaves its list as it was, so the list can serve twice.
NOINLINE int vasprintf(char** result, const char* format, va_list arguments) {
  const int length = vsnprintf(NULL, 0, format, arguments);
  if (length < 0 || !(*result = Malloc(length + 1u))) return EOF;
  return vsnprintf(*result, length + 1u, format, arguments);
}

int vprintf(const char* format, va_list arguments) { return vfprintf(stdout, format, arguments); }

int vsprintf(char* text, const char* format, va_list arguments) {
  return vsnprintf(text, SIZE_MAX, format, arguments);
}

int printf(const char* format, ...) { RETURN_WITH_ARGUMENTS(vprintf(format, arguments)); }

int fprintf(FILE* stream, const char* format, ...) {
  RETURN_WITH_ARGUMENTS(vfprintf(stream, format, arguments));
}

int sprintf(char* text, const char* format, ...) {
  RETURN_WITH_ARGUMENTS(vsprintf(text, format, arguments));
}

int snprintf(char* text, size_t room, const char* format, ...) {
  RETURN_WITH_ARGUMENTS(vsnprintf(text, room, format, arguments));
}

int asprintf(char** result, const char* format, ...) {
  RETURN_WITH_ARGUMENTS(vasprintf(result, format, arguments));
}
