# The default target is the function. The others are vpactl and argocd.
ARG BUILDER=golang:1.26
ARG TOOLS=alpine:3.22

# Go cross-compiles, so the builder runs on the machine's own platform whatever the target's.
FROM --platform=$BUILDPLATFORM $BUILDER AS source
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# kustomize and kpt run a function as "nobody", which podman looks up by name. Argo CD's sidecars are 999.
RUN printf '%s\n' 'nobody:x:65534:65534::/:' 'argocd:x:999:999::/:' >/passwd
# Static, and a quarter smaller: with cgo, kustomize's use of Go plugins keeps the linker from dropping code.
ENV CGO_ENABLED=0

FROM source AS build-vpactl
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/root/.cache/go-build GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X github.com/vpagen/vpagen/internal/version.release=$VERSION" -o /out/ ./cmd/vpactl

FROM source AS build-vpagen
ARG TARGETOS TARGETARCH VERSION
RUN --mount=type=cache,target=/root/.cache/go-build GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X github.com/vpagen/vpagen/internal/version.release=$VERSION" -o /out/ ./cmd/vpagen

# The Argo CD sidecar, with helm for charts and git for remote bases.
FROM $TOOLS AS argocd
RUN { command -v helm && command -v git; } || apk add --no-cache ca-certificates git helm
COPY --from=build-vpagen /out/vpagen /usr/local/bin/
# Only /tmp can be written there. Both programs keep their caches under HOME.
ENV HOME=/tmp
USER 999:999
ENTRYPOINT ["/usr/local/bin/vpagen"]

FROM scratch AS runtime
COPY --from=source /passwd /etc/passwd
COPY --from=source /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
ENV PATH=/usr/local/bin
# A number, so that the kubelet can verify runAsNonRoot.
USER 65534:65534

FROM runtime AS vpactl
COPY --from=build-vpactl /out/vpactl /usr/local/bin/
ENTRYPOINT ["/usr/local/bin/vpactl"]

FROM runtime AS vpagen
COPY --from=build-vpagen /out/vpagen /usr/local/bin/
ENTRYPOINT ["/usr/local/bin/vpagen"]
