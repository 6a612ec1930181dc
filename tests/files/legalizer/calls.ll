; Each convention's places for mixed arguments, for extra ones, and for a pair of results.
declare {i32, double} @callee(i32, double, i64, ...)
define double @f(i32 %a, double %b, i64 %c) {
  %pair = call {i32, double} (i32, double, i64, ...) @callee(i32 %a, double %b, i64 %c, double %b)
  %r = extractvalue {i32, double} %pair, 1
  ret double %r
}
