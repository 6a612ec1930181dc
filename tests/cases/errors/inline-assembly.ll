; error: 3:13: inline assembly is not supported, unless it is empty
define void @f() {
  call void asm sideeffect "nop", ""()
  ret void
}
