// The intrinsics that touch memory or flags, on seeded bytes. It prints a hash for each.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static _Alignas(32) unsigned char in[512], out[128];
static uint64_t state;

static void refill(void) {
  for (unsigned i = 0; i < sizeof in; i++) {
    state ^= state << 13, state ^= state >> 7, state ^= state << 17;
    // Few values, so that bytes are often equal or zero, and floats often NaNs.
    in[i] = (unsigned char[]){0, 1, 2, 17, 40, 63, 0x7f, 0xff}[state % 8];
  }
  memset(out, 0, sizeof out);
}

#define DO(...) do { \
    uint64_t hash = 0; \
    state = 88172645463325252u; \
    for (int round = 0; round < 100; round++) { \
      refill(); \
      __VA_ARGS__; \
      for (unsigned i = 0; i < sizeof out; i++) hash = hash * 1000003 + out[i] + (hash >> 40); \
    } \
    printf("%s %llx\n", #__VA_ARGS__, (unsigned long long)hash); \
  } while (0)
#define GIVE(...) DO(__auto_type result = __VA_ARGS__; memcpy(out, &result, sizeof result))
#define AT(type, index) (*(type *)(in + 64 * index))

#ifdef __x86_64__
#include <immintrin.h>
#define X(index) AT(__m128i, index)
#define Y(index) AT(__m256i, index)
#define COMPARE(kind) \
  GIVE(_mm_comi##kind##_ss(AT(__m128, 0), AT(__m128, round % 2))); GIVE(_mm_ucomi##kind##_ss(AT(__m128, 0), AT(__m128, round % 2))); \
  GIVE(_mm_comi##kind##_sd(AT(__m128d, 0), AT(__m128d, round % 2))); GIVE(_mm_ucomi##kind##_sd(AT(__m128d, 0), AT(__m128d, round % 2)))
#define STRINGS(kind) GIVE(_mm_cmpistr##kind(X(0), X(1), 0x0c)); GIVE(_mm_cmpestr##kind(X(0), in[200], X(1), in[201], 0x40))

int main(void) {
  COMPARE(eq); COMPARE(neq); COMPARE(lt); COMPARE(le); COMPARE(gt); COMPARE(ge);
  STRINGS(m); STRINGS(i); STRINGS(a); STRINGS(c); STRINGS(o); STRINGS(s); STRINGS(z);
  DO(_mm_sfence(), _mm_lfence(), _mm_mfence(), _mm_clflush(in), _mm256_zeroupper(), _mm256_zeroall());
  DO(_mm_setcsr(0x1f80 | (in[0] & 3) << 13); out[0] = _mm_getcsr() >> 8; _mm_setcsr(0x1f80));
  DO(_mm_maskmoveu_si128(X(0), X(1), (char *)out));
  DO(out[8] = _addcarry_u64(in[9], AT(uint64_t, 1), AT(uint64_t, 2), (unsigned long long *)out));
  DO(out[8] = _subborrow_u32(in[9], AT(uint32_t, 1), AT(uint32_t, round % 2), (unsigned *)out));
  GIVE(_mm_crc32_u16(AT(uint32_t, 0), AT(uint16_t, 1)));
  GIVE(_xgetbv(0));
  GIVE(_mm_lddqu_si128((void *)(in + 1))); GIVE(_mm256_lddqu_si256((void *)(in + 1)));
  GIVE(_mm256_maskload_ps((float *)in, Y(1))); GIVE(_mm_maskload_epi64((long long *)in, X(1)));
  DO(_mm256_maskstore_epi32((int *)out, Y(0), Y(1))); DO(_mm_maskstore_pd((double *)out, X(0), AT(__m128d, 1)));
  GIVE(_mm256_mask_i32gather_epi32(Y(0), (int *)in, Y(1) & _mm256_set1_epi32(63), Y(2), 4));
  GIVE(_mm_mask_i64gather_ps(AT(__m128, 0), (float *)in, X(1) & 63, AT(__m128, 2), 2));
  GIVE(_mm_i32gather_pd((double *)(in + 256), X(1) | _mm_set1_epi32(-16), 8));
  GIVE(_mm256_i64gather_epi32((int *)in, Y(1) & 127, 1));
  GIVE(_mm256_cvtph_ps(X(0) & _mm_set1_epi8(0xbf)));
  GIVE(_mm256_alignr_epi8(Y(0), Y(1), 5)); GIVE(_mm256_permute2x128_si256(Y(0), Y(1), 0x21)); GIVE(_mm256_bslli_epi128(Y(0), 3));
  GIVE(_mm256_mul_epi32(Y(0), Y(1))); GIVE(_mm256_cvtepi8_epi32(X(0))); GIVE(_mm256_broadcastb_epi8(X(0)));
  DO(__int128 old = AT(__int128, 0); out[16] = __atomic_compare_exchange_n(&AT(__int128, round % 2), &old, 7, 0, 5, 5); memcpy(out, &old, 16));
}
#else
#include <arm_neon.h>
#define MEMBERS(count, q, lane, ty, member) \
  GIVE(vld##count##q##_##lane((member *)in)); GIVE(vld1##q##_##lane##_x##count((member *)in)); GIVE(vld##count##q##_dup_##lane((member *)in)); \
  GIVE(vld##count##q##_lane_##lane((member *)in, AT(ty##x##count##_t, 1), 1)); \
  DO(vst##count##q##_##lane((member *)out, AT(ty##x##count##_t, 1))); DO(vst1##q##_##lane##_x##count((member *)out, AT(ty##x##count##_t, 1))); \
  DO(vst##count##q##_lane_##lane((member *)out, AT(ty##x##count##_t, 1), 1))
#define ALL(count) \
  MEMBERS(count, q, u8, uint8x16, uint8_t); MEMBERS(count, , s16, int16x4, int16_t); MEMBERS(count, q, f32, float32x4, float); \
  MEMBERS(count, q, u64, uint64x2, uint64_t); GIVE(vld##count##_u64((uint64_t *)in)); \
  GIVE(vqtbl##count##q_u8(AT(uint8x16x##count##_t, 0), AT(uint8x16_t, 2))); GIVE(vtbl##count##_u8(AT(uint8x8x##count##_t, 0), AT(uint8x8_t, 2))); \
  GIVE(vqtbx##count##_u8(AT(uint8x8_t, 3), AT(uint8x16x##count##_t, 0), AT(uint8x8_t, 2)))

int main(void) {
  ALL(2); ALL(3); ALL(4);
  DO(__builtin_arm_dmb(11), __builtin_arm_dsb(15), __builtin_arm_isb(15), __builtin_arm_nop(), __builtin_arm_clrex());
  GIVE(vqaddd_s64(AT(int64_t, 0), AT(int64_t, 1))); GIVE(vshl_u64(AT(uint64x1_t, 0), AT(int64x1_t, 1)));
  GIVE(vqdmulhq_lane_s16(AT(int16x8_t, 0), AT(int16x4_t, 1), 3)); GIVE(vqrdmulh_laneq_s32(AT(int32x2_t, 0), AT(int32x4_t, 1), 2));
  GIVE(vaddvq_u8(AT(uint8x16_t, 0))); GIVE(vminv_s16(AT(int16x4_t, 0))); GIVE(vaddlvq_s8(AT(int8x16_t, 0)));
}
#endif
