// error: must not be called
// A call that survives is a compile error. _FORTIFY_SOURCE and compile-time assertions depend on it.
__attribute__((error("must not be called"))) void bad(void);
void f(void) { bad(); }
