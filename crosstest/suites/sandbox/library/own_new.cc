// The other forms of new and delete lead to the plain ones that a guest has replaced.
// Flags: -fno-exceptions
#include <cstdio>
#include <cstdlib>
#include <new>

void* operator new(size_t size) {
  std::printf("new %zu\n", size);
  return std::malloc(size);
}
void* operator new(size_t size, std::align_val_t alignment) {
  std::printf("aligned new %zu\n", size);
  return std::aligned_alloc(static_cast<size_t>(alignment), size);
}
void operator delete(void* block) noexcept {
  std::puts("delete");
  std::free(block);
}
void operator delete(void* block, std::align_val_t) noexcept {
  std::puts("aligned delete");
  std::free(block);
}

int main() {
  constexpr std::align_val_t kAlignment{64};
  operator delete[](operator new[](1));
  operator delete(operator new(2, std::nothrow), 2);
  operator delete[](operator new[](3, std::nothrow), 3);
  operator delete[](operator new[](64, kAlignment), kAlignment);
  operator delete(operator new(128, kAlignment), 128, kAlignment);
  operator delete[](operator new[](192, kAlignment), 192, kAlignment);
  return 0;
}
