#version 460
// options: --msl-version 2.1
// options: --msl-version 2.1 --flip-vert-y --fixup-clipspace --msl-emulate-reversed-depth-viewport
// options: --msl-version 2.1 --msl-multiview --msl-enable-base-index-zero --msl-default-point-size 2
// options: --msl-version 2.1 --msl-multiview --msl-multiview-no-layered-rendering --msl-no-clip-distance-user-varying
// options: --msl-version 2.1 --mask-stage-output-location 5 0 --mask-stage-output-builtin ClipDistance
// options: --msl-version 2.1 --msl-shader-input 3 u16 4 --rename-interface-variable in 3 bone
// options: --msl-disable-rasterization --rename-entry-point main draw vert
#extension GL_EXT_multiview : require

layout(location = 0) in mat2x4 frame;
layout(location = 2, component = 0) in float u;
layout(location = 2, component = 2) in vec2 w;
layout(location = 3) in ivec2 index;

struct Pair { vec2 p[2]; float q; };
layout(location = 0) out Block {
    Pair pair;
    layout(location = 5) flat int id;
    layout(location = 6, component = 1) vec2 shifted;
} block;
invariant gl_Position;

void main() {
    gl_Position = frame * w;
    gl_ClipDistance[0] = u;
    gl_ClipDistance[1] = w.y;
    block.pair = Pair(vec2[](w, frame[1].xy), u);
    block.id = index.y + gl_VertexIndex + gl_InstanceIndex + gl_BaseVertex + gl_DrawID + gl_ViewIndex;
    block.shifted = w.yx;
}
