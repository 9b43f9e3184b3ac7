// #pragma comment(lib) has lld search a library that the command line doesn't name.
// Link: -fuse-ld=lld -B/usr/lib/llvm-19/bin
#pragma comment(lib, "resolv")
int ns_get16(const unsigned char* bytes);

int main(void) { return ns_get16((const unsigned char*)"\1\2") != 258; }
