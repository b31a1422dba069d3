// What the generated caller of an entry point uses to build its arguments. It comes last, and takes the stand-in's
// own macros out of the programs' way.
namespace metal::standin {

template <class T> using Plain = typename remove_const<typename remove_reference<T>::type>::type;

template <class T> constexpr T from_bits(ulong bits) {
    if constexpr (__is_same(T, float))
        return as_type<float>(uint(bits));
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
        reinterpret_cast<Scalar *>(&object)[i] = from_bits<Scalar>(argument.lanes[i]);
}

} // namespace metal::standin

#undef ARITHMETIC
#undef ATOMIC_RULES
#undef BINARY
#undef BUFFER_ATOMIC
#undef FUNCTION1
#undef FUNCTION2
#undef FUNCTION3
#undef LANEWISE
#undef MATRIX_NAMES
#undef MOVES_BITS
#undef READ_MODIFY_WRITES
#undef RULE
#undef SHIFT
#undef SINCE
#undef SWIZZLE
#undef TEXTURE
#undef TEXTURE_ATOMIC
#undef TEXTURE_ATOMIC_RULES
#undef UNARY
#undef VECTOR_NAME
#undef VECTOR_NAMES
#undef WIDE_ATOMIC
