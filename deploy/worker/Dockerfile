# The worker image for Flink and Dataflow, with the bundled model. From the repository's root:
#   docker build -f deploy/worker/Dockerfile --target cpu -t kg-pipeline:cpu .
#   docker build -f deploy/worker/Dockerfile --target cuda -t kg-pipeline:cuda .
ARG BEAM_VERSION=2.79.0

FROM apache/beam_python3.14_sdk:${BEAM_VERSION} AS beam

# pycld2 has no wheel for this Python. The full image has a C++ compiler, which the workers do without.
FROM python:3.14-trixie AS wheels
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheels pycld2==0.42

FROM python:3.14-slim-trixie AS base
ARG BEAM_VERSION
COPY --from=beam /opt/apache/beam /opt/apache/beam
# The launcher, the job server and the workers must run the same release of Beam.
RUN --mount=type=bind,from=wheels,source=/wheels,target=/wheels \
    pip install --no-cache-dir "apache-beam[gcp,aws]==${BEAM_VERSION}" /wheels/*.whl
# Beam's boot program would otherwise make a virtual environment for every worker process.
ENV RUN_PYTHON_SDK_IN_DEFAULT_ENVIRONMENT=1
ENTRYPOINT ["/opt/apache/beam/boot"]

FROM base AS cuda
# PyPI's torch brings CUDA 13, which needs driver 580 or later. Dataflow and Kubernetes mount the driver here.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    NVIDIA_VISIBLE_DEVICES=all \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN --mount=type=bind,target=/source,rw pip install --no-cache-dir /source

FROM base AS cpu
ENV OMP_NUM_THREADS=1 RAYON_NUM_THREADS=1
RUN --mount=type=bind,target=/source,rw \
    pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu "torch>=2.16" \
    && pip install --no-cache-dir /source
