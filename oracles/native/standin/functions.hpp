// The stand-in's integer, relational and simplest float functions. What is missing makes a program "not-run".
namespace metal {

// Each defines a function on scalars by an expression, and on vectors lane by lane.
#define FUNCTION1(name, Result, expression)                                \
    template <class T> constexpr Result name(T a) {                        \
        return expression;                                                 \
    }                                                                      \
    template <class T, int N> constexpr vec<Result, N> name(vec<T, N> a) { \
        using Vector = vec<Result, N>;                                     \
        LANEWISE(Vector, name(a.lanes_[i]));                               \
    }
#define FUNCTION2(name, expression)                                                                \
    template <class T> constexpr standin::IfScalar<T> name(T a, T b) {                             \
        return expression;                                                                         \
    }                                                                                              \
    template <class T, int N> constexpr vec<T, N> name(vec<T, N> a, standin::Given<vec<T, N>> b) { \
        LANEWISE(decltype(a), name(a.lanes_[i], b.lanes_[i]));                                     \
    }
#define FUNCTION3(name, expression)                                                                   \
    template <class T> constexpr standin::IfScalar<T> name(T a, T b, T c) {                           \
        return expression;                                                                            \
    }                                                                                                 \
    template <class T, int N>                                                                         \
    constexpr vec<T, N> name(vec<T, N> a, standin::Given<vec<T, N>> b, standin::Given<vec<T, N>> c) { \
        LANEWISE(decltype(a), name(a.lanes_[i], b.lanes_[i], c.lanes_[i]));                           \
    }

namespace standin {

template <class T> constexpr uint width = sizeof(T) * 8;

constexpr ulong low_bits(uint count) {
    return count >= 64 ? ~0UL : (1UL << count) - 1;
}

template <class T> constexpr ulong bits(T value) {
    return ulong(value) & low_bits(width<T>);
}

} // namespace standin

// A NaN loses to a number.
FUNCTION2(min, b < a || a != a ? b : a)
FUNCTION2(max, a < b || a != a ? b : a)
FUNCTION2(fmin, min(a, b))
FUNCTION2(fmax, max(a, b))
FUNCTION3(min3, min(min(a, b), c))
FUNCTION3(max3, max(max(a, b), c))
FUNCTION3(median3, max(min(a, b), min(max(a, b), c)))
FUNCTION3(clamp, min(max(a, b), c))
FUNCTION1(abs, T, __is_same(T, float) ? T(__builtin_fabsf(a)) : a < 0 ? T(-a) : a)
FUNCTION2(absdiff, a < b ? b - a : a - b)
FUNCTION1(popcount, T, __builtin_popcountl(standin::bits(a)))
FUNCTION1(clz, T, a ? __builtin_clzl(standin::bits(a)) - (64 - standin::width<T>) : standin::width<T>)
FUNCTION1(ctz, T, a ? __builtin_ctzl(standin::bits(a)) : standin::width<T>)
FUNCTION1(reverse_bits, T, __builtin_bitreverse64(a) >> (64 - standin::width<T>))
FUNCTION2(mulhi, T((__int128(a) * __int128(b)) >> standin::width<T>))
FUNCTION1(fabs, T, __builtin_fabsf(a))
FUNCTION1(floor, T, __builtin_floorf(a))
FUNCTION1(ceil, T, __builtin_ceilf(a))
FUNCTION1(trunc, T, __builtin_truncf(a))
FUNCTION1(round, T, __builtin_roundf(a))
FUNCTION1(rint, T, __builtin_rintf(a))
FUNCTION1(sqrt, T, __builtin_sqrtf(a))
FUNCTION1(fract, T, min(a - floor(a), 0x1.fffffep-1f))
FUNCTION1(saturate, T, clamp(a, T(0), T(1)))
FUNCTION1(sign, T, a > 0 ? T(1) : a < 0 ? T(-1) : a == a ? a : T(0))
FUNCTION1(isnan, bool, a != a)
FUNCTION1(isinf, bool, __builtin_isinf(a))
FUNCTION2(fmod, __builtin_fmodf(a, b))
FUNCTION2(copysign, __builtin_copysignf(a, b))
FUNCTION2(step, b < a ? T(0) : T(1))
FUNCTION3(fma, __builtin_fmaf(a, b, c))
FUNCTION3(mix, a + (b - a) * c)

template <class T> constexpr T extract_bits(T value, uint offset, uint count) {
    ulong field = standin::bits(value) >> offset % 64 & standin::low_bits(count);
    bool negative = __is_signed(T) && count && field >> (count - 1) % 64;
    return T(negative ? field | ~standin::low_bits(count) : field);
}

template <class T, int N> constexpr vec<T, N> extract_bits(vec<T, N> value, uint offset, uint count) {
    LANEWISE(decltype(value), extract_bits(value.lanes_[i], offset, count));
}

template <class T> constexpr T insert_bits(T base, T field, uint offset, uint count) {
    ulong mask = standin::low_bits(count) << offset % 64;
    return T((ulong(base) & ~mask) | (ulong(field) << offset % 64 & mask));
}

template <class T, int N> constexpr vec<T, N> insert_bits(vec<T, N> base, vec<T, N> field, uint offset, uint count) {
    LANEWISE(decltype(base), insert_bits(base.lanes_[i], field.lanes_[i], offset, count));
}

template <class T> constexpr T select(T otherwise, T chosen, bool condition) {
    return condition ? chosen : otherwise;
}

template <class T, int N> constexpr vec<T, N> select(vec<T, N> otherwise, vec<T, N> chosen, vec<bool, N> condition) {
    LANEWISE(decltype(chosen), condition.lanes_[i] ? chosen.lanes_[i] : otherwise.lanes_[i]);
}

template <int N> constexpr bool any(vec<bool, N> conditions) {
    for (bool condition : conditions.lanes_)
        if (condition)
            return true;
    return false;
}

template <int N> constexpr bool all(vec<bool, N> conditions) {
    return !any(!conditions);
}

constexpr bool any(bool condition) {
    return condition;
}

constexpr bool all(bool condition) {
    return condition;
}

template <int N> constexpr float dot(vec<float, N> a, vec<float, N> b) {
    float sum = 0;
    for (int i = 0; i < N; i++)
        sum += a.lanes_[i] * b.lanes_[i];
    return sum;
}

inline uint pack_float_to_unorm4x8(float4 colour) {
    return as_type<uint>(uchar4(rint(saturate(colour) * 255.0f)));
}

inline float4 unpack_unorm4x8_to_float(uint colour) {
    return float4(as_type<uchar4>(colour)) / 255.0f;
}

namespace fast = ::metal;
namespace precise = ::metal;

} // namespace metal
