// flags: -g -fno-asynchronous-unwind-tables -fno-unwind-tables
// check: ! readelf -SW $OBJ | grep -q eh_frame && $CC $OBJ -o a && start=$(nm a | awk '/T main/ {print $1}' | tail -c 9) && llvm-dwarfdump-22 --debug-frame a | sed '/eh_frame contents/,$d' | grep -q "FDE.*pc=$start"
// A debugger still needs to unwind.
int puts(const char *);
int main(void) { return puts("") + 1; }
