; The two arms end alike, so they share that end, and no jump goes to the next block.
; check: f(0, 2) = 5
; check: f(1, 2) = 9
@first = internal global i32 0
@second = internal global i32 0
define i32 @f(i32 %a, i32 %b) {
  %c = icmp eq i32 %a, 0
  br i1 %c, label %yes, label %no
yes:
  store volatile i32 5, ptr @first
  store volatile i32 1, ptr @second
  store volatile i32 2, ptr @second
  %y = load volatile i32, ptr @first
  ret i32 %y
no:
  store volatile i32 9, ptr @first
  store volatile i32 1, ptr @second
  store volatile i32 2, ptr @second
  %n = load volatile i32, ptr @first
  ret i32 %n
}
