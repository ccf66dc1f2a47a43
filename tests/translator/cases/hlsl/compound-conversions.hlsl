// A compound assignment computes in the wider type, and converts afterwards.
// expect: 4 2147483647 3 6 1 5
RWByteAddressBuffer data : register(u0);
int seed(uint i) { return asint(data.Load(4 * i)); }
void put(uint i, float value) { data.Store(16 + 4 * i, asuint(value)); }

[numthreads(1, 1, 1)]
void main() {
    int i = 3 * seed(1), halved = -2 * seed(1);
    i *= 1.5;
    halved /= 2u;
    float2 cut = float2(1, 2);
    cut += float4(2, 4, 8, 16) * seed(1);
    bool flag = false;
    flag |= seed(2) & 2;
    int places[2] = { 2, 0 }, next = 0;
    places[next++] *= 2.5;
    put(0, i); put(1, halved); put(2, cut.x); put(3, cut.y); put(4, flag && next == 1); put(5, places[0]);
}
