; error: 3:13: inline assembly is not supported yet
define void @f() {
  call void asm sideeffect "nop", ""()
  ret void
}
