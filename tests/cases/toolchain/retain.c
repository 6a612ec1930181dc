// links: -Wl,--gc-sections,-z,start-stop-gc
// `retain` (llvm.used) needs SHF_GNU_RETAIN, or --gc-sections drops the entry.
__attribute__((used, retain, section("plugins"))) static const int entry = 42;
extern const int __start_plugins[] __attribute__((weak)), __stop_plugins[] __attribute__((weak));
int main(void) {
  const int *volatile a = __start_plugins, *volatile b = __stop_plugins;
  return b - a != 1;
}
