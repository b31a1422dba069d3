// The stand-in's textures: one level of 32-bit lanes, without sampling. Their atomic members are meant to be complete.
namespace metal {

enum class access { sample, read, write, read_write };
enum memory_coherence { memory_coherence_threadgroup, memory_coherence_device };

struct sampler {
    void *handle_;
};

namespace standin {

// Each member has a twin that takes ushort coordinates, and a scalar converts to either kind equally well.
template <int N> struct Position {
    vec<uint, N> at;

    Position(vec<uint, N> given) : at(given) {
    }
    Position(vec<ushort, N> given) : at(given) {
    }
    Position(packed_vec<uint, N> given) : at(given) {
    }
    Position(uint given) RULE(true, "a scalar coordinate is ambiguous between the uint and ushort overloads")
        : at(given) {
    }
};

// Null out of range.
inline uint *find_texel(const StandinImage *image, ulong x, ulong y, ulong z) {
    if (x >= image->extent[0] || y >= image->extent[1] || z >= image->extent[2])
        return nullptr;
    return image->words + ((z * image->extent[1] + y) * image->pitch + x) * image->lanes;
}

inline uint *find_in_plane(const StandinImage *image, uint2 at) {
    if (!image->fold)
        return find_texel(image, at[0], at[1], 0);
    return at[0] < image->fold ? find_texel(image, ulong(at[1]) * image->fold + at[0], 0, 0) : nullptr;
}

inline uint *find_in_cube(const StandinImage *image, uint2 at, uint face, uint cube) {
    return face < 6 ? find_texel(image, at[0], at[1], ulong(cube) * 6 + face) : nullptr;
}

template <class T> vec<T, 4> read_texel(const StandinImage *image, const uint *texel) {
    using Word = typename conditional<sizeof(T) == sizeof(uint), T, int>::type;
    vec<T, 4> result(0, 0, 0, image->lanes < 4);
    for (uint i = 0; texel && i < image->lanes; i++)
        result[i] = T(as_type<Word>(texel[i]));
    return result;
}

template <class T> void write_texel(const StandinImage *image, uint *texel, vec<T, 4> value) {
    using Word = typename conditional<sizeof(T) == sizeof(uint), T, int>::type;
    for (uint i = 0; texel && i < image->lanes; i++)
        texel[i] = as_type<uint>(Word(value[i]));
}

template <class T> T *atomic_cell(uint *texel) {
    if (!texel)
        stop(STANDIN_STRAYED);
    return reinterpret_cast<T *>(texel);
}

} // namespace standin

#define TEXTURE_ATOMIC_RULES(writes)                                                           \
    RULE(!standin::is_word<T>, "only int and uint textures have these atomics")                \
    RULE(writes &&Access != access::read_write, "a texture's atomics need access::read_write") \
    SINCE(30100, true, "texture atomics need MSL 3.1")                                         \
    SINCE(40000, is_cube_, "atomics on cube textures need MSL 4.0")

// A texture defines POSITION as its members' parameters, and TEXEL as the texel that they name.
#define TEXTURE_ATOMIC(name, takes_floats, update)                                        \
    vec<T, 4> atomic_##name(POSITION, vec<T, 4> value) const TEXTURE_ATOMIC_RULES(true) { \
        T *cell = standin::atomic_cell<T>(TEXEL), old = *cell, operand = value[0];        \
        *cell = update;                                                                   \
        return vec<T, 4>(old, 0, 0, 1);                                                   \
    }

#define TEXTURE(name, default_access, is_cube, layers)                                                          \
    template <class T, access Access = access::default_access, memory_coherence = memory_coherence_threadgroup> \
    struct name {                                                                                               \
        static constexpr bool is_cube_ = is_cube;                                                               \
        const StandinImage *image_;                                                                             \
                                                                                                                \
        uint get_width(uint = 0) const {                                                                        \
            return FOLD ? min(FOLD, image_->extent[0]) : image_->extent[0];                                     \
        }                                                                                                       \
        uint get_height(uint = 0) const {                                                                       \
            return FOLD ? (image_->extent[0] + FOLD - 1) / FOLD : image_->extent[1];                            \
        }                                                                                                       \
        uint layers(uint = 0) const {                                                                           \
            return image_->extent[2] / (is_cube ? 6 : 1);                                                       \
        }                                                                                                       \
        uint get_num_mip_levels() const {                                                                       \
            return 1;                                                                                           \
        }                                                                                                       \
        void fence() const {                                                                                    \
        }                                                                                                       \
        vec<T, 4> read(POSITION, uint level = 0) const                                                          \
            RULE(Access == access::write, "a texture with access::write cannot be read") {                      \
            return standin::read_texel<T>(image_, level ? nullptr : TEXEL);                                     \
        }                                                                                                       \
        void write(vec<T, 4> value, POSITION, uint level = 0) const                                             \
            RULE(Access < access::write, "writing a texture needs access::write or access::read_write") {       \
            standin::write_texel(image_, level ? nullptr : TEXEL, value);                                       \
        }                                                                                                       \
        vec<T, 4> atomic_load(POSITION) const TEXTURE_ATOMIC_RULES(false) {                                     \
            return vec<T, 4>(*standin::atomic_cell<T>(TEXEL), 0, 0, 1);                                         \
        }                                                                                                       \
        void atomic_store(vec<T, 4> value, POSITION) const TEXTURE_ATOMIC_RULES(true) {                         \
            *standin::atomic_cell<T>(TEXEL) = value[0];                                                         \
        }                                                                                                       \
        bool atomic_compare_exchange_weak(POSITION, vec<T, 4> *expected, vec<T, 4> desired) const               \
            TEXTURE_ATOMIC_RULES(true) {                                                                        \
            return standin::compare_exchange(standin::atomic_cell<T>(TEXEL), &(*expected)[0], desired[0]);      \
        }                                                                                                       \
        READ_MODIFY_WRITES(TEXTURE_ATOMIC)                                                                      \
    };

#define FOLD image_->fold
#define POSITION standin::Position<2> position
#define TEXEL standin::find_in_plane(image_, position.at)
TEXTURE(texture2d, sample, false, layers_)
#undef FOLD
#undef POSITION
#undef TEXEL

#define FOLD 0U
#define POSITION uint x
#define TEXEL standin::find_texel(image_, x, 0, 0)
TEXTURE(texture_buffer, read, false, layers_)
TEXTURE(texture1d, sample, false, layers_)
#undef POSITION
#undef TEXEL

#define POSITION uint x, uint layer
#define TEXEL standin::find_texel(image_, x, 0, layer)
TEXTURE(texture1d_array, sample, false, get_array_size)
#undef POSITION
#undef TEXEL

#define POSITION standin::Position<2> position, uint layer
#define TEXEL standin::find_texel(image_, position.at[0], position.at[1], layer)
TEXTURE(texture2d_array, sample, false, get_array_size)
#undef POSITION
#undef TEXEL

#define POSITION standin::Position<3> position
#define TEXEL standin::find_texel(image_, position.at[0], position.at[1], position.at[2])
TEXTURE(texture3d, sample, false, get_depth)
#undef POSITION
#undef TEXEL

#define POSITION standin::Position<2> position, uint face
#define TEXEL standin::find_in_cube(image_, position.at, face, 0)
TEXTURE(texturecube, sample, true, layers_)
#undef POSITION
#undef TEXEL

#define POSITION standin::Position<2> position, uint face, uint cube
#define TEXEL standin::find_in_cube(image_, position.at, face, cube)
TEXTURE(texturecube_array, sample, true, get_array_size)
#undef FOLD
#undef POSITION
#undef TEXEL

} // namespace metal
