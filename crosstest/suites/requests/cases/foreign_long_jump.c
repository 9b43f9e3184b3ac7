// Each compiler's __builtin_longjmp resumes the other's __builtin_setjmp.
// Peer on arm32: -marm
extern void* buffer[5];
void floe_jump(void), gcc_jump(void);
int gcc_catch(void);

#ifdef PEER
void gcc_jump(void) { __builtin_longjmp(buffer, 1); }

int gcc_catch(void) {
  if (__builtin_setjmp(buffer)) return 0;
  floe_jump();
  return 1;
}
#else
void* buffer[5];
void floe_jump(void) { __builtin_longjmp(buffer, 1); }

int main(void) {
  if (__builtin_setjmp(buffer)) return gcc_catch();
  gcc_jump();
  return 2;
}
#endif
