; error: inline assembly takes 'rbp', which is this function's frame pointer
; flags: -mtriple=x86_64-linux-gnu
define void @f() "frame-pointer"="all" {
  call void asm sideeffect "nop", "{rbp}"(i64 1)
  ret void
}
