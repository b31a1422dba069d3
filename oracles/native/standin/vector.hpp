// A stand-in for Metal's headers, written from the MSL specification: keywords, scalars, vectors and matrices.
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
#define STANDIN_THIS(space, distinction) space
#define STANDIN_WORKGROUP(name) threadgroup name##_workgroup_type &name = *(threadgroup name##_workgroup_type *)0
#else
#define device
#define threadgroup
#define constant const
#define thread
#define STANDIN_THIS(space, distinction) distinction
#define STANDIN_WORKGROUP(name) static name##_workgroup_type name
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
template <class T> struct is_integral { static constexpr bool value = __is_integral(T); };
template <class T> struct is_signed { static constexpr bool value = __is_signed(T); };
template <class T> struct remove_reference { using type = T; };
template <class T> struct remove_reference<T &> { using type = T; };
template <class T> struct remove_const { using type = T; };
template <class T> struct remove_const<const T> { using type = T; };

template <class T, int N> struct vec;
template <class Vector> struct packed;

namespace standin {

// A parameter of this type takes no part in deduction.
template <class T> using Given = typename enable_if<true, T>::type;
template <class T, int N> using Lanes = typename conditional<N == 1, T, vec<T, N>>::type;

template <class T> struct Shape {
    using Scalar = T;
    static constexpr int lanes = 1;
};
template <class T, int N> struct Shape<vec<T, N>> {
    using Scalar = T;
    static constexpr int lanes = N;
};
template <class Vector> struct Shape<packed<Vector>> : Shape<Vector> {};
#ifdef __OPENCL_CPP_VERSION__
template <class T> struct Shape<__private T> : Shape<T> {};
template <class T> struct Shape<__generic T> : Shape<T> {};
#endif

template <class... Parts> constexpr int total_lanes = (Shape<Parts>::lanes + ...);
template <class T> using IfScalar = enable_if_t<Shape<T>::lanes == 1, T>;

template <class T> constexpr auto lane(const T &value, int index) {
    if constexpr (Shape<T>::lanes == 1)
        return value;
    else
        return value.lanes_[index];
}

template <class T, class Part> constexpr T *append(T *next, const Part &part) {
    for (int i = 0; i < Shape<Part>::lanes; i++)
        *next++ = T(lane(part, i));
    return next;
}

template <int... Index> constexpr int count = sizeof...(Index);
template <int N, int... Index> constexpr bool beyond = ((Index >= N) || ...);

template <int... Index, class T> constexpr Lanes<T, sizeof...(Index)> gather(const T *lanes) {
    return Lanes<T, sizeof...(Index)>(lanes[Index]...);
}

template <int... Index, class T, class Value> constexpr Value scatter(T *lanes, Value value) {
    int from = 0;
    ((lanes[Index] = lane(value, from++)), ...);
    return value;
}

} // namespace standin

// Lanes and swizzles are properties, so that, as in Metal, they have no address. STANDIN_SWIZZLES lists those that
// the programs use.
#define SWIZZLE(name, ...)                                                             \
    constexpr const standin::Lanes<T, standin::count<__VA_ARGS__>> get_##name()        \
        const RULE((standin::beyond<N, __VA_ARGS__>), "the vector has no such lane") { \
        return standin::gather<__VA_ARGS__>(lanes_);                                   \
    }                                                                                  \
    constexpr standin::Lanes<T, standin::count<__VA_ARGS__>> put_##name(               \
        standin::Lanes<T, standin::count<__VA_ARGS__>> value)                          \
        RULE((standin::beyond<N, __VA_ARGS__>), "the vector has no such lane") {       \
        return standin::scatter<__VA_ARGS__>(lanes_, value);                           \
    }                                                                                  \
    __declspec(property(get = get_##name, put = put_##name)) standin::Lanes<T, standin::count<__VA_ARGS__>> name;

#define LANEWISE(Result, expression)   \
    Result result{};                   \
    for (int i = 0; i < N; i++)        \
        result.lanes_[i] = expression; \
    return result

#define UNARY(Result, op)                        \
    friend constexpr Result operator op(vec a) { \
        LANEWISE(Result, op a.lanes_[i]);        \
    }

#define BINARY(Result, op)                              \
    friend constexpr Result operator op(vec a, vec b) { \
        LANEWISE(Result, a.lanes_[i] op b.lanes_[i]);   \
    }

#define ARITHMETIC(op)                     \
    BINARY(vec, op)                        \
    constexpr vec &operator op##=(vec b) { \
        return *this = *this op b;         \
    }

// The count may have another type, and is reduced modulo the lane's width.
#define SHIFT(op)                                                                     \
    template <class Count> friend constexpr vec operator op(vec a, Count count) {     \
        LANEWISE(vec, a.lanes_[i] op(standin::lane(count, i) & (sizeof(T) * 8 - 1))); \
    }                                                                                 \
    template <class Count> constexpr vec &operator op##=(Count count) {               \
        return *this = *this op count;                                                \
    }

template <class T, int N> struct alignas(sizeof(T) * (N == 3 ? 4 : N)) vec {
    using Mask = vec<bool, N>;
    T lanes_[N];

    vec() = default;
    constexpr vec(T scalar) : lanes_{} {
        for (T &each : lanes_)
            each = scalar;
    }
    template <class U> constexpr explicit vec(vec<U, N> other) : lanes_{} {
        standin::append(lanes_, other);
    }
    template <class U> constexpr explicit vec(packed<vec<U, N>> other) : lanes_{} {
        standin::append(lanes_, other);
    }
    // A RULE would do, but clang 19 does not apply one to a constructor.
    template <class First, class Second, class... Rest>
    vec(First, Second, Rest...)
        __attribute__((enable_if(standin::total_lanes<First, Second, Rest...> < N, ""),
                       unavailable("Metal rule: a vector's constructor needs a value for each lane")));
    template <class First, class Second, class... Rest>
    constexpr vec(First first, Second second, Rest... rest) : lanes_{} {
        T all[4 * (2 + sizeof...(Rest))] = {};
        T *next = standin::append(standin::append(all, first), second);
        ((next = standin::append(next, rest)), ...);
        for (int i = 0; i < N; i++)
            lanes_[i] = all[i];
    }

    constexpr T &operator[](long index) {
        return lanes_[index];
    }
    constexpr const T &operator[](long index) const {
        return lanes_[index];
    }
    STANDIN_SWIZZLES(SWIZZLE)

    // clang-format off
    UNARY(vec, +) UNARY(vec, -) UNARY(vec, ~) UNARY(Mask, !)
    ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/) ARITHMETIC(%) ARITHMETIC(&) ARITHMETIC(|) ARITHMETIC(^)
    SHIFT(<<) SHIFT(>>)
    BINARY(Mask, ==) BINARY(Mask, !=) BINARY(Mask, <) BINARY(Mask, <=) BINARY(Mask, >) BINARY(Mask, >=)
    BINARY(Mask, &&) BINARY(Mask, ||)
        // clang-format on

        constexpr vec &
        operator++() {
        return *this += T(1);
    }
    constexpr vec &operator--() {
        return *this -= T(1);
    }
    constexpr vec operator++(int) {
        return (*this += T(1)) - T(1);
    }
    constexpr vec operator--(int) {
        return (*this -= T(1)) + T(1);
    }
};

// Having the vector as its template argument lets a packed vector find the vector's operators.
template <class T, int N> struct packed<vec<T, N>> {
    using Unpacked = vec<T, N>;
    T lanes_[N];

    packed() = default;
    constexpr packed(vec<T, N> other) : lanes_{} {
        standin::append(lanes_, other);
    }
    template <class... Parts> constexpr explicit packed(Parts... parts) : packed(vec<T, N>(parts...)) {
    }
    constexpr operator vec<T, N>() const {
        LANEWISE(Unpacked, lanes_[i]);
    }
    constexpr T &operator[](long index) {
        return lanes_[index];
    }
    constexpr const T &operator[](long index) const {
        return lanes_[index];
    }
    STANDIN_SWIZZLES(SWIZZLE)
};

template <class T, int N> using packed_vec = packed<vec<T, N>>;

template <class T, int Columns, int Rows = Columns> struct matrix {
    vec<T, Rows> columns_[Columns];

    matrix() = default;
    template <class... Rest>
    constexpr matrix(vec<T, Rows> first, vec<T, Rows> second, Rest... rest) : columns_{first, second, rest...} {
    }
    constexpr vec<T, Rows> &operator[](long index) {
        return columns_[index];
    }
    constexpr const vec<T, Rows> &operator[](long index) const {
        return columns_[index];
    }
};

#define VECTOR_NAME(scalar, lanes)            \
    using scalar##lanes = vec<scalar, lanes>; \
    using packed_##scalar##lanes = packed_vec<scalar, lanes>;
#define VECTOR_NAMES(scalar) VECTOR_NAME(scalar, 2) VECTOR_NAME(scalar, 3) VECTOR_NAME(scalar, 4)
#define MATRIX_NAMES(columns)                             \
    using float##columns##x2 = matrix<float, columns, 2>; \
    using float##columns##x3 = matrix<float, columns, 3>; \
    using float##columns##x4 = matrix<float, columns, 4>;

// clang-format off
VECTOR_NAMES(bool) VECTOR_NAMES(char) VECTOR_NAMES(uchar) VECTOR_NAMES(short) VECTOR_NAMES(ushort)
VECTOR_NAMES(int) VECTOR_NAMES(uint) VECTOR_NAMES(long) VECTOR_NAMES(ulong) VECTOR_NAMES(float)
MATRIX_NAMES(2) MATRIX_NAMES(3) MATRIX_NAMES(4)

template <class T, size_t N> struct array {
    // clang-format on
    T elements_[N ? N : 1];

    constexpr T &operator[](size_t index) {
        return elements_[index];
    }
    constexpr const T &operator[](size_t index) const {
        return elements_[index];
    }
    constexpr size_t size() const {
        return N;
    }
};

template <class To, class From>
constexpr To as_type(From from) RULE(sizeof(To) != sizeof(From), "as_type needs types of one size") {
    if constexpr (sizeof(To) == sizeof(From))
        return __builtin_bit_cast(To, from);
    else
        return To();
}

} // namespace metal
