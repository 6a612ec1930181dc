; Each system's frame, for a variadic function that keeps an integer and a float across a call.
; targets: arm64-apple-macos x86_64-apple-macos x86_64-pc-windows-gnu
declare void @llvm.va_start.p0(ptr)
declare void @use(ptr, ...)

define double @f(i32 %a, double %b, ...) uwtable {
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  call void (ptr, ...) @use(ptr %list, double %b)
  %c = sitofp i32 %a to double
  %d = fadd double %b, %c
  ret double %d
}
