; What nothing reads goes, unless it has an effect.
; alone
; check: f(5) = 5
@cell = global i32 0
define i32 @f(i32 %a) {
  %unused = mul i32 %a, %a
  %plain = load i32, ptr @cell
  %volatile = load volatile i32, ptr @cell
  ret i32 %a
}
