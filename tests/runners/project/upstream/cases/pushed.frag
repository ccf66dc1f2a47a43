#version 450
layout(push_constant) uniform Pushed { float gain; };
layout(binding = 0) uniform sampler2D First;
layout(binding = 1) uniform sampler2D Scene;
layout(location = 0) out vec4 Second;

void main()
{
    ivec2 at = ivec2(gl_FragCoord.xy);
    Second = gain * min(texelFetch(First, at, 0), texelFetch(Scene, at, 0));
}
