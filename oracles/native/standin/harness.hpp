// What the generated caller of an entry point uses to build its arguments. It comes last, and takes the stand-in's
// own macros out of the programs' way.
namespace metal::standin {

template <class T> using Plain = typename remove_const<typename remove_reference<T>::type>::type;

template <class T> constexpr T from_bits(ulong bits, uint width = sizeof(T) * 8) {
    if constexpr (is_real<T>)
        return width == 16 ? T(as_type<half>(ushort(bits))) : T(as_type<float>(uint(bits)));
    else
        return T(bits);
}

// The value of a function constant.
struct Bits {
    ulong bits;
    template <class T> constexpr operator T() const {
        return from_bits<T>(bits);
    }
};

// Fills a pointer, a texture, or an array of either.
inline void load_handles(void *object, ulong size, const StandinArgument &argument) {
    __builtin_memcpy(object, argument.handles, min(size, argument.count * sizeof(void *)));
}

template <class T> void load_value(T &object, const StandinArgument &argument) {
    using Scalar = typename Shape<T>::Scalar;
    for (int i = 0; i < Shape<T>::lanes; i++)
        reinterpret_cast<Scalar *>(&object)[i] = from_bits<Scalar>(argument.lanes[i], argument.width);
}

template <class T> uint to_bits(T value, uint width) {
    if constexpr (is_real<T>)
        return width == 16 ? half(value).bits_ : as_type<uint>(float(value));
    else
        return uint(value) & low_bits(width);
}

template <class T> void store_value(const T &object, const StandinArgument &argument, int first = 0) {
    for (int i = 0; i < Shape<T>::lanes && first + i < STANDIN_LANES; i++)
        if (argument.outputs[first + i])
            *argument.outputs[first + i] = to_bits(lane(object, i), argument.width);
}

template <class T, int N> void store_value(const T (&array)[N], const StandinArgument &argument) {
    for (int i = 0; i < N; i++)
        store_value(array[i], argument, i);
}

} // namespace metal::standin

#undef ACCESS_HOOK
#undef ARITHMETIC
#undef AS_IN_C
#undef ATOMIC_RULES
#undef BINARY
#undef BUFFER_ATOMIC
#undef EACH_COLUMN
#undef FUNCTION1
#undef FUNCTION2
#undef FUNCTION3
#undef GRADIENT_OPTION
#undef GROUP_FUNCTIONS
#undef HALF_ARITHMETIC
#undef LANEWISE
#undef LEVEL_OPTION
#undef MATRIX_NAMES
#undef MOVES_BITS
#undef PACKED_ASSIGNMENT
#undef PACKING
#undef PACKINGS
#undef READ_MODIFY_WRITES
#undef REAL_FUNCTION
#undef REDUCTION
#undef RULE
#undef SAMPLING
#undef SHIFT
#undef SHUFFLE
#undef SINCE
#undef SWIZZLE
#undef TEXTURE
#undef TEXTURE_ATOMIC
#undef TEXTURE_ATOMIC_RULES
#undef UNARY
#undef VECTOR_NAME
#undef VECTOR_NAMES
#undef WIDE_ATOMIC
