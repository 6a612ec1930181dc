; A store that is overwritten before anything can read it goes.
; alone
declare void @outside()
define void @f(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr %p
  call void @outside()
  store i32 3, ptr %p
  ret void
}
