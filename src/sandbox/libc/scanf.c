// The scanf family. Every stream that can be read is a string in memory, so all of it reads
// strings.

#include "src/sandbox/libc/libc.h"
#include "src/sandbox/libc/numbers.h"
#include "src/sandbox/libc/stream.h"

static NOINLINE const char* SkipSpaces(const char* text) {
  while (IsSpace(*text)) ++text;
  return text;
}

// Whether `c` is in the set that lies between `first` and its closing bracket, `end`.
static bool IsInSet(unsigned char c, const char* first, const char* end) {
  const bool is_inverted = *first == '^';
  for (const char* at = first + is_inverted; at < end; ++at) {
    const unsigned char low = *at;
    if (at[1] == '-' && at + 2 < end) at += 2;
    if (low <= c && c <= (unsigned char)*at) return !is_inverted;
  }
  return is_inverted;
}

// Reads the field of a %c, %s or %[, and moves `format` past the set if there is one.
static size_t ReadText(const char* text, size_t width, char kind, const char** format, char* to) {
  const char* const set = *format;
  if (kind == '[') {
    const char* const first = set + (*set == '^');
    const char* const end = strchrnul(first + (*first == ']'), ']');
    if (!*end) return 0;
    *format = end + 1;
  }
  size_t size = 0;
  for (; size < width && text[size]; ++size) {
    if (kind == '[' ? !IsInSet(text[size], set, *format - 1) : kind == 's' && IsSpace(text[size])) {
      break;
    }
  }
  if (to && size > 0) {
    memcpy(to, text, size);
    if (kind != 'c') to[size] = '\0';
  }
  return size;
}

static size_t ReadNumber(const char* text, size_t width, char kind, Modifiers modifiers, void* to) {
  union {
    uint64_t integer;
    long double real;
  } value;
  size_t size = 0, value_size = kind == 'p' ? sizeof(void*) : modifiers.integer_size;
  if (kind == 'a' || (kind >= 'e' && kind <= 'g')) {
    value_size = modifiers.long_count > 1 ? sizeof(long double) : 4u << modifiers.long_count;
    size = __floe_read_float(text, width, &value, value_size);
  } else if (*strchrnul("diouxp", kind)) {
    const int base = kind == 'i' ? 0 : kind == 'o' ? 8 : kind == 'x' || kind == 'p' ? 16 : 10;
    const uint64_t max = value_size > sizeof(long) ? ULLONG_MAX : ULONG_MAX;
    const bool is_signed = kind == 'd' || kind == 'i';
    size = __floe_read_integer(text, width, base, max >> is_signed, &value.integer);
  }
  if (to && size > 0) memcpy(to, &value, value_size);
  return size;
}

// Moves `input` past what it reads.
static NOINLINE int Scan(const char** input, const char* format, va_list arguments) {
  const char* const start = *input;
  int stored = 0;
  for (size_t size; *format; *input += size) {
    size = 0;
    if (IsSpace(*format)) {
      *input = SkipSpaces(*input);
      ++format;
      continue;
    }
    if (*format != '%' || *++format == '%') {
      if (*format == '%') *input = SkipSpaces(*input);
      size = **input == *format++;
    } else {
      const bool is_skipped = *format == '*';
      format += is_skipped;
      size_t width = __floe_read_count(&format);
      const Modifiers modifiers = __floe_read_modifiers(&format);
      const char kind = ToLower(*format++);
      void* const to = is_skipped ? NULL : va_arg(arguments, void*);
      if (kind == 'n') {
        if (to) __floe_store_integer(to, *input - start, modifiers);
        continue;
      }
      if (width == 0) width = kind == 'c' ? 1 : SIZE_MAX;
      if (kind != 'c' && kind != '[') *input = SkipSpaces(*input);
      size = kind == 'c' || kind == 's' || kind == '['
                 ? ReadText(*input, width, kind, &format, to)
                 : ReadNumber(*input, width, kind, modifiers, to);
      stored += size > 0 && to;
    }
    if (size == 0) return stored == 0 && !**input ? EOF : stored;
  }
  return stored;
}

int vsscanf(const char* text, const char* format, va_list arguments) {
  return Scan(&text, format, arguments);
}

NOINLINE int vfscanf(FILE* stream, const char* format, va_list arguments) {
  const int stored =
      stream->read_at ? Scan((const char**)&stream->read_at, format, arguments) : EOF;
  if (stream->read_at == stream->read_end) stream->flags |= kSawEnd;
  return stored;
}

int sscanf(const char* text, const char* format, ...) {
  RETURN_WITH_ARGUMENTS(vsscanf(text, format, arguments));
}

int fscanf(FILE* stream, const char* format, ...) {
  RETURN_WITH_ARGUMENTS(vfscanf(stream, format, arguments));
}

int scanf(const char* format, ...) { RETURN_WITH_ARGUMENTS(vfscanf(stdin, format, arguments)); }

ALIAS(__isoc99_vsscanf, vsscanf);
ALIAS(__isoc99_sscanf, sscanf);
ALIAS(__isoc23_sscanf, sscanf);
ALIAS(__isoc99_fscanf, fscanf);
ALIAS(__isoc99_scanf, scanf);
