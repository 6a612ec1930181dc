; Arithmetic on floats, and conversions.
; targets: x86_64 aarch64 mipsel
define double @registers(double %a, double %b) {
  %v0 = fadd double %a, %b
  %v1 = fsub double %v0, %b
  %v2 = fmul double %v1, %b
  %v3 = fdiv double %v2, %b
  %v4 = call double @llvm.sqrt.f64(double %v3)
  %v5 = fneg double %v4
  %r = call double @llvm.fabs.f64(double %v5)
  ret double %r
}
define double @from_memory(double %a, ptr %p, ptr %q, ptr %s, ptr %t) {
  %t0 = load double, ptr %p
  %v0 = fadd double %a, %t0
  %t1 = load double, ptr %q
  %v1 = fsub double %v0, %t1
  %t2 = load double, ptr %s
  %v2 = fmul double %v1, %t2
  %t3 = load double, ptr %t
  %r = fdiv double %v2, %t3
  ret double %r
}
define double @conversions(double %a) {
  %t0 = fptrunc double %a to float
  %v0 = fpext float %t0 to double
  %t1 = fptosi double %v0 to i32
  %r = sitofp i32 %t1 to double
  ret double %r
}
define double @choices(double %a, double %b, double %c) {
  %t0 = fcmp olt double %a, %b
  %r = select i1 %t0, double %a, double %c
  ret double %r
}
define double @halves(double %a) {
  %t0 = bitcast double %a to i64
  %v0 = xor i64 %t0, 1
  %r = bitcast i64 %v0 to double
  ret double %r
}
declare double @llvm.fabs.f64(double)
declare double @llvm.sqrt.f64(double)
