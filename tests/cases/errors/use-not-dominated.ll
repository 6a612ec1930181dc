; error: 8:3: in function 'f': the definition of %3 does not dominate this use
define i32 @f(i1 %c, i32 %a) {
  br i1 %c, label %then, label %join
then:
  %x = add i32 %a, 1
  br label %join
join:
  ret i32 %x
}
