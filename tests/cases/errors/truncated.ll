; error: 2:1: the file ends inside this function
define i32 @f() {
  ret i32 0
