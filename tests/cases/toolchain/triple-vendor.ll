; only: x86_64, which it names
target triple = "x86_64-conda-linux-gnu"
define i32 @main() { ret i32 0 }
