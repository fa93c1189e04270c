// Stockham's self-sorting FFT, with Bluestein's convolution for lengths that have a prime factor above 7. Several
// signals are interleaved, with their real and imaginary parts apart, so that the butterflies are plain vector loops.

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <memory>
#include <numbers>
#include <vector>

#include "backend/cpu/kernels.h"
#include "backend/cpu/strided.h"
#include "base/parallel.h"
#include "ir/linalg_attributes.h"

namespace sorus::cpu {
namespace {

/// Element j of signal q is at j * lanes + q.
template <class T>
struct Signals {
  T* re;
  T* im;

  /// Exchanging the parts before and after a transform makes it the inverse one.
  Signals exchanged() const { return {im, re}; }
};

/// exp(-2 pi i k / n), exact on the axes.
std::complex<double> root_of_unity(int64_t k, int64_t n) {
  std::complex<double> root = std::polar(1.0, -std::numbers::pi / 2 * static_cast<double>(4 * k % n) / n);
  for (int64_t turns = 4 * k / n; turns > 0; --turns) root = {root.imag(), -root.real()};
  return root;
}

template <int R, class T>
[[gnu::always_inline]] inline void butterfly(std::array<T, R>& re, std::array<T, R>& im,
                                             const std::array<std::complex<T>, R>& roots) {
  const std::array<T, R> a = re;
  const std::array<T, R> b = im;
  if constexpr (R == 2) {
    re = {a[0] + a[1], a[0] - a[1]};
    im = {b[0] + b[1], b[0] - b[1]};
  } else if constexpr (R == 4) {
    re = {(a[0] + a[2]) + (a[1] + a[3]), (a[0] - a[2]) + (b[1] - b[3]), (a[0] + a[2]) - (a[1] + a[3]),
          (a[0] - a[2]) - (b[1] - b[3])};
    im = {(b[0] + b[2]) + (b[1] + b[3]), (b[0] - b[2]) - (a[1] - a[3]), (b[0] + b[2]) - (b[1] + b[3]),
          (b[0] - b[2]) + (a[1] - a[3])};
  } else {
#pragma GCC unroll 8
    for (int u = 1; u <= R / 2; ++u) {
      re[0] += a[u] + a[R - u];
      im[0] += b[u] + b[R - u];
      std::array<T, 4> sums{a[0], b[0], 0, 0};
#pragma GCC unroll 8
      for (int t = 1; t <= R / 2; ++t) {
        const std::complex<T>& root = roots[t * u % R];
        sums[0] += (a[t] + a[R - t]) * root.real();
        sums[1] += (b[t] + b[R - t]) * root.real();
        sums[2] += (b[t] - b[R - t]) * root.imag();
        sums[3] += (a[t] - a[R - t]) * root.imag();
      }
      re[u] = sums[0] - sums[2];
      im[u] = sums[1] + sums[3];
      re[R - u] = sums[0] + sums[2];
      im[R - u] = sums[1] - sums[3];
    }
  }
}

/// Splits each of `run` interleaved transforms of length R * m into R of length m.
template <int R, class T>
void split(Signals<T> from, Signals<T> to, int64_t m, int64_t run, const std::vector<std::complex<T>>& table) {
  const int64_t n = std::ssize(table);
  const int64_t step = n / (R * m);
  std::array<std::complex<T>, R> roots;
  for (int u = 0; u < R; ++u) roots[u] = table[u * (n / R)];
  for (int64_t p = 0; p < m; ++p) {
    std::array<T, R> cosines;
    std::array<T, R> sines;
    for (int u = 0; u < R; ++u) {
      cosines[u] = table[p * u * step].real();
      sines[u] = table[p * u * step].imag();
    }
#pragma GCC ivdep
    for (int64_t q = 0; q < run; ++q) {
      std::array<T, R> re;
      std::array<T, R> im;
#pragma GCC unroll 8
      for (int t = 0; t < R; ++t) {
        re[t] = from.re[(p + t * m) * run + q];
        im[t] = from.im[(p + t * m) * run + q];
      }
      butterfly<R>(re, im, roots);
#pragma GCC unroll 8
      for (int u = 0; u < R; ++u) {
        to.re[(R * p + u) * run + q] = u == 0 ? re[u] : re[u] * cosines[u] - im[u] * sines[u];
        to.im[(R * p + u) * run + q] = u == 0 ? im[u] : re[u] * sines[u] + im[u] * cosines[u];
      }
    }
  }
}

template <class T>
class Plan {
 public:
  explicit Plan(int64_t length) : length_(length) {
    int64_t rest = length;
    for (const int prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    const auto n = rest == 1 ? length : static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length - 1));
    for (int64_t k = 0; k < n; ++k) table_.emplace_back(root_of_unity(k, n));
    if (rest == 1) return;

    std::vector<T> memory(4 * n);
    Signals<T> filter{memory.data(), memory.data() + n};
    Signals<T> spare{memory.data() + 2 * n, memory.data() + 3 * n};
    for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), ++k) {
      chirp_.emplace_back(root_of_unity(square, 2 * length));
      filter.re[k] = filter.re[(n - k) % n] = chirp_[k].real() / n;
      filter.im[k] = filter.im[(n - k) % n] = -chirp_[k].imag() / n;
    }
    run_stages(filter, spare, 1);
    for (int64_t k = 0; k < n; ++k) filter_.emplace_back(filter.re[k], filter.im[k]);
  }

  /// A thread keeps the plans of its last few lengths.
  static std::shared_ptr<const Plan> of(int64_t length) {
    thread_local std::array<std::shared_ptr<const Plan>, 6> recent;
    auto found =
        std::find_if(recent.begin(), recent.end() - 1, [&](auto& plan) { return plan && plan->length_ == length; });
    if (!*found || (*found)->length_ != length) *found = std::make_shared<const Plan>(length);
    std::rotate(recent.begin(), found, found + 1);
    return recent[0];
  }

  /// How many elements each signal needs room for. Those beyond the length start as zeros.
  int64_t room() const { return std::ssize(table_); }

  /// May exchange `x` and `spare`. The result is in `x`.
  void run(Signals<T>& x, Signals<T>& spare, int64_t lanes) const {
    if (chirp_.empty()) return run_stages(x, spare, lanes);
    multiply(x, chirp_, lanes);
    run_stages(x, spare, lanes);
    multiply(x, filter_, lanes);
    x = x.exchanged();
    run_stages(x, spare, lanes);
    x = x.exchanged();
    multiply(x, chirp_, lanes);
  }

 private:
  static void multiply(Signals<T> x, const std::vector<std::complex<T>>& factors, int64_t lanes) {
    for (int64_t j = 0; j < std::ssize(factors); ++j) {
      const std::complex<T> factor = factors[j];
      for (int64_t at = j * lanes; at < (j + 1) * lanes; ++at) {
        const T re = x.re[at];
        x.re[at] = re * factor.real() - x.im[at] * factor.imag();
        x.im[at] = re * factor.imag() + x.im[at] * factor.real();
      }
    }
  }

  void run_stages(Signals<T>& x, Signals<T>& spare, int64_t run) const {
    int64_t rest = room();
    const auto stages = [&]<int R>() {
      for (; rest % R == 0; run *= R) {
        rest /= R;
        split<R>(x, spare, rest, run, table_);
        std::swap(x, spare);
      }
    };
    stages.template operator()<4>();
    stages.template operator()<2>();
    stages.template operator()<3>();
    stages.template operator()<5>();
    stages.template operator()<7>();
  }

  int64_t length_;
  std::vector<std::complex<T>> table_;
  std::vector<std::complex<T>> chirp_;
  std::vector<std::complex<T>> filter_;
};

constexpr int64_t kMostLanes = 16;

/// The signals of a tensor, as seen in units of T.
template <class T>
struct Lines {
  Lines(const Tensor& x, int64_t axis, int64_t mirrored_period)
      : data(x.data<T>()),
        parts(is_complex(x.dtype()) ? 2 : 1),
        length(x.size(axis)),
        step(x.strides()[axis] * parts),
        period(mirrored_period),
        shape(x.shape()),
        strides(x.strides()) {
    shape.erase(axis);
    strides.erase(axis);
  }

  std::array<T*, kMostLanes> starts(int64_t first, int64_t lanes) const {
    std::array<T*, kMostLanes> found{};
    for (int64_t q = 0; q < lanes; ++q) {
      found[q] = data;
      int64_t rest = first + q;
      for (size_t d = shape.size(); d-- > 0; rest /= shape[d]) found[q] += rest % shape[d] * strides[d] * parts;
    }
    return found;
  }
  T weight(int64_t j) const { return period > 0 && j > 0 && 2 * j != period ? 2 : 1; }

  T* data;
  int64_t parts;
  int64_t length;
  int64_t step;
  int64_t period;  // zero unless this is half of a spectrum
  Dims shape;
  Dims strides;
};

template <class T>
void transform(const Tensor& input, const Tensor& output, const FourierAttrs& attrs) {
  using Half = FourierAttrs::Half;
  const Lines<T> from(input, attrs.axis, attrs.half == Half::Input ? attrs.period : 0);
  const Lines<T> to(output, attrs.axis, attrs.half == Half::Output ? attrs.period : 0);
  const auto plan = Plan<T>::of(attrs.period);
  const int64_t room = plan->room();
  const int64_t count = output.numel() / attrs.count;
  const int64_t group = std::min(count, room <= 1024 ? kMostLanes : room <= (1 << 16) ? int64_t{4} : 1);

  parallel_for(ceil_div(count, group), 8 * room * group, [&](int64_t first, int64_t last) {
    const int64_t span = room * group + 80;  // the margin keeps the four arrays from sharing their cache sets
    const Tensor memory = Tensor::empty(real_type(input.dtype()), {4, span});
    T* const base = memory.data<T>();
    for (int64_t line = first * group; line < std::min(last * group, count); line += group) {
      const int64_t lanes = std::min(group, count - line);
      Signals<T> x{base, base + span};
      Signals<T> spare{base + 2 * span, base + 3 * span};

      const auto sources = from.starts(line, lanes);
      for (int64_t j = 0; j < from.length; ++j) {
        const T weight = from.weight(j);
        for (int64_t q = 0; q < lanes; ++q) {
          x.re[j * lanes + q] = sources[q][j * from.step] * weight;
          x.im[j * lanes + q] = from.parts == 2 ? sources[q][j * from.step + 1] * weight : 0;
        }
      }
      std::fill(x.re + from.length * lanes, x.re + room * lanes, T(0));
      std::fill(x.im + from.length * lanes, x.im + room * lanes, T(0));

      if (attrs.inverse) x = x.exchanged();
      plan->run(x, spare, lanes);
      if (attrs.inverse) x = x.exchanged();

      const auto targets = to.starts(line, lanes);
      for (int64_t k = 0; k < to.length; ++k) {
        const T weight = to.weight(k) * static_cast<T>(attrs.scale);
        const bool is_real = from.parts == 1 && (k == 0 || 2 * k == attrs.period);
        for (int64_t q = 0; q < lanes; ++q) {
          targets[q][k * to.step] = x.re[k * lanes + q] * weight;
          if (to.parts == 2) targets[q][k * to.step + 1] = is_real ? 0 : x.im[k * lanes + q] * weight;
        }
      }
    }
  });
}

void fourier(const Call& call, TensorSpan outputs) {
  const auto run = real_type(outputs[0].dtype()) == DType::Float32 ? transform<float> : transform<double>;
  run(call.inputs[0], outputs[0], call.attrs.as<FourierAttrs>());
}

}  // namespace

void add_fourier_kernels(KernelTable& table) { table["fourier"] = {fourier}; }

}  // namespace sorus::cpu
