// The stand-in's integer and relational functions. What is missing makes a program "not-run".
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

template <class T> constexpr T saturated(__int128 value) {
    __int128 most = low_bits(width<T> - __is_signed(T)), least = __is_signed(T) ? -most - 1 : 0;
    return T(value < least ? least : value > most ? most : value);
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
FUNCTION1(abs, T, standin::is_real<T> ? T(__builtin_fabsf(a)) : a < 0 ? T(-a) : a)
FUNCTION2(absdiff, a < b ? b - a : a - b)
FUNCTION1(popcount, T, __builtin_popcountl(standin::bits(a)))
FUNCTION1(clz, T, a ? __builtin_clzl(standin::bits(a)) - (64 - standin::width<T>) : standin::width<T>)
FUNCTION1(ctz, T, a ? __builtin_ctzl(standin::bits(a)) : standin::width<T>)
FUNCTION1(reverse_bits, T, __builtin_bitreverse64(a) >> (64 - standin::width<T>))
FUNCTION2(mulhi, T((__int128(a) * __int128(b)) >> standin::width<T>))
FUNCTION3(madhi, T(mulhi(a, b) + c))
FUNCTION2(addsat, standin::saturated<T>(__int128(a) + b))
FUNCTION2(subsat, standin::saturated<T>(__int128(a) - b))
FUNCTION3(madsat, standin::saturated<T>(__int128(a) * b + c))
FUNCTION2(hadd, T((__int128(a) + b) >> 1))
FUNCTION2(rhadd, T((__int128(a) + b + 1) >> 1))
FUNCTION2(rotate,
          T(standin::bits(a) << (b & (standin::width<T> - 1)) | standin::bits(a) >> (-b & (standin::width<T> - 1))))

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

namespace fast = ::metal;
namespace precise = ::metal;

} // namespace metal
