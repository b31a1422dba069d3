#version 450
// Calls, loops, a switch, structs and names around a few atomics: something for every pass of the reducer to cut.
layout(local_size_x = 8, local_size_y = 4) in;

struct SecretParticle { vec4 position; uint flags[3]; ivec2 cell; };
layout(std430, set = 1, binding = 3) restrict buffer SecretScene { uint count; SecretParticle particles[]; } secretScene;
layout(std140, set = 0, binding = 1) uniform SecretSettings { uint rounds; ivec4 shift; uint table[4]; } secretSettings;
layout(r32ui, set = 2, binding = 5) uniform uimage2DArray secretDepths;
layout(constant_id = 7) const uint secretScale = 3;
shared uint secretBins[32];

uint secretHash(uint value, inout uint state) {
    if (value == 0u)
        return state;
    state = state * 747796405u + value / (secretScale | 1u);
    return (state >> (value & 15u)) ^ state;
}

uint secretSplat(ivec2 cell, uint depth, bool wanted) {
    uint seen = 0u;
    for (int layer = 0; layer < 3; layer++) {
        if (!wanted)
            continue;
        seen += imageAtomicMax(secretDepths, ivec3(cell + secretSettings.shift.xy, layer), depth);
        if (seen > 1000u)
            break;
    }
    return seen;
}

void main() {
    uint lane = gl_LocalInvocationIndex, state = lane;
    secretBins[lane] = 0u;
    barrier();
    uint index = gl_GlobalInvocationID.x, turn = 0u;
    do {
        uint hash = secretHash(secretScene.particles[index].flags[turn % 3u], state);
        switch (hash & 3u) {
        case 0u: atomicAdd(secretBins[hash % 32u], 1u); break;
        case 1u: state += secretSplat(secretScene.particles[index].cell, hash, lane != 0u); // falls through
        case 2u: state ^= secretSettings.table[turn & 3u]; break;
        default: secretScene.particles[index].position.y = 0.5;
        }
    } while (++turn < secretSettings.rounds);
    barrier();
    atomicOr(secretScene.count, secretBins[lane] + state);
}
