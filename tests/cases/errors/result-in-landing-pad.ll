; error: has no value here if its call unwinds
declare i32 @g()
define i32 @f() personality ptr @g {
  %x = invoke i32 @g() to label %ok unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  br label %ok
ok:
  ret i32 %x
}
