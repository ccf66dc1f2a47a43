#version 450
layout(local_size_x=8,local_size_y=8) in;
layout(binding=0,r32f) uniform image2D Sum;
layout(binding=1) uniform P { float amount; vec4 spare[4000]; };
void main(){ ivec2 p=ivec2(gl_GlobalInvocationID.xy); imageStore(Sum,p,imageLoad(Sum,p)+amount); }
