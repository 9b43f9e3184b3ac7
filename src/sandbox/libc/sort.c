// qsort and bsearch.
//
// The sort is a merge sort, because glibc's is one and programs come to rely on its keeping equal
// elements in order. Where there is no memory for that, it is a heapsort.

#include "src/sandbox/libc/libc.h"

typedef int Compare(const void* a, const void* b);
typedef int CompareWith(const void* a, const void* b, void* context);

// It has one of the two functions: the sandbox lets neither be called as the other.
typedef struct {
  size_t size;
  Compare* compare;
  CompareWith* compare_with;
  void* context;
} Order;

INLINE bool InOrder(const Order* order, const char* a, const char* b) {
  return (order->compare ? order->compare(a, b) : order->compare_with(a, b, order->context)) <= 0;
}

INLINE void CopyElement(char* to, const char* from, size_t size) {
  if (size == 4) {
    __builtin_memcpy(to, from, 4);
  } else if (size == 8) {
    __builtin_memcpy(to, from, 8);
  } else {
    memcpy(to, from, size);
  }
}

// `spare` has room for half of the elements.
static void MergeSort(const Order* order, char* to, size_t count, char* spare) {
  if (count < 2) return;
  const size_t size = order->size, half = count / 2;
  char *right = to + half * size, *const end = to + count * size;
  MergeSort(order, to, half, spare);
  MergeSort(order, right, count - half, spare);
  char* left = memcpy(spare, to, half * size);
  // What remains of the right half is in place once the left one is used up.
  for (; to != right; to += size) {
    const bool takes_left = right == end || InOrder(order, left, right);
    CopyElement(to, takes_left ? left : right, size);
    left += takes_left ? size : 0;
    right += takes_left ? 0 : size;
  }
}

static NOINLINE void Swap(char* a, char* b, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    const char byte = a[i];
    a[i] = b[i];
    b[i] = byte;
  }
}

static void HeapSort(const Order* order, char* base, size_t count) {
  const size_t size = order->size;
  // First builds the heap from its last parent down, and then moves its root to the end.
  for (size_t unbuilt = count / 2; count > 1;) {
    if (unbuilt > 0) {
      --unbuilt;
    } else {
      Swap(base, base + --count * size, size);
    }
    for (size_t parent = unbuilt, child; (child = 2 * parent + 1) < count; parent = child) {
      if (child + 1 < count)
        child += InOrder(order, base + child * size, base + (child + 1) * size);
      if (InOrder(order, base + child * size, base + parent * size)) break;
      Swap(base + child * size, base + parent * size, size);
    }
  }
}

static NOINLINE void Sort(const Order* order, char* base, size_t count) {
  const int saved_errno = errno;
  char* const spare = Malloc(count / 2 * order->size);
  errno = saved_errno;
  if (spare) {
    MergeSort(order, base, count, spare);
  } else {
    HeapSort(order, base, count);
  }
  Free(spare);
}

void qsort(void* base, size_t count, size_t size, Compare* compare) {
  Sort(&(Order){size, compare, NULL, NULL}, base, count);
}

void qsort_r(void* base, size_t count, size_t size, CompareWith* compare, void* context) {
  Sort(&(Order){size, NULL, compare, context}, base, count);
}

void* bsearch(const void* key, const void* base, size_t count, size_t size, Compare* compare) {
  for (size_t low = 0, high = count; low < high;) {
    const size_t middle = (low + high) / 2;
    char* const element = (char*)base + middle * size;
    const int side = compare(key, element);
    if (side == 0) return element;
    if (side < 0) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return NULL;
}
