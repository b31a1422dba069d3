// A stand-in for Metal's headers, written from the MSL specification: keywords, scalars and traits.
//
// A RULE is one that Metal is known to enforce, and only its message makes an error from these headers count. SINCE
// is a warning that names the version which a feature needs, so that one compilation can serve every version.
#define RULE(broken, text) __attribute__((diagnose_if(broken, "Metal rule: " text, "error")))
#define SINCE(version, used, text) \
    __attribute__((diagnose_if(used, "Metal rule before " #version ": " text, "warning")))

// C++ for OpenCL has address spaces, so a second pass in that language checks them. The pass that runs has none.
#ifdef __OPENCL_CPP_VERSION__
#define device __global
#define threadgroup __local
#define constant __constant
#define thread __private
#define read_write read_and_write
#define half half_of_metal
#define STANDIN_THIS(space, distinction) space
#define STANDIN_WORKGROUP(name) threadgroup name##_workgroup_type &name = *(threadgroup name##_workgroup_type *)0
#else
#define device
#define threadgroup
#define constant const
#define thread
#define STANDIN_THIS(space, distinction) distinction
#define STANDIN_WORKGROUP(name) static name##_workgroup_type name __attribute__((section("standin_workgroup")))
#endif
#define kernel
#define vertex
#define fragment
#define volatile
#define METAL_FUNC inline
#define is_function_constant_defined(name) name##_is_defined

// The type sizes of the MSL specification, section 2.1.
static_assert(sizeof(int) == 4 && sizeof(long) == 8 && sizeof(bool) == 1);

namespace metal {

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;
using ulong = unsigned long;
using size_t = ulong;
using ptrdiff_t = long;
using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = uchar;
using uint16_t = ushort;
using uint32_t = uint;
using uint64_t = ulong;

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool Condition, class T = void> using enable_if_t = typename enable_if<Condition, T>::type;
template <bool, class T, class> struct conditional { using type = T; };
template <class T, class U> struct conditional<false, T, U> { using type = U; };
template <class T, class U> struct is_same { static constexpr bool value = __is_same(T, U); };
template <class T> struct remove_reference { using type = T; };
template <class T> struct remove_reference<T &> { using type = T; };
template <class T> struct remove_const { using type = T; };
template <class T> struct remove_const<const T> { using type = T; };

// Clang has no arithmetic on 16-bit floats for every host, so this is a class. Each operation is done in float, which
// has digits enough for the second rounding to do no harm.
struct half {
    ushort bits_;

    half() = default;
    template <class T, class = enable_if_t<__is_arithmetic(T)>> constexpr half(T value) : bits_(narrow(double(value))) {
    }
    constexpr operator float() const {
        uint exponent = bits_ >> 10 & 31, fraction = bits_ & 1023;
        float size = exponent
                         ? __builtin_bit_cast(float, (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13)
                         : float(fraction) * 0x1p-24f;
        return bits_ >> 15 ? -size : size;
    }
    constexpr half operator-() const {
        return -float(*this);
    }
    constexpr half operator+() const {
        return *this;
    }
    constexpr half &operator++() {
        return *this = float(*this) + 1;
    }
    constexpr half &operator--() {
        return *this = float(*this) - 1;
    }
    constexpr half operator++(int) {
        half old = *this;
        return ++*this, old;
    }
    constexpr half operator--(int) {
        half old = *this;
        return --*this, old;
    }

    // To the nearest, and ties to even.
    static constexpr ushort narrow(double value) {
        ulong bits = __builtin_bit_cast(ulong, value), size = bits << 1 >> 1, sign = bits >> 63 << 15;
        double magnitude = __builtin_bit_cast(double, size);
        if (!(magnitude < 65520))
            return sign | (value == value ? 0x7c00 : 0x7e00);
        if (magnitude < 0x1p-14)
            return sign | ulong(magnitude * 0x1p24 + 0x1p52 - 0x1p52);
        return sign | (((size + 0x1ffffffffff + (size >> 42 & 1)) >> 42) - ((1023 - 15) << 10));
    }
};

namespace standin {

template <class T> constexpr bool is_half = __is_same(T, half);
template <class T> constexpr bool is_real = is_half<T> || __is_same(T, float);
template <class T> constexpr bool is_integer = __is_integral(T);
template <class T> constexpr bool is_number = is_half<T> || __is_arithmetic(T);
// Beside a float, a half is converted, and the operator is the language's own.
template <class A, class B>
using IfHalves = enable_if_t<(is_half<A> && (is_half<B> || is_integer<B>)) || (is_integer<A> && is_half<B>), half>;

} // namespace standin

#define HALF_ARITHMETIC(op)                                                                                \
    template <class A, class B> constexpr standin::IfHalves<A, B> operator op(A a, B b) {                  \
        return float(half(a)) op float(half(b));                                                           \
    }                                                                                                      \
    template <class B> constexpr enable_if_t<standin::is_number<B>, half &> operator op##=(half &a, B b) { \
        return a = a op b;                                                                                 \
    }
HALF_ARITHMETIC(+)
HALF_ARITHMETIC(-)
HALF_ARITHMETIC(*)
HALF_ARITHMETIC(/)

} // namespace metal
