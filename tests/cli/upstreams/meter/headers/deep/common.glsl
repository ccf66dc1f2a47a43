// Every pass declares every resource, and uses a few.
layout(binding = 0) uniform texture2D t_input_color;
layout(binding = 1) uniform texture2D t_glow_mips;
layout(binding = 2) uniform utexture2D t_darkest;
layout(binding = 3) uniform texture2D t_afterimage;
layout(binding = 4) uniform texture2D t_spare;
layout(binding = 5) uniform sampler linearMirror;
layout(binding = 6, rgba16f) uniform writeonly image2D w_glow_mip0;
layout(binding = 7, rgba16f) uniform writeonly image2D w_glow_mip1;
layout(binding = 8, r32ui) uniform uimage2D w_darkest;
layout(binding = 9, rgba16f) uniform writeonly image2D w_afterimage;
layout(binding = 10, rgba16f) uniform writeonly image2D w_shown;
