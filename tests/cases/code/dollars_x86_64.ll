; In Intel's syntax LLVM drops an escaped dollar, and Rust's library for Windows relies on that.
; has: int 0x29
; has: int $0x2c
define void @f() {
  call void asm sideeffect inteldialect "int $$$$0x29", ""()
  call void asm sideeffect "int $$0x2c", ""()
  ret void
}
