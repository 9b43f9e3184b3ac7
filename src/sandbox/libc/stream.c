// Streams. stdout and stderr go to the host's sink, stdin is empty, and fmemopen reads memory.
//
// No output waits here between calls, so a trap loses none of it. The host does the buffering.

#include "src/sandbox/libc/stream.h"

#include "src/sandbox/libc/libc.h"

static FILE standard_streams[] = {{.descriptor = 0}, {.descriptor = 1}, {.descriptor = 2}};
FILE* stdin = &standard_streams[0];
FILE* stdout = &standard_streams[1];
FILE* stderr = &standard_streams[2];

static bool is_batching;

// For a host that does not need stdout at once.
void __floe_batch_output(void) { is_batching = true; }

// A guest has one thread, so nothing is locked.
#define UNLOCKED(name) ALIAS(name##_unlocked, name)

void flockfile(FILE* stream) {}
ALIAS(funlockfile, flockfile);

int fflush(FILE* stream) { return 0; }
int setvbuf(FILE* stream, char* buffer, int mode, size_t size) { return 0; }
void setbuf(FILE* stream, char* buffer) {}
int fileno(FILE* stream) { return stream->descriptor; }
int feof(FILE* stream) { return (stream->flags & kSawEnd) != 0; }
int ferror(FILE* stream) { return (stream->flags & kSawError) != 0; }
void clearerr(FILE* stream) { stream->flags = 0; }

NOINLINE size_t fwrite(const void* data, size_t size, size_t count, FILE* stream) {
  if (stream->descriptor <= 0) {
    stream->flags |= kSawError;
    errno = EBADF;
    return 0;
  }
  for (size_t at = 0, total = size * count, piece; at < total; at += piece) {
    piece = MIN(total - at, kMaxBulkBytes);
    const char* const text = (const char*)data + at;
    if (is_batching && stream->descriptor == 1 && __floe_hold(text, piece)) continue;
    __floe_write(stream->descriptor, text, piece);
  }
  return size ? count : 0;
}
UNLOCKED(fwrite);

NOINLINE int fputc(int c, FILE* stream) {
  const unsigned char byte = c;
  return fwrite(&byte, 1, 1, stream) ? byte : EOF;
}
ALIAS(putc, fputc);
UNLOCKED(putc);

int __overflow(FILE* stream, int c) { return fputc(c, stream); }
int putchar(int c) { return fputc(c, stdout); }

NOINLINE int fputs(const char* text, FILE* stream) {
  const size_t length = strlen(text);
  return fwrite(text, 1, length, stream) == length ? 1 : EOF;
}
UNLOCKED(fputs);

int puts(const char* text) { return fputs(text, stdout) == EOF ? EOF : putchar('\n'); }

void perror(const char* prefix) {
  if (prefix && *prefix) fprintf(stderr, "%s: ", prefix);
  fprintf(stderr, "%s\n", strerror(errno));
}

FILE* fmemopen(void* data, size_t size, const char* mode) {
  if (*mode != 'r' || strchr(mode, '+')) {
    errno = EINVAL;
    return NULL;
  }
  // The stream has its own copy, for ungetc to write on, and a zero after it to stop scanf.
  FILE* const stream = Malloc(sizeof(FILE) + size + 1);
  if (!stream) return NULL;
  char* const copy = memcpy(stream + 1, data, size);
  copy[size] = '\0';
  *stream = (FILE){.read_at = copy, .read_end = copy + size, .read_start = copy, .descriptor = -1};
  return stream;
}

int fclose(FILE* stream) {
  if (stream->descriptor < 0) Free(stream);
  return 0;
}

long ftell(FILE* stream) { return stream->read_at - stream->read_start; }

// `origin` is 0 for the start, 1 for the present place, and 2 for the end.
int fseek(FILE* stream, long offset, int origin) {
  const size_t size = stream->read_end - stream->read_start;
  const size_t place = offset + (origin == 0 ? 0 : origin == 1 ? (size_t)ftell(stream) : size);
  if (place > size) {
    errno = EINVAL;
    return -1;
  }
  stream->read_at = stream->read_start + place;
  stream->flags &= ~kSawEnd;
  return 0;
}

// How many of `wanted` bytes the stream has.
static size_t Available(FILE* stream, size_t wanted) {
  const size_t left = stream->read_end - stream->read_at;
  if (left < wanted) stream->flags |= kSawEnd;
  return MIN(left, wanted);
}

NOINLINE size_t fread(void* to, size_t size, size_t count, FILE* stream) {
  const size_t total = Available(stream, size * count);
  memcpy(to, stream->read_at, total);
  stream->read_at += total;
  return total ? total / size : 0;
}
UNLOCKED(fread);

NOINLINE int fgetc(FILE* stream) {
  return Available(stream, 1) ? (unsigned char)*stream->read_at++ : EOF;
}
ALIAS(getc, fgetc);
UNLOCKED(getc);
ALIAS(__uflow, fgetc);

int getchar(void) { return fgetc(stdin); }

int ungetc(int c, FILE* stream) {
  if (c == EOF || stream->read_at == stream->read_start) return EOF;
  stream->flags &= ~kSawEnd;
  return (unsigned char)(*--stream->read_at = c);
}

// The length of the next line, with its `delimiter`, but at most `limit`.
static NOINLINE size_t LineLength(FILE* stream, int delimiter, size_t limit) {
  const size_t left = stream->read_end - stream->read_at;
  const char* const end = memchr(stream->read_at, delimiter, MIN(left, limit));
  return end ? (size_t)(end + 1 - stream->read_at) : Available(stream, limit);
}

char* fgets(char* line, int room, FILE* stream) {
  if (room <= 0) return NULL;
  const size_t length = LineLength(stream, '\n', room - 1);
  if (length == 0 && room > 1) return NULL;
  line[fread(line, 1, length, stream)] = '\0';
  return line;
}

NOINLINE ptrdiff_t getdelim(char** line, size_t* room, int delimiter, FILE* stream) {
  const size_t length = LineLength(stream, delimiter, SIZE_MAX);
  if (length == 0) return EOF;
  if (!*line || *room <= length) {
    char* const larger = Malloc(length + 1);
    if (!larger) return EOF;
    Free(*line);
    *line = larger;
    *room = length + 1;
  }
  (*line)[fread(*line, 1, length, stream)] = '\0';
  return length;
}
ALIAS(__getdelim, getdelim);

ptrdiff_t getline(char** line, size_t* room, FILE* stream) {
  return getdelim(line, room, '\n', stream);
}
