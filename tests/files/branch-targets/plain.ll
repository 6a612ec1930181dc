; Without hardening, nothing is marked.
; targets: mips mipsel
define i32 @same(i32 %a) {
  ret i32 %a
}
