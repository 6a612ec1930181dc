; Constants fold, and a value that was computed or loaded already is not again.
; alone
; check: f(5, 2) = 20
@cell = global i32 0
define i32 @f(i32 %a, i32 %b) {
  %six = mul i32 2, 3
  %first = add i32 %a, %b
  %second = add i32 %a, %b
  store i32 %second, ptr @cell
  %loaded = load i32, ptr @cell
  %twice = add i32 %first, %loaded
  %r = add i32 %twice, %six
  ret i32 %r
}
