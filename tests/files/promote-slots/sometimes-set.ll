; An object that one way leaves unset has some value from the start, before any other way sets it.
; level: -O3
; targets: x86_64
; check: f(1, 5) = 5
define i32 @f(i32 %a, i32 %b) {
entry:
  %slot = alloca i32
  %is_zero = icmp eq i32 %a, 0
  br i1 %is_zero, label %done, label %set
set:
  store i32 %b, ptr %slot
  br label %done
done:
  %value = load i32, ptr %slot
  ret i32 %value
}
