#version 450
layout(local_size_x = 8, local_size_y = 2) in;
layout(constant_id = 7) const uint BIAS = 1u;
layout(set = 0, binding = 0) coherent buffer Results { uint done; uvec3 extent; uint sums[]; } results;
layout(set = 0, binding = 1) volatile buffer Flags { uint ready; } flags;
layout(set = 0, binding = 2, r32ui) readonly uniform uimage3D volume;
layout(set = 0, binding = 3, r32ui) writeonly uniform uimage2D plane;
shared uint row[16];

void main() {
    row[gl_LocalInvocationIndex] = imageLoad(volume, ivec3(gl_GlobalInvocationID)).x + flags.ready;
    barrier();
    uint other = row[15u - gl_LocalInvocationIndex];
    results.sums[gl_WorkGroupID.x * 16u + gl_LocalInvocationIndex] = other + BIAS + results.extent.z;
    imageStore(plane, ivec2(gl_LocalInvocationID.xy), uvec4(gl_NumWorkGroups.x));
    memoryBarrier();
    atomicAdd(results.done, 1u);
}
