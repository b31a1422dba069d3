// The stand-in's atomics. The functions are meant to be complete: a call that matches none of them counts as
// ill-formed.
namespace metal {

namespace standin {

StandinContext *context;

inline void stray() {
    context->has_strayed = true;
    __builtin_trap();
}

// No other invocation runs while one of these exists.
struct Indivisible {
    Indivisible() {
        context->yield(context, nullptr);
        context->is_indivisible = true;
    }
    ~Indivisible() {
        context->is_indivisible = false;
    }
};

// The pattern of spurious failures repeats every 64 exchanges.
template <class T> bool compare_exchange(T *cell, T *expected, T desired) {
    Indivisible step;
    if (__builtin_memcmp(cell, expected, sizeof(T)) != 0) {
        *expected = *cell;
        return false;
    }
    bool fails = context->spurious & 1;
    context->spurious = __builtin_rotateright64(context->spurious, 1);
    if (!fails)
        *cell = desired;
    return !fails;
}

template <class T> constexpr bool is_word = __is_same(T, int) || __is_same(T, uint);

} // namespace standin

enum memory_order {
    memory_order_relaxed,
    memory_order_acquire,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst,
};

enum thread_scope { thread_scope_thread, thread_scope_simdgroup, thread_scope_threadgroup, thread_scope_device };

enum class mem_flags { mem_none = 0, mem_device = 1, mem_threadgroup = 2, mem_texture = 4 };

constexpr mem_flags operator|(mem_flags a, mem_flags b) {
    return mem_flags(int(a) | int(b));
}

inline void atomic_thread_fence(mem_flags, memory_order, thread_scope = thread_scope_device)
    SINCE(30200, true, "atomic_thread_fence needs MSL 3.2") {
}

template <class T> struct atomic { T value_; };

using atomic_int = atomic<int>;
using atomic_uint = atomic<uint>;
using atomic_bool = atomic<bool>;
using atomic_ulong = atomic<ulong>;
using atomic_float = atomic<float>;

// `allowed` says which types the function takes besides int and uint.
#define ATOMIC_RULES(allowed)                                                                            \
    RULE(!standin::is_word<T> && !(allowed), "the atomic function does not take an object of this type") \
    SINCE(30000, __is_same(T, float), "float atomics need MSL 3.0")                                      \
    SINCE(40100, order != memory_order_relaxed, "atomics take only memory_order_relaxed before MSL 4.1")
#define MOVES_BITS ATOMIC_RULES(__is_same(T, float) || __is_same(T, bool))

template <class T> T atomic_load_explicit(const atomic<T> *object, memory_order order, mem_flags = {}) MOVES_BITS {
    return object->value_;
}

template <class T>
void atomic_store_explicit(atomic<T> *object, standin::Given<T> value, memory_order order, mem_flags = {}) MOVES_BITS {
    object->value_ = value;
}

template <class T>
bool atomic_compare_exchange_weak_explicit(atomic<T> *object, standin::Given<T> *expected, standin::Given<T> desired,
                                           memory_order order, memory_order, mem_flags = {}) MOVES_BITS {
    return standin::compare_exchange(&object->value_, expected, desired);
}

// X(name, whether floats have it, the cell's new value)
#define READ_MODIFY_WRITES(X)              \
    X(exchange, true, operand)             \
    X(fetch_add, true, old + operand)      \
    X(fetch_sub, true, old - operand)      \
    X(fetch_and, false, old &operand)      \
    X(fetch_or, false, old | operand)      \
    X(fetch_xor, false, old ^ operand)     \
    X(fetch_min, false, min(old, operand)) \
    X(fetch_max, false, max(old, operand))

#define BUFFER_ATOMIC(name, takes_floats, update)                                                                \
    template <class T>                                                                                           \
    T atomic_##name##_explicit(atomic<T> *object, standin::Given<T> operand, memory_order order, mem_flags = {}) \
        ATOMIC_RULES(takes_floats && (__is_same(T, float) || __is_same(T, bool))) {                              \
        standin::Indivisible step;                                                                               \
        T old = object->value_;                                                                                  \
        object->value_ = update;                                                                                 \
        return old;                                                                                              \
    }
READ_MODIFY_WRITES(BUFFER_ATOMIC)

#define WIDE_ATOMIC(name)                                                                                   \
    inline void atomic_##name##_explicit(atomic_ulong *object, ulong operand, memory_order, mem_flags = {}) \
        SINCE(20400, true, "64-bit atomics need MSL 2.4") {                                                 \
        standin::Indivisible step;                                                                          \
        object->value_ = name(object->value_, operand);                                                     \
    }
WIDE_ATOMIC(min)
WIDE_ATOMIC(max)

} // namespace metal
