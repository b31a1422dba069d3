// The stand-in's functions of floats: the maths library, geometry, matrices and packing. Those of one float are worked
// out in double and rounded once, so they are within every bound that Metal or Vulkan gives.
namespace metal {

#define M_E_F 2.71828182845904523536f
#define M_PI_F 3.14159265358979323846f
#define M_PI_2_F 1.57079632679489661923f
#define M_PI_4_F 0.78539816339744830962f
#define M_LN2_F 0.69314718055994530942f
#define M_SQRT2_F 1.41421356237309504880f
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define MAXFLOAT __FLT_MAX__
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")

// `x` is the argument as a double.
#define REAL_FUNCTION(name, expression)                                                       \
    template <class T> enable_if_t<standin::is_real<T>, T> name(T a) {                        \
        double x = a;                                                                         \
        return T(expression);                                                                 \
    }                                                                                         \
    template <class T, int N> enable_if_t<standin::is_real<T>, vec<T, N>> name(vec<T, N> a) { \
        LANEWISE(decltype(a), name(a.lanes_[i]));                                             \
    }
#define AS_IN_C(name) REAL_FUNCTION(name, __builtin_##name(x))

// clang-format off
AS_IN_C(fabs) AS_IN_C(floor) AS_IN_C(ceil) AS_IN_C(trunc) AS_IN_C(round) AS_IN_C(rint) AS_IN_C(sqrt)
AS_IN_C(sin) AS_IN_C(cos) AS_IN_C(tan) AS_IN_C(asin) AS_IN_C(acos) AS_IN_C(atan)
AS_IN_C(sinh) AS_IN_C(cosh) AS_IN_C(tanh) AS_IN_C(asinh) AS_IN_C(acosh) AS_IN_C(atanh)
AS_IN_C(exp) AS_IN_C(exp2) AS_IN_C(log) AS_IN_C(log2) AS_IN_C(log10)
REAL_FUNCTION(exp10, __builtin_pow(10, x))
REAL_FUNCTION(rsqrt, 1 / __builtin_sqrt(x))
REAL_FUNCTION(sinpi, __builtin_sin(__builtin_fmod(x, 2) * __builtin_acos(-1)))
REAL_FUNCTION(cospi, __builtin_cos(__builtin_fmod(x, 2) * __builtin_acos(-1)))
REAL_FUNCTION(tanpi, __builtin_tan(__builtin_fmod(x, 2) * __builtin_acos(-1)))
REAL_FUNCTION(fract, x != x ? x : __builtin_fmin(x - __builtin_floor(x), standin::is_half<T> ? 0x1.ffcp-1 : 0x1.fffffep-1))
REAL_FUNCTION(saturate, __builtin_fmin(__builtin_fmax(x, 0), 1))
REAL_FUNCTION(sign, x > 0 ? 1 : x < 0 ? -1 : x == x ? x : 0)
FUNCTION1(isnan, bool, a != a)
FUNCTION1(isinf, bool, __builtin_isinf(float(a)))
FUNCTION1(isfinite, bool, __builtin_isfinite(float(a)))
FUNCTION1(isnormal, bool, isfinite(a) && fabs(a) >= (standin::is_half<T> ? 0x1p-14f : FLT_MIN))
FUNCTION1(signbit, bool, __builtin_signbit(float(a)))
FUNCTION2(fmod, T(__builtin_fmod(a, b)))
FUNCTION2(fdim, T(__builtin_fdim(a, b)))
FUNCTION2(atan2, T(__builtin_atan2(a, b)))
FUNCTION2(pow, T(__builtin_pow(a, b)))
FUNCTION2(powr, a < 0 ? T(NAN) : pow(a, b))
FUNCTION2(divide, a / b)
FUNCTION2(copysign, T(__builtin_copysign(a, b)))
FUNCTION2(step, b < a ? T(0) : T(1))
FUNCTION3(fmin3, min3(a, b, c))
FUNCTION3(fmax3, max3(a, b, c))
FUNCTION3(fmedian3, median3(a, b, c))
FUNCTION3(fma, standin::is_half<T> ? T(__builtin_fma(a, b, c)) : T(__builtin_fmaf(a, b, c)))
FUNCTION3(mix, a + (b - a) * c)

template <class T> standin::IfScalar<T> smoothstep(T low, T high, T value) {
    // clang-format on
    T part = saturate((value - low) / (high - low));
    return part * part * (3 - 2 * part);
}

template <class T, int N>
vec<T, N> smoothstep(standin::Given<vec<T, N>> low, standin::Given<vec<T, N>> high, vec<T, N> value) {
    LANEWISE(decltype(value), smoothstep(low.lanes_[i], high.lanes_[i], value.lanes_[i]));
}

template <class T> auto isunordered(T a, T b) {
    return isnan(a) || isnan(b);
}

template <class T> auto isordered(T a, T b) {
    return !isunordered(a, b);
}

template <class T> T sincos(T angle, T &cosine) {
    cosine = cos(angle);
    return sin(angle);
}

template <class T> T modf(T value, T &whole) {
    whole = trunc(value);
    return copysign(select(value - whole, T(0), isinf(value)), value);
}

template <class T> standin::IfScalar<T> frexp(T value, int &exponent) {
    return T(__builtin_frexp(value, &exponent));
}

template <class T, int N> vec<T, N> frexp(vec<T, N> value, vec<int, N> &exponent) {
    LANEWISE(decltype(value), frexp(value.lanes_[i], exponent.lanes_[i]));
}

template <class T> standin::IfScalar<T> ldexp(T value, int exponent) {
    return T(__builtin_ldexp(value, exponent));
}

template <class T, int N> vec<T, N> ldexp(vec<T, N> value, standin::Given<vec<int, N>> exponent) {
    LANEWISE(decltype(value), ldexp(value.lanes_[i], exponent.lanes_[i]));
}

template <class T, int N> constexpr enable_if_t<standin::is_real<T>, T> dot(vec<T, N> a, standin::Given<vec<T, N>> b) {
    T sum = a.lanes_[0] * b.lanes_[0];
    for (int i = 1; i < N; i++)
        sum += a.lanes_[i] * b.lanes_[i];
    return sum;
}

template <class T> vec<T, 3> cross(vec<T, 3> a, standin::Given<vec<T, 3>> b) {
    return vec<T, 3>(a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]);
}

template <class T, int N> T length_squared(vec<T, N> a) {
    return dot(a, a);
}

template <class T, int N> T length(vec<T, N> a) {
    return sqrt(dot(a, a));
}

template <class T, int N> T distance_squared(vec<T, N> a, standin::Given<vec<T, N>> b) {
    return length_squared(a - b);
}

template <class T, int N> T distance(vec<T, N> a, standin::Given<vec<T, N>> b) {
    return length(a - b);
}

template <class T, int N> vec<T, N> normalize(vec<T, N> a) {
    return a / length(a);
}

template <class T, int N>
vec<T, N> faceforward(vec<T, N> normal, standin::Given<vec<T, N>> incident, standin::Given<vec<T, N>> reference) {
    return dot(reference, incident) < 0 ? normal : -normal;
}

template <class T, int N> vec<T, N> reflect(vec<T, N> incident, standin::Given<vec<T, N>> normal) {
    return incident - normal * (2 * dot(normal, incident));
}

template <class T, int N>
vec<T, N> refract(vec<T, N> incident, standin::Given<vec<T, N>> normal, standin::Given<T> ratio) {
    T cosine = dot(normal, incident), square = 1 - ratio * ratio * (1 - cosine * cosine);
    return square < 0 ? vec<T, N>(0) : incident * ratio - normal * (ratio * cosine + sqrt(square));
}

#define EACH_COLUMN(Result, count, expression) \
    Result result{};                           \
    for (int i = 0; i < count; i++)            \
        result.columns_[i] = expression;       \
    return result

template <class T, int Columns, int Rows = Columns> struct matrix {
    using Column = vec<T, Rows>;
    using Row = vec<T, Columns>;
    Column columns_[Columns];

    matrix() = default;
    matrix(const matrix &) = default;
    // The compiler's own would also copy the bytes between columns of three.
    constexpr matrix &operator=(const matrix &other) {
        for (int i = 0; i < Columns; i++)
            columns_[i] = other[i];
        return *this;
    }
    constexpr explicit matrix(T diagonal) : columns_{} {
        for (int i = 0; i < Columns && i < Rows; i++)
            columns_[i][i] = diagonal;
    }
    template <class U> constexpr explicit matrix(matrix<U, Columns, Rows> other) : columns_{} {
        for (int i = 0; i < Columns; i++)
            columns_[i] = Column(other[i]);
    }
    // Its columns, or all its elements.
    template <class... Parts,
              class = enable_if_t<(sizeof...(Parts) > 1) && standin::total_lanes<Parts...> == Columns * Rows>>
    constexpr matrix(Parts... parts) : columns_{} {
        T all[Columns * Rows] = {}, *next = all;
        ((next = standin::append(next, parts)), ...);
        for (int i = 0; i < Columns * Rows; i++)
            columns_[i / Rows][i % Rows] = all[i];
    }
    constexpr Column &operator[](long index) {
        return columns_[index];
    }
    constexpr const Column &operator[](long index) const {
        return columns_[index];
    }
    friend constexpr matrix operator+(matrix a, matrix b) {
        EACH_COLUMN(matrix, Columns, a[i] + b[i]);
    }
    friend constexpr matrix operator-(matrix a, matrix b) {
        EACH_COLUMN(matrix, Columns, a[i] - b[i]);
    }
    friend constexpr matrix operator-(matrix a) {
        EACH_COLUMN(matrix, Columns, -a[i]);
    }
    friend constexpr matrix operator*(matrix a, T factor) {
        EACH_COLUMN(matrix, Columns, a[i] * factor);
    }
    friend constexpr matrix operator*(T factor, matrix a) {
        return a * factor;
    }
    friend constexpr matrix operator/(matrix a, T divisor) {
        EACH_COLUMN(matrix, Columns, a[i] / divisor);
    }
    friend constexpr Column operator*(matrix a, Row weights) {
        Column sum = a[0] * weights[0];
        for (int i = 1; i < Columns; i++)
            sum += a[i] * weights[i];
        return sum;
    }
    friend constexpr Row operator*(Column weights, matrix a) {
        constexpr int N = Columns;
        LANEWISE(Row, dot(weights, a[i]));
    }
    template <int Others> constexpr matrix<T, Others, Rows> operator*(matrix<T, Others, Columns> b) const {
        using Product = matrix<T, Others, Rows>;
        EACH_COLUMN(Product, Others, *this * b[i]);
    }
    friend constexpr Column &operator*=(Column &weights, matrix a) {
        return weights = weights * a;
    }
    template <class Other> constexpr matrix &operator*=(Other b) {
        return *this = *this * b;
    }
    constexpr matrix &operator+=(matrix b) {
        return *this = *this + b;
    }
    constexpr matrix &operator-=(matrix b) {
        return *this = *this - b;
    }
};

#define MATRIX_NAMES(scalar, columns)                       \
    using scalar##columns##x2 = matrix<scalar, columns, 2>; \
    using scalar##columns##x3 = matrix<scalar, columns, 3>; \
    using scalar##columns##x4 = matrix<scalar, columns, 4>;

// clang-format off
MATRIX_NAMES(float, 2) MATRIX_NAMES(float, 3) MATRIX_NAMES(float, 4)
MATRIX_NAMES(half, 2) MATRIX_NAMES(half, 3) MATRIX_NAMES(half, 4)

template <class T, int Columns, int Rows> matrix<T, Rows, Columns> transpose(matrix<T, Columns, Rows> a) {
    // clang-format on
    matrix<T, Rows, Columns> result;
    for (int i = 0; i < Columns * Rows; i++)
        result[i % Rows][i / Rows] = a[i / Rows][i % Rows];
    return result;
}

template <class T, int N> T determinant(matrix<T, N, N> a) {
    if constexpr (N == 2) {
        return a[0][0] * a[1][1] - a[1][0] * a[0][1];
    } else {
        T sum = 0;
        for (int without = 0; without < N; without++) {
            matrix<T, N - 1, N - 1> minor;
            for (int column = 0; column < N - 1; column++)
                for (int row = 0; row < N - 1; row++)
                    minor[column][row] = a[column + (column >= without)][row + 1];
            sum += (without % 2 ? -a[without][0] : a[without][0]) * determinant(minor);
        }
        return sum;
    }
}

// The templates' parameter only puts off their compilation until they are used.
#define PACKING(format, Integer, lanes, least, scale, real)                                                   \
    template <class Packed = Integer> uint pack_##real##_to_##format(vec<real, lanes> value) {                \
        return as_type<uint>(vec<Packed, lanes>(rint(clamp(vec<float, lanes>(value), least, 1.0f) * scale))); \
    }                                                                                                         \
    template <class Packed = Integer> vec<real, lanes> unpack_##format##_to_##real(uint bits) {               \
        return vec<real, lanes>(max(vec<float, lanes>(as_type<vec<Packed, lanes>>(bits)) / scale, least));    \
    }
#define PACKINGS(real)                                  \
    PACKING(unorm4x8, uchar, 4, 0.0f, 255.0f, real)     \
    PACKING(snorm4x8, char, 4, -1.0f, 127.0f, real)     \
    PACKING(unorm2x16, ushort, 2, 0.0f, 65535.0f, real) \
    PACKING(snorm2x16, short, 2, -1.0f, 32767.0f, real)
PACKINGS(float)
PACKINGS(half)

} // namespace metal
