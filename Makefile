.PHONY: build test test-quick argocd-test docs lint image-test release-test demo bench

## build: put vpagen and vpactl into bin/
build:
	go build -trimpath -o bin/ ./cmd/...

## test: get what the tests need, and run them all
test:
	scripts/test.sh

## test-quick: all that needs no cluster, browser or chart
test-quick:
	go test -short -skip ExampleApplier_Apply ./...

## argocd-test: compare with Argo CD's own builds and plugin server; compiling it takes five minutes at first
argocd-test:
	scripts/tools.sh helm kustomize
	go test -C e2e/argocd -count=1 -timeout 30m ./...

## docs: renew the generated reference, and the output that the manual shows
docs: export UPDATE_GOLDEN = 1
docs:
	go test -count=1 ./cmd/... ./internal/checks ./internal/source/builders -run TestReferencePage
	go test -count=1 ./e2e/manual

## lint: golangci-lint, go vet and a tidy go.mod in each module; then the workflows and the release config
# A shared cache would replay findings under the paths of another checkout.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/golangci-lint
lint:
	scripts/tools.sh golangci-lint actionlint goreleaser
	.cache/bin/golangci-lint run ./...
	go vet ./...
	go mod tidy -diff
	cd e2e/flux && ../../.cache/bin/golangci-lint run ./... && go vet ./... && go mod tidy -diff
	cd e2e/argocd && ../../.cache/bin/golangci-lint run ./... && go vet ./... && go mod tidy -diff
	.cache/bin/actionlint .github/workflows/*.yaml examples/ci/.github/workflows/*.yaml
	.cache/bin/goreleaser check

## image-test: build both images, with buildah or Docker, and run them
image-test:
	scripts/image-test.sh

## release-test: run the programs from a release archive and from go install
release-test:
	scripts/release-test.sh

## demo: apply, no-op, opt-out and prune, on a throwaway control plane
demo:
	scripts/tools.sh etcd kube-apiserver
	go run ./hack/demo

## bench: measure against the baselines; see docs/performance.md
bench:
	scripts/tools.sh etcd kube-apiserver kubectl kustomize helm prometheus promtool
	go run ./bench $(BENCH)
