#version 450
#extension GL_ARB_fragment_shader_interlock : require
layout(early_fragment_tests) in;
layout(pixel_interlock_ordered) in;
layout(set = 0, binding = 0, r32ui) coherent uniform uimage2D heads;
layout(set = 0, binding = 1) coherent buffer Totals { uint count; uint last; } totals;
layout(location = 0) in vec4 tint;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 weight;

void main() {
    beginInvocationInterlockARB();
    uint head = imageLoad(heads, ivec2(gl_FragCoord.xy)).x;
    imageStore(heads, ivec2(gl_FragCoord.xy), uvec4(head + 1u));
    totals.last = head;
    endInvocationInterlockARB();
    color = tint;
    weight = tint.wwww;
}
