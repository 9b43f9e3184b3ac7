// A seed with most kinds of type, templates and imports.
namespace n {
enum class E : short { kLow = -1 };
struct Base {
  int bits : 3;
  static constexpr int kSize = 2;
};
template <typename T, int kCount, typename... Rest>
struct Box : virtual Base {
  virtual T Get() const&;
  T items[kCount];
};
}  // namespace n
using namespace n;
using n::E;

int Base::* member;
int Read(Box<E, Base::kSize, char>* box, void (*)(...)) { return box->bits; }
