"""The `crossgaze` command under a cap on memory, with each sentence answered by itself."""

import resource

from benchmarks.scale.text_scaling import echoing
from benchmarks.support.common import MODEL
from crossgaze.cli import main

_CAP_BYTES = 2500 * 1024 * 1024

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (_CAP_BYTES, _CAP_BYTES))
    echoing(MODEL)
    main()
