; levels: -O2 -O3
; only: x86_64 aarch64, since on MIPS, as with llc, only a guaranteed tail call is a jump
; What runs in constant stack at -O2 does so at -O3.
define internal i32 @even(i32 %n) {
  %z = icmp eq i32 %n, 0
  br i1 %z, label %done, label %more
done:
  ret i32 0
more:
  %m = sub i32 %n, 1
  %r = tail call i32 @odd(i32 %m)
  ret i32 %r
}
define internal i32 @odd(i32 %n) {
  %z = icmp eq i32 %n, 0
  br i1 %z, label %done, label %more
done:
  ret i32 1
more:
  %m = sub i32 %n, 1
  %r = tail call i32 @even(i32 %m)
  ret i32 %r
}
define i32 @main() {
  %r = call i32 @even(i32 10000000)
  ret i32 %r
}
