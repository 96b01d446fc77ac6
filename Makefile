LINT_VERSION := 2.12.2

TYPESCRIPT_VERSION := 7.1.2

TEMPORAL_VERSION := 1.7.0

NEW_GIT_VERSION := 2.56.0

AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 @ampcode/cli@0.0.1790142911-g7618fb
# One that we refuse. It has a folder of its own, since its program has the same name.
OLD_CLAUDE := @anthropic-ai/claude-code@2.0.76

PACKAGE_MANAGERS := pnpm@10.18.3 yarn@1.22.22 berry@npm:@yarnpkg/cli-dist@4.10.3

PYTHON_MANAGERS := uv=0.12.21 poetry=2.5.1

BENCH_PEERS := ralphy-cli@4.7.2 ralph-tui@0.11.0 bun@1.5.0

RELEASED := ac37d3a9a99b45c18e6aa97ea1757222e7892263

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

# Narrows test and lint, as in `make lint PKGS=./merge/...`.
PKGS ?= ./...

LINT_DIR   := .tools/golangci-lint-$(LINT_VERSION)
LINT       := $(LINT_DIR)/bin/golangci-lint
TSC_DIR    := .tools/typescript-$(TYPESCRIPT_VERSION)
TSC        := $(TSC_DIR)/node_modules/.bin/tsc
TEMPORAL_DIR := .tools/temporal-$(TEMPORAL_VERSION)
TEMPORAL   ?= $(TEMPORAL_DIR)/bin/temporal
NEW_GIT_DIR := .tools/git-$(NEW_GIT_VERSION)
NEW_GIT    ?= $(NEW_GIT_DIR)/bin/git
APIDIFF    := .tools/apidiff-$(firstword $(shell cksum <internal/dev/apidiff/go.mod))
AGENTS_DIR := .tools/agents
AGENTS_BIN := $(AGENTS_DIR)/node_modules/.bin
# Named after the versions, so that changing one installs it.
AGENTS_STAMP := $(AGENTS_DIR)/installed-$(firstword $(shell echo $(AGENTS) $(OLD_CLAUDE) | cksum))
PYTHON_TOOLS := .tools/python-$(firstword $(shell echo $(PYTHON_MANAGERS) | cksum))
PACKAGES_DIR   := .tools/packages
PACKAGES_STAMP := $(PACKAGES_DIR)/installed-$(firstword $(shell echo $(PACKAGE_MANAGERS) | cksum))

# Every build without the race detector has the same flags, so that they share what is compiled.
go = CGO_ENABLED=0 go $(1) -trimpath
# Lint vets the code. go test would do so again, after analysing every dependency.
GO_TEST = $(call go,test) -vet=off $(if $(SHORT),-skip '$(LONGEST)')
# SHORT=1 leaves these out: the largest migrations, and cases in the CLIs that are slowest to start.
LONGEST := TestWorkload(Go|PythonBurndown)$$|TestWorkloadPython$$/finder|TestReal(UnitsShareAPrefix|CLIs(Are|MayBe|OnlyRead|StopAt))/(opencode|gemini)

# Tests make thousands of small files and sync them, which is cheaper in memory. That needs 2 GB
# from which programs may run. The agents' sandboxes hide /dev/shm, so their tests stay on disk.
IN_MEMORY = $(shell findmnt -nb -t tmpfs -o AVAIL,OPTIONS /dev/shm 2>/dev/null | tail -n 1 | awk '$$1 > 2e9 && /rw/ && !/noexec/ { print "TMPDIR=/dev/shm" }')

# The packages that start goroutines or share memory, by a search of their source.
CONCURRENT = $(shell grep -rlE '^[[:space:]]*go [a-z]|\.Go\b|AfterFunc|"sync[/"]' --include='*.go' internal merge planner worker worktree | sed 's|^|./|; s|/[^/]*$$||' | sort -u)
# The scripts in which units run side by side, or something reaches a live run.
RACE_SCRIPTS := around_stop|branch_(reset_live|user_commit)|canary_(failing|release)|check_script|conflict_|crash_(kill|signals)|gate_(audit|jobs|proof)|hand_live|json_stream|landing_|limit_(throttled|waits)|loop_status|migrate|money_budget|permit_secrets|read_live|rogue_checkout|run_(blocked|live_|marks|no_waves)|state_queued|verify_stories|watch_
ifdef SHORT
RACE_SCRIPTS := around_stop_now|conflict_model|json_stream|landing_jobs$$|migrate$$|run_live_retry
# These try many inputs, and the race detector learns nothing from the later ones.
RACE_SKIP := -skip '^Fuzz|AgainstPlainGit|Simulation|LimitsAreExact|RealPRDs|RealTaskLists'
endif
# These compile sooner without debug information and, for the largest dependencies, without optimisation.
RACE_FLAGS := -race -trimpath -gcflags=all=-dwarf=false $(foreach p,go.temporal.io google.golang.org,-gcflags='$(p)/...=-dwarf=false -N -l')

.PHONY: install dist test-dist test-new-git tools test-browser
.PHONY: bench simulation build test test-slow test-race soak lint typecheck vet apidiff demo demo-prd agents test-agents test-fleet test-packages test-workloads clean

build:
	$(call go,build) -ldflags '-X main.version=$(VERSION)' -o bin/ralph-fanout ./cmd/ralph-fanout

# Into GOBIN, by default ~/go/bin, as in `make install GOBIN=/usr/local/bin`.
install:
	$(call go,install) -ldflags '-X main.version=$(VERSION)' ./cmd/ralph-fanout
	@echo "Installed $$(go list -f '{{.Target}}' ./cmd/ralph-fanout); its folder must be on your PATH."

dist:
	rm -rf dist
	$(call go,run) ./internal/dev/dist -version '$(or $(VERSION),devel)' -targets '$(TARGETS)'

# Runs a migration from this machine's archive, and from `go install` of the last commit.
test-dist:
	sh internal/dev/dist/try.sh

test:
	$(IN_MEMORY) $(GO_TEST) $(PKGS)

# Needs a C compiler.
test-race:
	$(IN_MEMORY) GORACE=atexit_sleep_ms=0 CGO_ENABLED=1 go test $(RACE_FLAGS) -vet=off $(RACE_SKIP) $(CONCURRENT)
	$(IN_MEMORY) CGO_ENABLED=1 go test $(RACE_FLAGS) -vet=off -tags slow -run 'TestTerminal|Test(Scripts|Slow)/^($(RACE_SCRIPTS))' ./cmd/ralph-fanout

# The web page and the demo PRD, in Chromium.
test-browser:
	$(GO_TEST) -tags browser -run TestBrowser ./cmd/ralph-fanout

# These mostly wait, so more run at once than there are cores.
test-slow:
	$(IN_MEMORY) $(GO_TEST) -tags slow -run TestSlow -parallel 4 ./cmd/ralph-fanout

# Kills real runs at random, and then at every journal write, file write and git call; then holds 1,000 landings against plain git.
KILLS ?= 1000
SEED  ?= 1
soak:
	$(GO_TEST) ./cmd/ralph-fanout -run '^TestCrash$$' -v -parallel 4 -timeout 0 -soak $(KILLS) -crash-seed $(SEED)
	$(GO_TEST) ./worktree -run AgainstPlainGit -timeout 0 -landings 1000 -seed $(SEED)

lint: $(LINT)
	CGO_ENABLED=0 GOFLAGS=-trimpath $(LINT) run $(PKGS)

# The web page is plain JavaScript with its types in JSDoc.
typecheck: $(TSC)
	$(TSC) -p internal/ui/web/page

# Lint vets this system. This vets the other, for the packages that call on it directly.
vet:
	GOOS=$(if $(filter darwin,$(shell go env GOOS)),linux,darwin) $(call go,vet) ./worker ./worktree ./merge ./internal/state ./internal/tasks/prd

# The public packages may only add to what the released commit exports.
apidiff: $(APIDIFF)
	sh internal/dev/apidiff/check.sh "$(abspath $(APIDIFF))" $(RELEASED)

$(APIDIFF):
	cd internal/dev/apidiff && $(call go,build) -o "$(abspath $@)" golang.org/x/exp/cmd/apidiff

demo: build
	sh testdata/demo.sh bin/ralph-fanout

# Needs node and Chromium.
demo-prd: build
	sh testdata/demo-prd.sh bin/ralph-fanout

# The real agent CLIs, against a mock model server.
test-agents: $(AGENTS_STAMP)
	TEST_AGENTS_BIN="$(CURDIR)/$(AGENTS_BIN)" $(GO_TEST) -tags agents -run Real ./internal/agent ./cmd/...

# The real package managers, against a mock registry.
test-packages: $(PACKAGES_STAMP)
	$(IN_MEMORY) TEST_PACKAGES_MODULES="$(CURDIR)/$(PACKAGES_DIR)/node_modules" $(GO_TEST) -tags packages -run Packages ./cmd/...

# Real workers and a real Temporal server, on loopback. The cases mostly wait, so more run at once than there are cores.
test-fleet: $(TEMPORAL)
	$(IN_MEMORY) TEST_TEMPORAL="$(abspath $(TEMPORAL))" $(GO_TEST) -tags fleet -run TestFleet -parallel 6 ./cmd/ralph-fanout

$(TEMPORAL_DIR)/bin/temporal:
	@command -v micromamba >/dev/null || { echo "This needs Temporal's CLI. Install micromamba, and it comes from conda-forge;" \
	  'or get it from https://docs.temporal.io/cli (brew install temporal) and pass TEMPORAL=$$(command -v temporal).' >&2; exit 1; }
	micromamba create -q -y -p "$(CURDIR)/$(TEMPORAL_DIR)" -c conda-forge temporalio-cli=$(TEMPORAL_VERSION)

# The tests that depend most on git's version, with one that has hooks in its configuration.
test-new-git: $(NEW_GIT)
	$(IN_MEMORY) PATH="$(abspath $(dir $(NEW_GIT))):$$PATH" $(GO_TEST) ./internal/git
	$(IN_MEMORY) PATH="$(abspath $(dir $(NEW_GIT))):$$PATH" $(GO_TEST) -run 'TestScripts/^(repo_|checkout_|attempt_snapshot|conflict_command)' ./cmd/ralph-fanout

$(NEW_GIT_DIR)/bin/git:
	@command -v micromamba >/dev/null || { echo "This needs git 2.54 or newer. Install micromamba, and it comes from conda-forge;" \
	  'or pass your own with NEW_GIT=$$(command -v git).' >&2; exit 1; }
	micromamba create -q -y -p "$(CURDIR)/$(NEW_GIT_DIR)" -c conda-forge git=$(NEW_GIT_VERSION)

# Real migrations of other people's code, and of a small project in each language.
test-workloads: $(TSC) $(PYTHON_TOOLS)
	$(IN_MEMORY) PATH="$$PATH:$(CURDIR)/$(dir $(TSC)):$(CURDIR)/$(PYTHON_TOOLS)/bin" $(GO_TEST) -tags workloads -run Workload ./cmd/...

# As in `make bench BENCH='-only small -runs 1'`; PEERS= leaves out the peers from npm.
PEERS ?= .tools/peers/node_modules
bench: build $(PEERS)
	$(call go,run) ./internal/dev/bench -temporal $(TEMPORAL) -peers '$(PEERS)' $(BENCH)

simulation:
	$(GO_TEST) -count=1 -v -run Simulation ./internal/run -units 100000

.tools/peers/node_modules:
	npm install --prefix .tools/peers --save-exact --no-audit --no-fund $(BENCH_PEERS)

clean:
	rm -rf bin dist .tools

# conda-forge's build arrives in seconds; compiling takes minutes.
$(LINT):
	{ command -v micromamba >/dev/null && \
	  micromamba create -q -y -p "$(CURDIR)/$(LINT_DIR)" -c conda-forge golangci-lint=$(LINT_VERSION); } || \
	GOBIN="$(CURDIR)/$(LINT_DIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

$(TSC):
	npm install --prefix $(TSC_DIR) --save-exact --no-audit --no-fund --ignore-scripts typescript@$(TYPESCRIPT_VERSION)

agents: $(AGENTS_STAMP)

# All that the checks download.
tools: $(APIDIFF) $(LINT) $(TSC) $(AGENTS_STAMP) $(PACKAGES_STAMP) $(TEMPORAL) $(NEW_GIT) $(PYTHON_TOOLS)

# Without micromamba, the tests use the uv and Poetry on PATH, or skip them.
$(PYTHON_TOOLS):
	if command -v micromamba >/dev/null; then micromamba create -q -y -p "$(CURDIR)/$@" --override-channels -c conda-forge $(PYTHON_MANAGERS); fi

$(AGENTS_STAMP):
	mkdir -p $(AGENTS_DIR)
	rm -f $(AGENTS_DIR)/installed-*
	npm install --prefix $(AGENTS_DIR) --save-exact --no-audit --no-fund $(AGENTS)
	npm install --prefix $(AGENTS_DIR)/old --save-exact --no-audit --no-fund --ignore-scripts --omit=optional $(OLD_CLAUDE)
	touch $@

$(PACKAGES_STAMP):
	mkdir -p $(PACKAGES_DIR)
	rm -f $(PACKAGES_DIR)/installed-*
	npm install --prefix $(PACKAGES_DIR) --save-exact --no-audit --no-fund --ignore-scripts $(PACKAGE_MANAGERS)
	touch $@
