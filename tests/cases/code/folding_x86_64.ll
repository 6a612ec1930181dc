; never: div
; never: set

; has: addl 8(%rdi,%rsi,4),
define i32 @address_and_load(ptr %p, i64 %i, i32 %x) {
  %q = getelementptr {i64, [9 x i32]}, ptr %p, i64 0, i32 1, i64 %i
  %v = load i32, ptr %q
  %r = add i32 %v, %x
  ret i32 %r
}

; has: orb $4, (%rdi)
define void @update(ptr %p) {
  %v = load i8, ptr %p
  %w = or i8 %v, 4
  store i8 %w, ptr %p
  ret void
}

; has: cmpl $7, (%rdi)
; has: jge
; has: jmp update
define void @compare_and_branch(ptr %p) {
  %v = load i32, ptr %p
  %c = icmp slt i32 %v, 7
  br i1 %c, label %yes, label %no
yes:
  tail call void @update(ptr %p)
  ret void
no:
  ret void
}

; has: mulq
; has: imulq
define i64 @by_constants(i64 %x, i32 %y) {
  %a = udiv i64 %x, 10
  %b = srem i32 %y, -7
  %c = sext i32 %b to i64
  %d = add i64 %a, %c
  ret i64 %d
}

; has: jmpq *
define i32 @table(i32 %x) {
  switch i32 %x, label %other [ i32 1, label %a  i32 2, label %b  i32 4, label %a  i32 5, label %b ]
a:
  ret i32 10
b:
  ret i32 20
other:
  ret i32 0
}
