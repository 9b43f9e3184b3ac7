// Locks, and the atomics that no instruction can do. A guest has only one thread.

#include "src/sandbox/libc/libc.h"

const char __libc_single_threaded = 1;

int pthread_mutex_init(void* mutex, const void* attributes) { return 0; }
int pthread_mutex_lock(void* mutex) { return 0; }
ALIAS(pthread_mutex_unlock, pthread_mutex_lock);
ALIAS(pthread_mutex_destroy, pthread_mutex_lock);
ALIAS(pthread_mutexattr_init, pthread_mutex_lock);
ALIAS(pthread_mutexattr_destroy, pthread_mutex_lock);
int pthread_mutexattr_settype(void* attributes, int type) { return 0; }

int pthread_once(int* has_run, void (*function)(void)) {
  if (!*has_run) {
    *has_run = 1;
    function();
  }
  return 0;
}

#ifdef __SIZEOF_INT128__
#define PAIR_BYTES "16"
#else
#define PAIR_BYTES "8"
#endif

// The compiler keeps these names for its builtins.
Pair LoadPair(const Pair* at, int order) __asm__("__atomic_load_" PAIR_BYTES);
void StorePair(Pair* at, Pair value, int order) __asm__("__atomic_store_" PAIR_BYTES);
bool ExchangePair(Pair* at, Pair* expected, Pair value, int success_order,
                  int failure_order) __asm__("__atomic_compare_exchange_" PAIR_BYTES);

Pair LoadPair(const Pair* at, int order) { return *at; }
void StorePair(Pair* at, Pair value, int order) { *at = value; }

bool ExchangePair(Pair* at, Pair* expected, Pair value, int success_order, int failure_order) {
  const bool is_expected = *at == *expected;
  *expected = *at;
  if (is_expected) *at = value;
  return is_expected;
}

// These take any size and any alignment.
void LoadBytes(size_t size, const void* at, void* old, int order) __asm__("__atomic_load");
void StoreBytes(size_t size, void* at, const void* value, int order) __asm__("__atomic_store");
bool ExchangeBytes(size_t size, void* at, void* expected, const void* value, int success_order,
                   int failure_order) __asm__("__atomic_compare_exchange");

void LoadBytes(size_t size, const void* at, void* old, int order) { memcpy(old, at, size); }
void StoreBytes(size_t size, void* at, const void* value, int order) { memcpy(at, value, size); }

bool ExchangeBytes(size_t size, void* at, void* expected, const void* value, int success_order,
                   int failure_order) {
  const bool is_expected = memcmp(at, expected, size) == 0;
  memcpy(is_expected ? at : expected, is_expected ? value : at, size);
  return is_expected;
}
