// flags: -fsemantic-interposition
// levels: -O3
// check: $CC -shared $OBJ -o liba.so && echo 'int api(void); int hook(void) { return 2; } int main(void) { return api() != 12; }' | $CC -x c - -L. -la -Wl,-rpath,. -o a && $RUN ./a
int hook(void) { return 1; }
int api(void) { return 10 + hook(); }
