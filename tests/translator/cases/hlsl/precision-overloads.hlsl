// `half` and `min16float` have 32 bits, and still choose their own overloads.
// expect: 1 2 3 2 100001 2
RWByteAddressBuffer data : register(u0);
int seed(uint i) { return asint(data.Load(4 * i)); }
void put(uint i, float value) { data.Store(16 + 4 * i, asuint(value)); }
float which(float x) { return 1; }
float which(min16float x) { return 2; }
float which(half x) { return 3; }
typedef min16float2 lp2;

[numthreads(1, 1, 1)]
void main() {
    float one = seed(1);
    lp2 low = one;
    half big = 100000 + one;
    put(0, which(one)); put(1, which(low.x)); put(2, which(big)); put(3, which(low.y * 2.0)); put(4, big); put(5, which((min16float)one));
}
