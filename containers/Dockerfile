# The image of aphasia.def in OCI's format, for cluster/kuberay.yaml. See docs/container.md.
ARG BASE=python:3.14-slim-trixie
FROM $BASE
ARG VARIANT=cuda
ARG TORCH_INDEX=""
ARG EXTRAS=""

COPY dist/*.whl constraints.txt containers/install.sh /opt/sources/
RUN sh /opt/sources/install.sh /opt/sources "$VARIANT" "$TORCH_INDEX" "$EXTRAS"

# KubeRay may start Ray in a login shell, which sets its own PATH.
# Ray asks the cloud providers' metadata addresses unless its home has that file.
RUN echo 'PATH=/opt/aphasia/venv/bin:$PATH' > /etc/profile.d/aphasia.sh \
    && useradd --uid 1000 --create-home aphasia \
    && echo '{}' > /home/aphasia/ray_bootstrap_config.yaml
ENV PATH=/opt/aphasia/venv/bin:$PATH HOME=/home/aphasia NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 1000
CMD ["aphasia", "--help"]
