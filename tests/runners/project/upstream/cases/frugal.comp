#version 450
layout(local_size_x = 8, local_size_y = 8) in;
#define AT ivec2(gl_GlobalInvocationID.xy)
#define FETCH(source) texelFetch(source, min(AT, textureSize(source, 0) - 1), 0)

#if defined(MARK)
uniform sampler2D Scene;
layout(r16f) writeonly uniform image2D Early;
layout(r32ui) uniform uimage2D Least;
layout(r8) writeonly uniform image2D Marks;
void main()
{
    imageStore(Early, AT, FETCH(Scene));
    imageAtomicMin(Least, AT / 2, uint(100 + AT.x));
    if (AT.x == AT.y)
        imageStore(Marks, AT, vec4(1.0));
}
#elif defined(BLEND)
uniform sampler2D Early;
uniform usampler2D Least;
uniform sampler2D Before;
layout(rgba16f) writeonly uniform image2D History;
layout(r8) uniform image2D Marks;
void main()
{
    float mark = all(lessThan(AT, ivec2(16))) ? imageLoad(Marks, AT).r : 0.0;
    imageStore(Marks, AT, vec4(mark + 0.2));
    imageStore(History, AT, 0.5 * FETCH(Before) + vec4(FETCH(Early).r, float(FETCH(Least).r) / 256.0, mark, 0.5));
}
#elif defined(SHRINK)
uniform sampler2D History;
layout(r16f) writeonly uniform image2D Late;
void main()
{
    imageStore(Late, AT, FETCH(History).gggg);
}
#else
uniform sampler2D Late;
uniform sampler2D History;
uniform ivec2 limit;
layout(rgba16f) writeonly uniform image2D Shown;
void main()
{
    if (all(lessThan(AT, limit)))
        imageStore(Shown, AT, 0.25 * FETCH(History) + vec4(0.25 * FETCH(Late).r, 0.0, 0.0, 0.5));
}
#endif
