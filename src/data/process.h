#pragma once

// Workers in forked processes. The host forks, as only it can keep its interpreter sound, and ends its children.

#include "data/map.h"
#include "data/wire.h"

namespace sorus::data {

/// The parent's half: sends rows to the child `pid` over `socket`, which it takes over. A dead child is an error.
Worker process_worker(int pid, int socket, ForeignLoader load);

/// The child's half: answers requests until the socket closes or the process `parent` is gone. `begin_pass` is given
/// the round of each new pass, before its first row.
void serve(int parent, int socket, const Transform& transform, const ForeignLoader& load,
           const std::function<void(uint64_t)>& begin_pass);

}  // namespace sorus::data
