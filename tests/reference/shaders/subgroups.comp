#version 460
// options: --msl-version 2.2
// options: --msl-version 2.3 --msl-fixed-subgroup-size 32 --msl-dispatch-base
// options: --msl-version 2.3 --msl-ios --msl-ios-use-simdgroup-functions
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require

layout(local_size_x = 32) in;
struct Results { uvec4 u[8]; vec2 f[3]; };
layout(binding = 0) writeonly buffer Output { Results all[]; };
layout(binding = 1) readonly buffer Given { uvec4 given[]; };

uint before(uvec4 ballot) {
    return subgroupBallotExclusiveBitCount(ballot);
}

void main() {
    uint i = gl_GlobalInvocationID.x;
    uvec4 n = given[i];
    vec2 x = uintBitsToFloat(n.zw);
    bool b = n.x == 0;
    uvec4 ballot = subgroupBallot(b);
    all[i].u[0] = uvec4(subgroupElect(), subgroupAll(b), subgroupAllEqual(b), subgroupAllEqual(x));
    all[i].u[1] = uvec4(subgroupBallotBitCount(n), before(ballot), subgroupInverseBallot(n), subgroupAny(b));
    all[i].u[2] = uvec4(subgroupShuffle(b, n.y), subgroupShuffleXor(n.x, 1), subgroupShuffleUp(n.x, 2), subgroupBroadcastFirst(n.y));
    all[i].u[3] = uvec4(subgroupMin(int(n.x)), subgroupExclusiveMul(n.y), subgroupXor(b), subgroupClusteredAnd(n.z, 4));
    all[i].u[4] = uvec4(subgroupClusteredMin(int(n.x), 2), subgroupClusteredAdd(n.y, 8), gl_SubgroupID, gl_NumSubgroups);
    all[i].u[5] = gl_SubgroupGtMask;
    all[i].u[6] = gl_SubgroupEqMask;
    all[i].u[7] = uvec4(subgroupBallotFindLSB(n | 1), subgroupBallotFindMSB(n | 1), subgroupBallotBitExtract(n, 3), gl_SubgroupSize);
    all[i].f[0] = subgroupInclusiveAdd(x);
    all[i].f[1] = subgroupQuadSwapDiagonal(x) + subgroupQuadBroadcast(x, 2);
    all[i].f[2] = subgroupClusteredMax(x, 2);
}
