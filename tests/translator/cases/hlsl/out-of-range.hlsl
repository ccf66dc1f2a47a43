// Out of range a load is zero, and a store or an atomic changes nothing.
// expect: 0 0 0 3
RWByteAddressBuffer data : register(u0);
int seed(uint i) { return asint(data.Load(4 * i)); }
void put(uint i, float value) { data.Store(16 + 4 * i, asuint(value)); }

[numthreads(1, 1, 1)]
void main() {
    uint far = 4000 * seed(1), before;
    data.Store(far, 77);
    data.InterlockedAdd(far, 5, before);
    put(0, data.Load(far)); put(1, data.Load(140)); put(2, data.Load2(far).y); put(3, seed(3));
}
