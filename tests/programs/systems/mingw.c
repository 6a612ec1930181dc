// Makes a program for MinGW end its lines as the others do.
#include <fcntl.h>
#include <io.h>

__attribute__((constructor(101))) static void write_bytes(void) { _setmode(1, _O_BINARY); }
