// The picture is cut into square tiles, and only those near a bright texel are worked on.
const int TILE = 8;

layout(std140, binding = 0) uniform Settings {
    // Radiance above this glows.
    float threshold;
    // How far apart this turn's taps are, in texels.
    int spacing;
};
