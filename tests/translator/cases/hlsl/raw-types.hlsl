// A raw buffer loads and stores vectors and structs word by word, and reads a value before it stores it.
// expect: 2 7.5 144 1 3
RWByteAddressBuffer data : register(u0);
int seed(uint i) { return asint(data.Load(4 * i)); }
void put(uint i, float value) { data.Store(16 + 4 * i, asuint(value)); }
struct Pair { int count; float weight; };

[numthreads(1, 1, 1)]
void main() {
    Pair pair = { seed(2), 7.5 };
    data.Store(100, pair);
    Pair again = data.Load<Pair>(100);
    uint bytes;
    data.GetDimensions(bytes);
    data.Store3(4, data.Load3(0).zyx + 1);
    put(0, again.count); put(1, again.weight); put(2, bytes); put(3, seed(3)); put(4, seed(1));
}
