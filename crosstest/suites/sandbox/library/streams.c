// Streams: output, reading memory, the empty stdin, and the order of exit's handlers.
#include "check.h"

static void First(void) { puts("registered first"); }
static void Late(void) { puts("registered while leaving"); }

static void Second(void) {
  puts("registered second");
  atexit(Late);
}

static void Show(const char* what, long result, FILE* stream) {
  printf("%s: %ld, end %d, error %d\n", what, result, feof(stream), ferror(stream));
}

static void Read(void) {
  char text[] = "first line\nsecond line\n42 7.5\nthird;last", piece[8], *line = NULL;
  size_t room = 0;
  int number;
  double real;
  FILE* const stream = fmemopen(text, strlen(text), "r");
  Show("getc", getc(stream), stream);
  Show("ungetc", ungetc('F', stream), stream);
  Show("getc_unlocked", getc_unlocked(stream), stream);
  for (int i = 0; i < 2; ++i) printf("[%s]\n", fgets(piece, sizeof piece, stream));
  Show("getline", getline(&line, &room, stream), stream);
  fputs(line, stdout);
  Show("fscanf", fscanf(stream, "%d%lf ", &number, &real), stream);
  printf("%d %g\n", number, real);
  Show("getdelim", getdelim(&line, &room, ';', stream), stream);
  Show("fread", fread(piece, 3, 2, stream), stream);
  Show("fgets", fgets(piece, sizeof piece, stream) != NULL, stream);
  Show("fseek", fseek(stream, -3, SEEK_END), stream);
  Show("fseek", fseek(stream, 3, SEEK_CUR), stream);
  Show("ftell", ftell(stream), stream);
  clearerr(stream);
  Show("fputc", fputc('x', stream), stream);
  Show("getc_unlocked", getc_unlocked(stream), stream);
  printf("%d\n", fclose(stream));
  Show("getchar", getchar(), stdin);
  Show("scanf", scanf("%d", &number), stdin);
}

int main(void) {
  atexit(First);
  atexit(Second);
  Show("fwrite", fwrite("a\0b\n", 2, 2, stdout), stdout);
  Show("putchar", putchar(0x141), stdout);
  Show("putc_unlocked", putc_unlocked('B', stdout), stdout);
  Show("fflush", fflush(stdout), stdout);
  Show("fileno", fileno(stderr), stderr);
  fprintf(stderr, "this is not standard output\n");
  Read();
  return 0;
}
