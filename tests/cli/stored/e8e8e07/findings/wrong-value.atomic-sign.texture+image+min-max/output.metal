#include <metal_stdlib>

using namespace metal;

kernel void main0(texture1d<uint, access::read_write> _2 [[texture(0)]]) {
    uint _13 = _2.atomic_fetch_max(0u, uint4(1u)).x;
}
