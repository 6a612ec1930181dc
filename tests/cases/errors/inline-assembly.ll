; error: in function 'f': in assembly 'vprold $1, %xmm0, %xmm0': the instruction 'vprold' is not supported
; flags: -mtriple=x86_64-linux-gnu
define void @f() {
  call void asm sideeffect "vprold $$1, %xmm0, %xmm0", ""()
  ret void
}
