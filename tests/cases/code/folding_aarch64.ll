; never: cset
; never: csinc

; has: , sxtw #2]
; has: , #0xff00
define i32 @address_and_mask(ptr %p, i32 %i) {
  %q = getelementptr i32, ptr %p, i32 %i
  %v = load i32, ptr %q
  %r = and i32 %v, 65280
  ret i32 %r
}

; has: , lsr #3
; has: #5, lsl #12
; has: csel
define i64 @shifts_and_select(i64 %a, i64 %b) {
  %s = lshr i64 %b, 3
  %t = sub i64 %a, %s
  %c = icmp ult i64 %t, 20480
  %r = select i1 %c, i64 %t, i64 %b
  ret i64 %r
}

; has: stp
; has: cbz
; has: , #40, 
; has: ldp
declare void @other()
define void @tests(i64 %a, i64 %b) {
  call void @other()
  %zero = icmp eq i64 %b, 0
  br i1 %zero, label %done, label %more
more:
  %bit = and i64 %a, 1099511627776
  %clear = icmp eq i64 %bit, 0
  br i1 %clear, label %done, label %again
again:
  call void @other()
  br label %done
done:
  ret void
}
