# From the repository's root:
#   docker build -f docker/Dockerfile -t quandian:cpu .
#   docker build -f docker/Dockerfile -t quandian:cuda --build-arg VARIANT=cuda .
FROM node:26-bookworm-slim AS node

FROM python:3.14-slim-bookworm AS build
ARG VARIANT=cpu
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm
COPY . /source
# On Linux, PyPI's torch brings CUDA's libraries with it. The host supplies the driver.
RUN if [ "$VARIANT" = cuda ]; then TORCH_INDEX=; fi && /source/docker/install /opt/quandian

FROM python:3.14-slim-bookworm
RUN useradd --uid 10001 --create-home quandian && install -d -o quandian -g quandian -m 700 /data
COPY --from=build /opt/quandian /opt/quandian
ENV PATH=/opt/quandian/bin:$PATH QUANDIAN_HOME=/data HF_HOME=/data/hub PYTHONUNBUFFERED=1
USER quandian
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["quandian"]
CMD ["serve", "--host", "0.0.0.0"]
