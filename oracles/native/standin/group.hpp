// The stand-in's functions that involve other invocations: barriers, SIMD-group and quad functions, derivatives and
// discarding. The invocations take turns on one thread; host/schedule.c says in which order.
namespace metal {

namespace standin {

// Each loop of a program that runs as several invocations is put in the scope of one of these.
struct Loop : StandinLoop {
    __attribute__((noinline)) explicit Loop(const void *function)
        : StandinLoop{context->loop, function, __builtin_return_address(0), 0} {
        context->loop = this;
    }
    ~Loop() {
        context->loop = outer;
    }
};

template <class T> struct Values : StandinExchange {
    Values(StandinGroup group, T own) {
        static_assert(sizeof own <= sizeof values[0]);
        context->meet(context, __builtin_frame_address(0), group, &own, sizeof own, this);
    }
    bool has(uint other) const {
        return other < size && (active >> other & 1);
    }
    // What an inactive lane gives is undefined, and so it may as well be the caller's own.
    T operator[](uint other) const {
        T value;
        __builtin_memcpy(&value, values[has(other) ? other : lane], sizeof value);
        return value;
    }
};

template <class T> T along_axis(T value, uint axis) {
    Values<T> quad(STANDIN_QUAD, value);
    return quad[quad.lane | axis] - quad[quad.lane & ~axis];
}

// Over the active lanes below `end`.
template <class T, class Combine> T fold(const Values<T> &group, uint end, T empty, Combine combine) {
    bool is_first = true;
    for (uint lane = 0; lane < end; lane++) {
        if (group.has(lane)) {
            empty = is_first ? group[lane] : T(combine(empty, group[lane]));
            is_first = false;
        }
    }
    return empty;
}

inline ulong ballot(StandinGroup scope, bool condition) {
    Values<bool> group(scope, condition);
    ulong votes = 0;
    for (uint lane = 0; lane < group.size; lane++)
        votes |= ulong(group.has(lane) && group[lane]) << lane;
    return votes;
}

} // namespace standin

inline void threadgroup_barrier(mem_flags) {
    standin::context->meet(standin::context, __builtin_frame_address(0), STANDIN_THREADGROUP, nullptr, 0, nullptr);
}

inline void simdgroup_barrier(mem_flags) {
    standin::context->meet(standin::context, __builtin_frame_address(0), STANDIN_SIMDGROUP, nullptr, 0, nullptr);
}

inline bool simd_is_helper_thread() {
    return standin::context->is_helper;
}

inline bool quad_is_helper_thread() {
    return simd_is_helper_thread();
}

inline void discard_fragment() {
    standin::context->discard(standin::context);
}

template <class T> T dfdx(T value) {
    return standin::along_axis(value, 1);
}

template <class T> T dfdy(T value) {
    return standin::along_axis(value, 2);
}

template <class T> T fwidth(T value) {
    return abs(dfdx(value)) + abs(dfdy(value));
}

#define SHUFFLE(name, scope, source)                     \
    template <class T> T name(T value, ushort operand) { \
        standin::Values<T> group(scope, value);          \
        return group[source];                            \
    }
#define REDUCTION(name, scope, end, empty, expression)                                   \
    template <class T> T name(T value) {                                                 \
        standin::Values<T> group(scope, value);                                          \
        return standin::fold(group, end, T(empty), [](T a, T b) { return expression; }); \
    }
#define GROUP_FUNCTIONS(prefix, scope, Votes)                                         \
    struct prefix##_vote {                                                            \
        using vote_t = Votes;                                                         \
        vote_t votes_;                                                                \
        constexpr explicit prefix##_vote(vote_t votes = 0) : votes_(votes) {          \
        }                                                                             \
        constexpr explicit operator vote_t() const {                                  \
            return votes_;                                                            \
        }                                                                             \
    };                                                                                \
    inline prefix##_vote prefix##_ballot(bool condition) {                            \
        return prefix##_vote(standin::ballot(scope, condition));                      \
    }                                                                                 \
    inline prefix##_vote prefix##_active_threads_mask() {                             \
        return prefix##_ballot(true);                                                 \
    }                                                                                 \
    inline bool prefix##_any(bool condition) {                                        \
        return standin::ballot(scope, condition) != 0;                                \
    }                                                                                 \
    inline bool prefix##_all(bool condition) {                                        \
        return !prefix##_any(!condition);                                             \
    }                                                                                 \
    inline bool prefix##_is_first() {                                                 \
        standin::Values<bool> group(scope, true);                                     \
        return group.lane == __builtin_ctzl(group.active);                            \
    }                                                                                 \
    template <class T> T prefix##_broadcast_first(T value) {                          \
        standin::Values<T> group(scope, value);                                       \
        return group[__builtin_ctzl(group.active)];                                   \
    }                                                                                 \
    SHUFFLE(prefix##_broadcast, scope, operand)                                       \
    SHUFFLE(prefix##_shuffle, scope, operand)                                         \
    SHUFFLE(prefix##_shuffle_xor, scope, group.lane ^ operand)                        \
    SHUFFLE(prefix##_shuffle_up, scope, group.lane - operand)                         \
    SHUFFLE(prefix##_shuffle_down, scope, group.lane + operand)                       \
    SHUFFLE(prefix##_shuffle_rotate_up, scope, (group.lane - operand) % group.size)   \
    SHUFFLE(prefix##_shuffle_rotate_down, scope, (group.lane + operand) % group.size) \
    REDUCTION(prefix##_sum, scope, group.size, 0, a + b)                              \
    REDUCTION(prefix##_prefix_inclusive_sum, scope, group.lane + 1, 0, a + b)         \
    REDUCTION(prefix##_prefix_exclusive_sum, scope, group.lane, 0, a + b)             \
    REDUCTION(prefix##_product, scope, group.size, 1, a *b)                           \
    REDUCTION(prefix##_prefix_inclusive_product, scope, group.lane + 1, 1, a * b)     \
    REDUCTION(prefix##_prefix_exclusive_product, scope, group.lane, 1, a *b)          \
    REDUCTION(prefix##_min, scope, group.size, 0, min(a, b))                          \
    REDUCTION(prefix##_max, scope, group.size, 0, max(a, b))                          \
    REDUCTION(prefix##_and, scope, group.size, 0, a &b)                               \
    REDUCTION(prefix##_or, scope, group.size, 0, a | b)                               \
    REDUCTION(prefix##_xor, scope, group.size, 0, a ^ b)

GROUP_FUNCTIONS(simd, STANDIN_SIMDGROUP, ulong)
GROUP_FUNCTIONS(quad, STANDIN_QUAD, ushort)

} // namespace metal

// A program whose invocations are interleaved is compiled with a call of one of these before each load and store.
#ifdef STANDIN_INTERLEAVES
extern "C" __attribute__((weak, visibility("hidden"))) char __start_standin_workgroup[], __stop_standin_workgroup[];
#define ACCESS_HOOK(name)                                                                                  \
    extern "C" __attribute__((no_sanitize("coverage"))) void __sanitizer_cov_##name(const char *address) { \
        bool in_workgroup = address >= __start_standin_workgroup && address < __stop_standin_workgroup;    \
        if (metal::standin::context)                                                                       \
            metal::standin::context->yield(metal::standin::context, in_workgroup ? nullptr : address);     \
    }
// clang-format off
ACCESS_HOOK(load1) ACCESS_HOOK(load2) ACCESS_HOOK(load4) ACCESS_HOOK(load8) ACCESS_HOOK(load16)
ACCESS_HOOK(store1) ACCESS_HOOK(store2) ACCESS_HOOK(store4) ACCESS_HOOK(store8) ACCESS_HOOK(store16)
// clang-format on
#endif
