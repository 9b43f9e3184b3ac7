// A guest for sandboxed_decoder.cc: stb_image, built as it is for any other program.
//   clang -O2 -c -emit-llvm image_decoder.c
// With -DFAULTY it trusts an offset that it finds in the file, as decoders have been known to.

#define STB_IMAGE_IMPLEMENTATION
#define STBI_NO_STDIO
#include <stb/stb_image.h>

// The host grants this.
void show_image(const unsigned char* gray, int width, int height);

int decode(const unsigned char* file, int size) {
#ifdef FAULTY
  size = file[*(const unsigned*)file];
#endif
  int width, height, channels;
  unsigned char* gray = stbi_load_from_memory(file, size, &width, &height, &channels, 1);
  if (gray == NULL) return 0;
  show_image(gray, width, height);
  stbi_image_free(gray);
  return 1;
}
