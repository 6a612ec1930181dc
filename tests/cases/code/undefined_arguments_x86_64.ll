; An undefined argument is not stored. A frozen one is.
; has: $7, 8(%r
; has: $0, 16(%r
; never: , (%r
declare void @g(i32, i32, i32, i32, i32, i32, i32, i32, i32)

define void @f() {
  %frozen = freeze i32 poison
  call void @g(i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 poison, i32 7, i32 %frozen)
  ret void
}
