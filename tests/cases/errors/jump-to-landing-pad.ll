; error: only the UNWIND of a G_CALL can lead to a block that has a G_LANDINGPAD
declare void @g()
define void @f() personality ptr @g {
  invoke void @g() to label %ok unwind label %pad
ok:
  br label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  ret void
}
