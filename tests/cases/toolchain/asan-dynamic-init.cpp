// only: x86_64, for which the sanitizers' libraries are installed
// levels: -O0 -O2
// flags: -fsanitize=address
int f();
int dynamic = f();
int f() { return 0; }
int main() { return dynamic; }
