#include "data/prefetch.h"

namespace sorus::data {

Prefetch::Prefetch(const Pass& pass, Producer producer)
    : channel_(std::make_shared<Channel>(pass.prefetch)),
      thread_([channel = channel_, producer = std::move(producer)] { channel->fill([&] { producer(*channel); }); }) {}

Prefetch::Prefetch(const Pass& pass, Plan plan)
    : Prefetch(pass, [pass, plan = std::move(plan)](Channel& output) {
        // The reader hears of the end before the stream is destroyed, which may wait for a slow source.
        const StreamPtr stream = plan.open(pass);
        output.fill([&] {
          while (auto row = stream->next()) output.push(std::move(*row));
        });
      }) {}

}  // namespace sorus::data
