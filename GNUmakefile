GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/tools/$(GOLANGCI_LINT_VERSION)/golangci-lint

VERSION := 0.2.0
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST := dist

export CGO_ENABLED := 0

.DEFAULT_GOAL := help
.PHONY: help build install dist demo test test-integration bench lint fmt

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-18s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/terrantula
	go build -o bin/terrantula .

install: ## Install terrantula into GOBIN
	go install .

dist: ## Build the release archives and their checksums in dist/; VERSION and PLATFORMS may be set
	go run ./fixtures/dist -version "$(VERSION)" -platforms "$(PLATFORMS)" -out "$(DIST)"

demo: build ## Plan, apply, scan and accept the example fleet in a temporary directory
	@PATH="$(CURDIR)/bin:$$PATH" sh fixtures/demo.sh

test: ## Run the tests; they need only Go
	go test -timeout 30m ./...

test-integration: ## Run the tests that need other programs on PATH; see CONTRIBUTING.md
	go test -tags integration -timeout 30m -run Integration ./...

bench: build ## Measure speed and memory, beside OpenTofu if tofu is on PATH; ONLY=flat picks suites
	go run ./fixtures/bench -bin bin/terrantula -only "$(ONLY)"

lint: $(GOLANGCI_LINT) ## Run golangci-lint on all code, tests too
	$(GOLANGCI_LINT) run --build-tags integration ./...

fmt: $(GOLANGCI_LINT) ## Format the Go code
	$(GOLANGCI_LINT) fmt ./...

$(GOLANGCI_LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
