// The stand-in's textures: 32-bit lanes in plain memory, sampled by host/sample.c. Their atomic members are meant to be
// complete.
namespace metal {

enum class access { sample, read, write, read_write };
enum memory_coherence { memory_coherence_threadgroup, memory_coherence_device };

enum class component { x, y, z, w };

struct sampler {
    const void *handle_;
};

#define LEVEL_OPTION(name)                           \
    struct name {                                    \
        float value_;                                \
        explicit name(float value) : value_(value) { \
        }                                            \
    };
#define GRADIENT_OPTION(name, Slope)                                                \
    struct name {                                                                   \
        Slope along_x_, along_y_;                                                   \
        name(Slope along_x, Slope along_y) : along_x_(along_x), along_y_(along_y) { \
        }                                                                           \
    };
LEVEL_OPTION(bias)
LEVEL_OPTION(level)
LEVEL_OPTION(min_lod_clamp)
GRADIENT_OPTION(gradient2d, float2)
GRADIENT_OPTION(gradient3d, float3)
GRADIENT_OPTION(gradientcube, float3)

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

// Metal does not say what a level past the last has. Going on halving is the oracle's choice too.
inline uint extent_of(const StandinImage *image, uint level, uint axis) {
    return level < 32 && image->extent[axis] >> level ? image->extent[axis] >> level : 1;
}

// What a lane in memory is to a texture of that type.
template <class T>
using Word =
    typename conditional<is_real<T>, float, typename conditional<sizeof(T) == sizeof(uint), T, int>::type>::type;

template <class T> vec<T, 4> read_texel(const StandinImage *image, const uint *texel) {
    vec<T, 4> result(0, 0, 0, image->lanes < 4);
    for (uint i = 0; texel && i < image->lanes; i++)
        result[i] = T(as_type<Word<T>>(texel[i]));
    return result;
}

template <class T> void write_texel(const StandinImage *image, uint *texel, vec<T, 4> value) {
    for (uint i = 0; texel && i < image->lanes; i++)
        texel[i] = as_type<uint>(Word<T>(value[i]));
}

template <class T> T *atomic_cell(uint *texel) {
    if (!texel)
        stray();
    return reinterpret_cast<T *>(texel);
}

// A depth texture gives only the first lane.
template <bool IsDepth, class T> Lanes<T, IsDepth ? 1 : 4> texel_value(vec<T, 4> lanes) {
    if constexpr (IsDepth)
        return lanes[0];
    else
        return lanes;
}

struct Sampling : StandinSampling {
    template <class Coordinate>
    Sampling(StandinQuery what, const StandinImage *texture, sampler with, bool cube, Coordinate at, uint slice)
        : StandinSampling{what, texture, with.handle_, Shape<Coordinate>::lanes, cube} {
        append(coordinate, at);
        layer = slice;
    }
    Sampling &against(float depth) {
        compares = true;
        reference = depth;
        return *this;
    }
    void add(metal::bias option) {
        bias = option.value_;
    }
    void add(metal::level option) {
        detail = STANDIN_LEVEL;
        level = option.value_;
    }
    void add(min_lod_clamp option) {
        least_level = option.value_;
    }
    void add(metal::component option) {
        component = uint(option);
    }
    template <int N> void add(vec<int, N> option) {
        append(offset, option);
    }
    template <class Gradients, class = decltype(Gradients::along_x_)> void add(Gradients option) {
        detail = STANDIN_GRADIENTS;
        append(gradients[0], option.along_x_);
        append(gradients[1], option.along_y_);
    }
    template <class T, class... Options> vec<T, 4> run(Options... options) {
        (add(options), ...);
        uint words[4];
        finish(words);
        return vec<T, 4>(__builtin_bit_cast(vec<Word<T>, 4>, words));
    }
    void finish(uint *words) {
        if (detail == STANDIN_IMPLICIT && query != STANDIN_GATHER && context->has_derivatives) {
            float3 at(coordinate[0], coordinate[1], coordinate[2]);
            add(gradient3d(dfdx(at), dfdy(at)));
        }
        context->sample(this, words);
    }
};

} // namespace standin

#define TEXTURE_ATOMIC_RULES(writes)                                                           \
    RULE(!standin::is_word<T>, "only int and uint textures have these atomics")                \
    RULE(writes &&Access != access::read_write, "a texture's atomics need access::read_write") \
    SINCE(30100, true, "texture atomics need MSL 3.1")                                         \
    SINCE(40000, is_cube_, "atomics on cube textures need MSL 4.0")

// A texture defines POSITION as its members' parameters, and TEXEL as the texel that they name in one level.
// COORDINATE is those of the members that sample, and LAYER the layer among them.
#define TEXTURE_ATOMIC(name, takes_floats, update)                                         \
    vec<T, 4> atomic_##name(POSITION, vec<T, 4> value) const TEXTURE_ATOMIC_RULES(true) {  \
        standin::Indivisible step;                                                         \
        T *cell = standin::atomic_cell<T>(TEXEL(image_)), old = *cell, operand = value[0]; \
        *cell = update;                                                                    \
        return vec<T, 4>(old, 0, 0, 1);                                                    \
    }

#define SAMPLING(query) standin::Sampling(query, image_, with, is_cube_, at, LAYER)

#define TEXTURE(name, default_access, is_cube, is_depth, layers)                                                    \
    template <class T, access Access = access::default_access, memory_coherence = memory_coherence_threadgroup>     \
    struct name {                                                                                                   \
        static constexpr bool is_cube_ = is_cube;                                                                   \
        const StandinImage *image_;                                                                                 \
                                                                                                                    \
        uint get_width(uint level = 0) const {                                                                      \
            return FOLD ? min(FOLD, image_->extent[0]) : standin::extent_of(image_, level, 0);                      \
        }                                                                                                           \
        uint get_height(uint level = 0) const {                                                                     \
            return FOLD ? (image_->extent[0] + FOLD - 1) / FOLD : standin::extent_of(image_, level, 1);             \
        }                                                                                                           \
        uint layers(uint level = 0) const {                                                                         \
            return standin::extent_of(image_, level, 2) / (is_cube ? 6 : 1);                                        \
        }                                                                                                           \
        uint get_num_mip_levels() const {                                                                           \
            return image_->levels;                                                                                  \
        }                                                                                                           \
        void fence() const {                                                                                        \
        }                                                                                                           \
        standin::Lanes<T, is_depth ? 1 : 4> read(POSITION, uint level = 0) const                                    \
            RULE(Access == access::write, "a texture with access::write cannot be read") {                          \
            return standin::texel_value<is_depth>(                                                                  \
                standin::read_texel<T>(image_, level < image_->levels ? TEXEL(image_ + level) : nullptr));          \
        }                                                                                                           \
        void write(vec<T, 4> value, POSITION, uint level = 0) const                                                 \
            RULE(Access < access::write, "writing a texture needs access::write or access::read_write") {           \
            standin::write_texel(image_, level < image_->levels ? TEXEL(image_ + level) : nullptr, value);          \
        }                                                                                                           \
        template <class... Options>                                                                                 \
        standin::Lanes<T, is_depth ? 1 : 4> sample(sampler with, COORDINATE, Options... options) const {            \
            return standin::texel_value<is_depth>(SAMPLING(STANDIN_SAMPLE).template run<T>(options...));            \
        }                                                                                                           \
        template <class... Options> vec<T, 4> gather(sampler with, COORDINATE, Options... options) const {          \
            return SAMPLING(STANDIN_GATHER).template run<T>(options...);                                            \
        }                                                                                                           \
        template <class... Options>                                                                                 \
        T sample_compare(sampler with, COORDINATE, float depth, Options... options) const {                         \
            return SAMPLING(STANDIN_SAMPLE).against(depth).template run<T>(options...)[0];                          \
        }                                                                                                           \
        template <class... Options>                                                                                 \
        vec<T, 4> gather_compare(sampler with, COORDINATE, float depth, Options... options) const {                 \
            return SAMPLING(STANDIN_GATHER).against(depth).template run<T>(options...);                             \
        }                                                                                                           \
        template <class At> float calculate_clamped_lod(sampler with, At at) const {                                \
            return standin::Sampling(STANDIN_CLAMPED_LOD, image_, with, is_cube, at, 0).template run<float>()[0];   \
        }                                                                                                           \
        template <class At> float calculate_unclamped_lod(sampler with, At at) const {                              \
            return standin::Sampling(STANDIN_UNCLAMPED_LOD, image_, with, is_cube, at, 0).template run<float>()[0]; \
        }                                                                                                           \
        vec<T, 4> atomic_load(POSITION) const TEXTURE_ATOMIC_RULES(false) {                                         \
            return vec<T, 4>(*standin::atomic_cell<T>(TEXEL(image_)), 0, 0, 1);                                     \
        }                                                                                                           \
        void atomic_store(vec<T, 4> value, POSITION) const TEXTURE_ATOMIC_RULES(true) {                             \
            *standin::atomic_cell<T>(TEXEL(image_)) = value[0];                                                     \
        }                                                                                                           \
        bool atomic_compare_exchange_weak(POSITION, vec<T, 4> *expected, vec<T, 4> desired) const                   \
            TEXTURE_ATOMIC_RULES(true) {                                                                            \
            return standin::compare_exchange(standin::atomic_cell<T>(TEXEL(image_)), &(*expected)[0], desired[0]);  \
        }                                                                                                           \
        READ_MODIFY_WRITES(TEXTURE_ATOMIC)                                                                          \
    };

#define LAYER 0
#define FOLD image_->fold
#define POSITION standin::Position<2> position
#define TEXEL(image) standin::find_in_plane(image, position.at)
#define COORDINATE float2 at
TEXTURE(texture2d, sample, false, false, layers_)
TEXTURE(depth2d, sample, false, true, layers_)
#undef FOLD
#undef POSITION
#undef TEXEL
#undef COORDINATE

#define FOLD 0U
#define POSITION uint x
#define TEXEL(image) standin::find_texel(image, x, 0, 0)
#define COORDINATE float at
TEXTURE(texture_buffer, read, false, false, layers_)
TEXTURE(texture1d, sample, false, false, layers_)
#undef POSITION
#undef TEXEL
#undef COORDINATE

#define POSITION standin::Position<3> position
#define TEXEL(image) standin::find_texel(image, position.at[0], position.at[1], position.at[2])
#define COORDINATE float3 at
TEXTURE(texture3d, sample, false, false, get_depth)
#undef POSITION
#undef TEXEL

#define POSITION standin::Position<2> position, uint face
#define TEXEL(image) standin::find_in_cube(image, position.at, face, 0)
TEXTURE(texturecube, sample, true, false, layers_)
TEXTURE(depthcube, sample, true, true, layers_)
#undef POSITION
#undef TEXEL
#undef COORDINATE
#undef LAYER

#define LAYER layer
#define POSITION uint x, uint layer
#define TEXEL(image) standin::find_texel(image, x, 0, layer)
#define COORDINATE float at, uint layer
TEXTURE(texture1d_array, sample, false, false, get_array_size)
#undef POSITION
#undef TEXEL
#undef COORDINATE

#define POSITION standin::Position<2> position, uint layer
#define TEXEL(image) standin::find_texel(image, position.at[0], position.at[1], layer)
#define COORDINATE float2 at, uint layer
TEXTURE(texture2d_array, sample, false, false, get_array_size)
TEXTURE(depth2d_array, sample, false, true, get_array_size)
#undef POSITION
#undef TEXEL
#undef COORDINATE

#define POSITION standin::Position<2> position, uint face, uint cube
#define TEXEL(image) standin::find_in_cube(image, position.at, face, cube)
#define COORDINATE float3 at, uint layer
TEXTURE(texturecube_array, sample, true, false, get_array_size)
TEXTURE(depthcube_array, sample, true, true, get_array_size)
#undef FOLD
#undef POSITION
#undef TEXEL
#undef COORDINATE
#undef LAYER

} // namespace metal
