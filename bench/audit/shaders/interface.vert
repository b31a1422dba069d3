#version 450
layout(constant_id = 3) const uint SHIFT = 2u;
layout(constant_id = 5) const bool TINTED = true;
layout(set = 0, binding = 0) uniform Camera { mat4 projection; vec3 eye; float scale; vec2 offsets[3]; } camera;
layout(set = 0, binding = 1) readonly buffer Instances { uvec4 data[]; } instances;
layout(set = 0, binding = 2) uniform sampler2D heights;
layout(push_constant) uniform Draw { int first; float size; } draw;
layout(location = 0) in vec4 position;
layout(location = 1) in vec2 coordinate;
layout(location = 2) in uint material;
layout(location = 0) out vec2 texel;
layout(location = 1) flat out uint tag;
layout(location = 2) out Shading { vec3 view; float fog; } shading;
out gl_PerVertex { invariant vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[2]; };

void main() {
    gl_Position = camera.projection * position;
    gl_PointSize = draw.size;
    gl_ClipDistance[0] = position.x;
    gl_ClipDistance[1] = position.y;
    texel = coordinate + camera.offsets[2];
    tag = (material << SHIFT) + instances.data[gl_InstanceIndex].y + uint(gl_VertexIndex + draw.first);
    shading.view = camera.eye;
    shading.fog = TINTED ? textureLod(heights, coordinate, 0.0).x : camera.scale;
}
