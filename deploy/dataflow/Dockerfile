# The Flex Template's launcher: the worker image, with Google's launcher as its entry point.
#   docker build --build-arg WORKER_IMAGE=kg-pipeline:cpu -t kg-pipeline:template deploy/dataflow
ARG WORKER_IMAGE=kg-pipeline:cpu

# Replace `latest` with a dated tag for repeatable builds.
# hadolint ignore=DL3007
FROM gcr.io/dataflow-templates-base/python314-template-launcher-base:latest AS launcher

FROM ${WORKER_IMAGE}
COPY --from=launcher /opt/google/dataflow/python_template_launcher /opt/google/dataflow/python_template_launcher
COPY launch.py /template/launch.py
ENV FLEX_TEMPLATE_PYTHON_PY_FILE=/template/launch.py
ENTRYPOINT ["/opt/google/dataflow/python_template_launcher"]
