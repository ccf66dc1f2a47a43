#version 450
layout(push_constant) uniform Pushed { float gain; };
layout(binding = 0) uniform sampler2D First;
layout(location = 0) out vec4 Second;

void main()
{
    Second = gain * texelFetch(First, ivec2(gl_FragCoord.xy), 0);
}
