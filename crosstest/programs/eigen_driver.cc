// Multiplies and factorises matrices of fixed and of dynamic size. Results are rounded, because a
// compiler may choose whether to fuse a multiplication with an addition.
#include <Eigen/Dense>
#include <cstdio>
#include <new>
#include <string>

namespace {

template <typename Matrix>
void Print(const char* name, const Matrix& matrix) {
  std::printf("%s: sum %.4g, largest %.4g\n", name, static_cast<double>(matrix.sum()),
              static_cast<double>(matrix.maxCoeff()));
}

}  // namespace

int main(int, char** argv) {
  const int size = 20 + std::stoi(argv[1]);
  const Eigen::MatrixXd a = Eigen::MatrixXd::Random(size, size);
  const Eigen::VectorXd b = Eigen::VectorXd::LinSpaced(size, -1, 2);
  const Eigen::MatrixXd gram = a.transpose() * a;
  Print("product", gram);
  Print("LU", a.partialPivLu().solve(b).eval());
  Print("Cholesky", gram.llt().solve(b).eval());

  const Eigen::Matrix4f small = Eigen::Matrix4f::Random() + 3 * Eigen::Matrix4f::Identity();
  Print("inverse", small.inverse().eval());
  const Eigen::Quaternionf turn(Eigen::AngleAxisf(0.5F, Eigen::Vector3f(1, 2, 2) / 3));
  Print("rotation", (turn * turn).toRotationMatrix());
  const Eigen::ArrayXf samples = Eigen::ArrayXf::LinSpaced(size, 0.1F, 4);
  Print("functions", (samples.exp() + samples.log() * samples.sin() + samples.sqrt()).eval());
  const Eigen::ArrayXi integers = (samples * 100).cast<int>();
  Print("integers", (integers * integers - 3 * integers).abs().eval());

  try {
    Print("huge",
          Eigen::MatrixXd::Ones(Eigen::NumTraits<Eigen::Index>::highest() / size, size + 1).eval());
  } catch (const std::bad_alloc&) {
    std::puts("too large");
  }
}
