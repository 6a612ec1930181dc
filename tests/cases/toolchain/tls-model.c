// check: readelf -rW $OBJ | grep -qE 'GOTTPOFF|GOTTPREL'
// Allocators and signal handlers ask for initial-exec because __tls_get_addr may call malloc.
__thread int depth __attribute__((tls_model("initial-exec")));
int f(void) { return ++depth; }
