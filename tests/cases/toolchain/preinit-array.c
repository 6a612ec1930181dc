static int ran;
static void early(void) { ran = 1; }
__attribute__((used, section(".preinit_array"))) static void (*const entry)(void) = early;
int main(void) { return !*(volatile int *)&ran; }
