"""facetagd writes the names of confirmed people into the XMP face regions of a photo library."""

import os

# Libraries read these when they are imported, so they are set before any of them can be.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_XET="1",  # it needs further hosts, and hangs where a firewall keeps them out
    OMP_NUM_THREADS="1",
    OPENBLAS_NUM_THREADS="1",
    # For child processes: glibc then reuses a photo's buffers, instead of having them zeroed anew each time.
    MALLOC_MMAP_THRESHOLD_=str(16 * 2**20),
    MALLOC_TRIM_THRESHOLD_=str(48 * 2**20),
)
