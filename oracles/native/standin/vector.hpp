// The stand-in's vectors and arrays.
namespace metal {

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

template <class... Parts> constexpr int total_lanes = (Shape<Parts>::lanes + ... + 0);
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

template <class T> struct is_integral {
    static constexpr bool value = __is_integral(typename standin::Shape<T>::Scalar);
};
template <class T> struct is_floating_point {
    static constexpr bool value = standin::is_real<typename standin::Shape<T>::Scalar>;
};
template <class T> struct is_signed {
    static constexpr bool value = is_floating_point<T>::value || __is_signed(typename standin::Shape<T>::Scalar);
};
template <class T> T &&declval();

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
    // A conversion to or from the class `half` would otherwise be one too many.
    template <class U, class = enable_if_t<standin::is_number<U> && standin::is_half<U> != standin::is_half<T>>>
    constexpr vec(U scalar) : vec(T(scalar)) {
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

#define PACKED_ASSIGNMENT(op)                      \
    constexpr packed &operator op##=(Unpacked b) { \
        return *this = Unpacked(*this) op b;       \
    }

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
    // clang-format off
    PACKED_ASSIGNMENT(+) PACKED_ASSIGNMENT(-) PACKED_ASSIGNMENT(*) PACKED_ASSIGNMENT(/)
    PACKED_ASSIGNMENT(&) PACKED_ASSIGNMENT(|) PACKED_ASSIGNMENT(^)
        // clang-format on
        constexpr T &
        operator[](long index) {
        return lanes_[index];
    }
    constexpr const T &operator[](long index) const {
        return lanes_[index];
    }
    STANDIN_SWIZZLES(SWIZZLE)
};

template <class T, int N> using packed_vec = packed<vec<T, N>>;

#define VECTOR_NAME(scalar, lanes)            \
    using scalar##lanes = vec<scalar, lanes>; \
    using packed_##scalar##lanes = packed_vec<scalar, lanes>;
#define VECTOR_NAMES(scalar) VECTOR_NAME(scalar, 2) VECTOR_NAME(scalar, 3) VECTOR_NAME(scalar, 4)

// clang-format off
VECTOR_NAMES(bool) VECTOR_NAMES(char) VECTOR_NAMES(uchar) VECTOR_NAMES(short) VECTOR_NAMES(ushort)
VECTOR_NAMES(int) VECTOR_NAMES(uint) VECTOR_NAMES(long) VECTOR_NAMES(ulong) VECTOR_NAMES(float)
VECTOR_NAMES(half)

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
