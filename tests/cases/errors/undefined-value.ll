; error: 3:11: %missing is never defined
define i32 @f() {
  ret i32 %missing
}
