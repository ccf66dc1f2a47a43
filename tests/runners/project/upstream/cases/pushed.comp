#version 450
layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Pushed { vec2 size; float gain; };
layout(binding = 0, rgba16f) writeonly uniform image2D First;

void main()
{
    imageStore(First, ivec2(gl_GlobalInvocationID.xy), vec4(vec2(gl_GlobalInvocationID.xy) / size, gain, 1.0));
}
