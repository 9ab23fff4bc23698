# The workers' image. Put a cuzk binary beside this file first: see docs/how-to/workers.md.
#   docker build --tag REGISTRY/cuzk-worker:1 infra/worker

# Its major version must be that of the CUDA toolkit that cuzk was built with.
ARG CUDA_IMAGE=nvidia/cuda:13.0.0-runtime-ubuntu24.04
FROM ${CUDA_IMAGE}

# The base has the rest of what worker.sh needs: coreutils, util-linux, awk, grep and sed.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates curl libstdc++6 \
  && rm -rf /var/lib/apt/lists/*
COPY --chmod=755 cuzk /usr/local/bin/cuzk

# For your own machines. On vast.ai the setting `onstart` runs in its place.
CMD ["sh", "-c", "curl -fsS --retry 30 --retry-all-errors --max-time 60 -o /root/worker.sh \"$DROVER_WORKER_URL/worker.sh\" && exec sh /root/worker.sh"]
