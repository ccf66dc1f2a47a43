// A method sees its members, changes its object, and may call one that comes after it.
// expect: 7 14 3 9
RWByteAddressBuffer data : register(u0);
int seed(uint i) { return asint(data.Load(4 * i)); }
void put(uint i, float value) { data.Store(16 + 4 * i, asuint(value)); }
struct Tally {
    float sum;
    static const int STEP = 3;
    void addTwice(float x) { add(x); add(x); }
    void add(float x) { sum += x; }
    float scaled(float by) const { return this.sum * by; }
    float next();
    static float square(float x) { return x * x; }
};
float Tally::next() { return sum + 2; }

[numthreads(1, 1, 1)]
void main() {
    Tally tallies[2] = { { 0 }, { 1 } };
    tallies[seed(1)].addTwice(3);
    put(0, tallies[1].sum); put(1, tallies[1].scaled(2)); put(2, Tally::STEP); put(3, tallies[1].next());
}
