// The natives behind sorus.dataset.audio.

#include "bindings/data.h"
#include "data/audio.h"

namespace sorus::bindings {

void bind_data_audio(nb::module_& module) {
  module.def("data_linear_filter", [](std::string name, std::vector<double> a, std::vector<double> b, bool clamps) {
    return Step{data::linear_filter(std::move(name), std::move(a), std::move(b), clamps)};
  });
  module.def("data_phaser",
             [](bool is_sine, int64_t period, int64_t most, double gain_in, double gain_out, double decay) {
               return Step{data::phaser({is_sine, period, 1, most}, gain_in, gain_out, decay)};
             });
  module.def("data_flanger", [](bool is_sine, int64_t period, int64_t least, int64_t most, double feedback, double mix,
                                double channel_shift, bool is_quadratic) {
    return Step{data::flanger({is_sine, period, least, most}, feedback, mix, channel_shift, is_quadratic)};
  });
}

}  // namespace sorus::bindings
