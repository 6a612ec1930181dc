; check: $CC $OBJ -Wl,--gc-sections -o a && readelf -p records a >found && grep -q kept found && ! grep -q lost found
; The linker keeps each record if, and only if, it keeps what the record is for.
@of_main = internal constant [4 x i8] c"kept", section "records", !associated !{ptr @main}
@of_unused = internal constant [4 x i8] c"lost", section "records", !associated !{ptr @unused}
@llvm.compiler.used = appending global [2 x ptr] [ptr @of_main, ptr @of_unused], section "llvm.metadata"
define hidden void @unused() section ".text.unused" { ret void }
define i32 @main() { ret i32 0 }
