; A naked function returns by itself, so its body cannot stand in another.
; level: -O3
; targets: x86_64
define internal i32 @seven() naked {
  call void asm sideeffect "movl $$7, %eax; ret", ""()
  unreachable
}

define i32 @f() {
  %result = call i32 @seven()
  ret i32 %result
}
