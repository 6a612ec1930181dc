; Only AArch64 has instructions for them.
; targets: aarch64
define <4 x float> @conversions(<4 x float> %a) {
  %t0 = fptoui <4 x float> %a to <4 x i32>
  %r = uitofp <4 x i32> %t0 to <4 x float>
  ret <4 x float> %r
}
