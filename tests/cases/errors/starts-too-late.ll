; flags: -start-before=regalloc
; error: regalloc: in function 'f': the function lacks the property 'selected'; start at an earlier pass
define void @f() {
  ret void
}
