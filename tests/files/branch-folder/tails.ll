; The two arms end alike, so they share that end, and no jump goes to the next block.
; check: f(0, 2) = 36
; check: f(1, 2) = 16
define i32 @f(i32 %a, i32 %b) {
  %c = icmp eq i32 %a, 0
  br i1 %c, label %yes, label %no
yes:
  %y = mul i32 %b, 3
  %y2 = mul i32 %y, %y
  %y3 = and i32 %y2, 1023
  ret i32 %y3
no:
  %n = add i32 %b, 2
  %n2 = mul i32 %n, %n
  %n3 = and i32 %n2, 1023
  ret i32 %n3
}
