#version 460
// options: --msl-version 1.2

layout(binding = 0) buffer Words { uvec4 n; uvec4 w[3]; };

void main() {
    uvec2 carry, borrow, high, low;
    ivec2 signed_high, signed_low;
    w[0] = uvec4(uaddCarry(n.xy, n.zw, carry), usubBorrow(n.xy, n.zw, borrow));
    umulExtended(n.xy, n.zw, high, low);
    imulExtended(ivec2(n.xy), ivec2(n.zw), signed_high, signed_low);
    w[1] = uvec4(carry, borrow);
    w[2] = uvec4(high.x, low.y, signed_high.x, sign(int(n.y)));
}
