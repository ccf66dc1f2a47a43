// A scalar that is converted to a matrix is evaluated once.
// expect: 1 1 1 1 2
RWByteAddressBuffer data : register(u0);
void put(uint i, float value) { data.Store(16 + 4 * i, asuint(value)); }

static float calls = 0;
float next() { return ++calls; }

[numthreads(1, 1, 1)]
void main() {
    float2x2 filled = (float2x2)next();
    put(0, filled[0][0]); put(1, filled[0][1]); put(2, filled[1][0]); put(3, filled[1][1]);
    put(4, next());
}
