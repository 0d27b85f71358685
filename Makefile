STACK ?= dev
# For the reports: the revision to compare with, and what fails them besides an edit that `up` refuses.
BASE ?= main
FAIL_ON ?=
# For the tests: a pattern for go's -run.
RUN ?=

# The flags that Pulumi builds with. With any others, the Kubernetes SDK would be compiled twice.
# The tag halves the size of what is linked.
TAGS = kustomize_disable_go_plugin_support
export GOFLAGS += -trimpath -buildvcs=false -tags=$(TAGS)

.DEFAULT_GOAL := help
.PHONY: help build tools sandbox sandbox-down up preview destroy report report-live comment deploy drift e2e
.PHONY: charts fuzz test test-long test-interrupt test-race build-race
.PHONY: test-release test-addons test-nodes test-nodes-long test-upcloud test-rebuild test-vm bench lint generate pins release

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-15s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/slipway
	@test -x bin/slipway || echo "Building bin/slipway: 3 to 7 minutes on two cores the first time, seconds after that." >&2
	@go build -ldflags "-w -s" -o bin/slipway .

tools: build ## Get Pulumi, its Kubernetes plugin and the sandbox's programs
	@bin/slipway tools --sandbox

sandbox: build ## Deploy on a simulated cluster; needs no Docker and no account
	@bin/slipway up --stack sandbox

sandbox-down: build ## Remove the sandbox
	@bin/slipway destroy --stack sandbox

up: build ## Create or update STACK (default: dev)
	@bin/slipway up --stack "$(STACK)"

preview: build ## Show what up would change in STACK
	@bin/slipway preview --stack "$(STACK)"

destroy: build ## Delete everything in STACK
	@bin/slipway destroy --stack "$(STACK)"

# Pulumi keeps stack files in the project's stackConfigDir, with the extension of the project file.
PROJECT_FILE = $(firstword $(wildcard Pulumi.json Pulumi.yaml Pulumi.yml))
STACK_DIR = $(shell sed -nE 's/^[[:space:]]*"?stackConfigDir"?: *["'\'']?([^"'\'', ]*).*/\1/p' $(PROJECT_FILE))
STACK_FILES = $(addsuffix /,$(STACK_DIR:/=))Pulumi.*$(suffix $(PROJECT_FILE))
STACKS = $(patsubst Pulumi.%,%,$(basename $(notdir $(wildcard $(STACK_FILES)))))
# A plan and a preview of each stack share one comment.
REPORT_BYTES = $(shell echo $$((30000 / $(words $(STACKS)) > 4000 ? 30000 / $(words $(STACKS)) : 4000)))

# $(call report,COMMAND,STACK,FLAGS) writes a report. A run that ends without one must not look like a harmless edit.
report = file="bin/reports/$$(basename "$(2)").$(1).md"; mkdir -p bin/reports; \
	bin/slipway $(1) --stack "$(2)" --format markdown --max-bytes $(REPORT_BYTES) $(3) >"$$file" || failed=1; \
	test -s "$$file" || echo "**There is no $(1) of stack \`$(2)\`: it failed, and the job's log says why.**" >"$$file"; echo "$$file"

report: build ## Plan every stack against BASE (default: main), into bin/reports; FAIL_ON gates it
	@rm -rf bin/reports; for stack in $(STACKS); do \
		$(call report,plan,$$stack,--base "$(BASE)" --fail-on refusal --fail-on "$(FAIL_ON)"); \
	done; \
	for gone in $$(git diff --relative --no-renames --name-only --diff-filter=D "$(BASE)" -- ':(glob)$(STACK_FILES)'); do \
		echo "**\`$$gone\` is gone. What that stack deployed stays, and is billed, until you destroy it.**" | tee -a bin/reports/0-gone.md; \
		test -z "$(FAIL_ON)" || failed=1; \
	done; test -z "$$failed"

report-live: build ## Preview STACK into bin/reports
	@$(call report,preview,$(STACK)); test -z "$$failed"

drift: build ## Fail if STACK differs from this revision, by drift or by an edit that is not deployed
	@$(call report,preview,$(STACK),--fail-on drift --fail-on change); test -z "$$failed"

comment: ## Put bin/reports into the comment on pull request PULL_REQUEST
	@go run ./internal/cmd/prcomment $(wildcard bin/reports/*.md)

deploy: build ## Bring STACK to this revision without asking, and undo its drift
	@bin/slipway up --stack "$(STACK)" --refresh --yes

e2e: build ## Bring the dev stack up on kind, fetch its app over HTTPS, and destroy it
	@test ! -e .pulumi/dev.kubeconfig || { echo "The dev stack is up, and this would destroy it. Run make destroy first." >&2; exit 1; }
	@set -e; trap 'bin/slipway destroy --stack dev' EXIT; \
	bin/slipway up --stack dev; \
	bin/slipway output --stack dev caCertificate >bin/ca.crt; \
	curl --fail --silent --show-error --max-time 10 --cacert bin/ca.crt https://hello.slipway.localhost:8443; \
	bin/slipway up --stack dev --expect-no-changes

# $(call gotest,FORMAT,TAGS) starts a tier of tests, which fails if any is skipped. Vetting is left to `make lint`:
# it would analyse every dependency first.
gotest = go tool -modfile=tools/test/go.mod gotestsum --format $(1) --format-hide-empty-pkg \
	--post-run-command .ci/check-counts -- -count=1 -vet=off -tags "$(TAGS) $(2)" -run '$(value RUN)'

# These try every case of something. They are a tier of their own, so that `make test` stays near ten minutes.
LONG = TestRandom|TestEveryStep|TestARerunConverges|TestThePlanAgrees|TestPlanAgainstARevision|TestRehearse
LONG := $(LONG)|TestRebuildOf|TestRebuildUnder|TestAFailureStops

# With more memory, the programs that the tests start collect less garbage.
test test-long test-interrupt: export GOGC ?= 200

# ./test takes longest, so it starts first.
test: tools ## Run the tests on mocks and on the sandbox; RUN picks tests, in every tier
	$(call gotest,pkgname) $(if $(value RUN),,-skip '$(LONG)') -parallel 4 -timeout 45m ./test ./...

test-long: RUN := $(LONG)
test-long: tools ## Cut every step, compare plans with the engine, rehearse, and run 200 seeded sequences
	$(call gotest,pkgname,seeds) -parallel 4 -timeout 45m ./test ./internal/kubeadm

test-interrupt: RUN := TestACutAtEveryEvent|TestARunAdopts|TestAnInterruptWaits|TestTeardownIn
test-interrupt: tools ## Interrupt or kill up and destroy at every event of the engine; SLIPWAY_SEED picks the signals
	$(call gotest,standard-verbose,seeds) -parallel 4 -timeout 90m ./test

RACE_PACKAGES = $(addprefix ./internal/,kube kubeadm kubeadm/etcd kubeadm/lease kubeadm/sshclient plan run/backup wait)

# The test of every cut repeats the same code for minutes.
test-race: ## Run the concurrent packages under the race detector; needs a C compiler
	$(call gotest,pkgname) -race -skip TestEveryStepCanBeCut -timeout 45m $(RACE_PACKAGES)

# Compiles for test-race, so that CI can do that while other tests wait.
build-race:
	go test -race -vet=off -run '^$$' $(RACE_PACKAGES)

FUZZTIME ?= 2m
FUZZ_TARGETS = $(shell git grep -E '^func Fuzz' -- '*_test.go' | sed -E 's|/[^/]*:func (Fuzz[A-Za-z]*).*|:\1|')

# Only our own packages are instrumented. `go test -fuzz` would compile every dependency again.
fuzz: ## Fuzz each parser of ours for FUZZTIME (default: 2m); RUN picks targets
	@set -e; mkdir -p bin/fuzz; for target in $$(printf '%s\n' $(FUZZ_TARGETS) | grep -E '$(or $(value RUN),.)'); do \
		echo "$$target"; \
		go test -c -vet=off -gcflags="$$(go list -m)/...=-d=libfuzzer" -o bin/fuzz/test "./$${target%:*}"; \
		(cd "$${target%:*}" && "$(CURDIR)/bin/fuzz/test" -test.run '^$$' -test.fuzz "^$${target#*:}\$$" \
			-test.fuzztime $(FUZZTIME) -test.fuzzminimizetime 20x -test.fuzzcachedir "$(CURDIR)/bin/fuzz/corpus" \
			$(if $(FUZZWORKERS),-test.parallel $(FUZZWORKERS))); \
	done

test-release: tools ## Build and run a release archive and a project from the template; restore an old backup
	$(call gotest,testname,release) -timeout 45m ./test/release/...

charts: ## Download the charts of Traefik and Flux with helm, for SLIPWAY_CHARTS=bin/charts
	rm -rf bin/charts
	awk -F '"' '$$4 == "traefik" || $$4 == "flux2" { print $$2 "/" $$4, "--version", $$6 }' internal/addon/chart/pins.go | \
		xargs -L 1 helm pull --untar --untardir bin/charts

test-addons: tools ## Run the add-ons' real programs and charts on the sandbox; needs SLIPWAY_CHARTS
	$(call gotest,standard-verbose,addons charts) -p 1 -parallel 2 -timeout 90m ./test/addons/...

test-nodes: tools ## Build and change clusters with real kubeadm on sealed hosts; needs root on Linux
	$(call gotest,standard-verbose,nodes) -parallel 2 -timeout 60m ./test/nodes/...

test-nodes-long: tools ## The same, and upgrades through Kubernetes 1.35 and 1.36, which it compiles once
	$(call gotest,standard-verbose,nodes nodeslong) -parallel 2 -timeout 180m ./test/nodes/...

test-upcloud: RUN := TestOfficial|TestUpCloudInputs
test-upcloud: tools ## Run UpCloud's official plugin against a fake of its API
	$(call gotest,standard-verbose,upcloud) -parallel 8 -timeout 45m ./test ./test/upcloud

test-rebuild: RUN := TestRebuildOnSealedHosts
test-rebuild: tools ## Rebuild six servers through UpCloud's plugin, with real kubeadm behind them; needs root on Linux
	$(call gotest,standard-verbose,nodes upcloud) -timeout 90m ./test/nodes

test-vm: tools ## Run real kubelets, Cilium and kind in QEMU guests; needs root, and SLIPWAY_CHARTS for Cilium
	$(call gotest,standard-verbose,vm $(if $(SLIPWAY_CHARTS),charts)) -p 1 -timeout 180m ./test/vm/...
	@test -n "$(SLIPWAY_CHARTS)" || echo "Cilium and the add-ons were NOT tested: run make charts, and set SLIPWAY_CHARTS=bin/charts." >&2

bench: tools ## Measure Slipway beside OpenTofu and kubectl, its plans, and the engine on simulated hosts
	go test -run '^$$' -bench . -benchtime 1x -timeout 60m -p 1 ./test/bench ./internal/run/backup \
		./config ./internal/kube/manifests ./internal/cloud/upcloud/kubespray

LINT_TAGS = $(TAGS),addons,charts,nodes,nodeslong,release,seeds,upcloud,vm
# The modules under tools/ that hold programs of our own. tools/charts holds only imports.
LINT_MODULES ?= $(shell git ls-files 'tools/*.go' ':!tools/charts' | cut -d/ -f1,2 | uniq)

lint: ## Run actionlint, golangci-lint and go vet
	actionlint .github/workflows/*.yml
	for module in . $(LINT_MODULES); do \
		(cd $$module && golangci-lint run --build-tags $(LINT_TAGS) ./... && go vet -tags $(LINT_TAGS) ./...) || exit; \
	done

generate: ## Write the JSON Schema and the config reference from the types
	go generate ./...

pins: ## Pin the newest patches of what nodes download, and check every pin, at their publishers
	@go run ./internal/cmd/pins config/downloads/checksums.txt

VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
DIST ?= bin/release

release: ## Write an archive for each of PLATFORMS, and their checksums, to bin/release
	@set -e; mkdir -p "$(DIST)"; rm -f "$(DIST)"/slipway-*.tar.gz; for platform in $(PLATFORMS); do \
		name="slipway-$(VERSION)-$$platform"; dir="$(DIST)/$$name"; mkdir -p "$$dir/provider" "$$dir/docs"; \
		CGO_ENABLED=$${CGO_ENABLED:-0} GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -o "$$dir/bin/slipway" \
			-ldflags "-w -s -X github.com/slipway-platform/slipway/cli.version=$(VERSION)" .; \
		ln -sf ../bin/slipway "$$dir/provider/pulumi-resource-slipway"; \
		cp LICENSE Pulumi.dev.yaml Pulumi.prod.yaml Pulumi.sandbox.yaml "$$dir"; cp docs/stack.schema.json "$$dir/docs"; \
		cp -R template/examples "$$dir"; \
		printf '%s\n' 'Start with: bin/slipway up --stack sandbox' 'The manual: https://github.com/slipway-platform/slipway' >"$$dir/README.txt"; \
		sed -e '/# Without a fixed target/d' -e 's/buildTarget:/binary:/' Pulumi.yaml >"$$dir/Pulumi.yaml"; \
		tar -C "$(DIST)" -czf "$$dir.tar.gz" "$$name"; rm -r "$$dir"; echo "$$dir.tar.gz"; \
	done; cd "$(DIST)"; $$(command -v sha256sum || echo shasum -a 256) slipway-*.tar.gz >SHA256SUMS
