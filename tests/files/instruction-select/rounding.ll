; What only AArch64 has instructions for.
; targets: aarch64
define double @rounding(double %a) {
  %v0 = call double @llvm.floor.f64(double %a)
  %v1 = call double @llvm.ceil.f64(double %v0)
  %v2 = call double @llvm.rint.f64(double %v1)
  %v3 = call double @llvm.nearbyint.f64(double %v2)
  %v4 = call double @llvm.trunc.f64(double %v3)
  %v5 = call double @llvm.round.f64(double %v4)
  %r = call double @llvm.roundeven.f64(double %v5)
  ret double %r
}
define double @fused(double %a, double %b, double %c) {
  %r = call double @llvm.fma.f64(double %a, double %b, double %c)
  ret double %r
}
define double @unsigned(double %a) {
  %t0 = fptoui double %a to i32
  %r = uitofp i32 %t0 to double
  ret double %r
}
declare double @llvm.ceil.f64(double)
declare double @llvm.floor.f64(double)
declare double @llvm.fma.f64(double, double, double)
declare double @llvm.nearbyint.f64(double)
declare double @llvm.rint.f64(double)
declare double @llvm.round.f64(double)
declare double @llvm.roundeven.f64(double)
declare double @llvm.trunc.f64(double)
