//go:build agents

package agent

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/mockmodel"
	"github.com/ralph-fanout/ralph-fanout/internal/disk"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// The third call never ends, so only usage that is read as it accrues can stop the attempt.
func TestRealCLIsAreStoppedAtTheirBudget(t *testing.T) {
	for _, name := range []string{"codex", "gemini"} {
		t.Run(name, func(t *testing.T) {
			o := realCLI(t, name, mockmodel.Write("a.txt", "a\n"), mockmodel.Write("b.txt", "b\n"), mockmodel.Hang())
			o.Price, o.BudgetUSD = Price{Input: 1000}, 1.5
			r := run(t.Context(), t, o)
			if r.Ending != OverBudget || r.InputTokens != 2000 || r.OutputTokens != 100 || r.CostUSD == nil || *r.CostUSD != 2 || !r.Incomplete {
				t.Errorf("report = %+v", r)
			}
		})
	}
}

// claude's last word has a cost, but not that of the call which was cut off.
func TestRealCLIsAreIncompleteWhenStoppedInACall(t *testing.T) {
	for _, name := range []string{"claude", "codex", "gemini", "opencode"} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			o := realCLIAt(t, name, mockmodel.Start(func(_ string, turn int) mockmodel.Step {
				if turn == 0 {
					return mockmodel.Write("a.txt", "a\n")
				}
				cancel()
				return mockmodel.Hang()
			}))
			if r := run(ctx, t, o); r.Ending != Interrupted || r.InputTokens != 1000 || r.OutputTokens != 50 || !r.Incomplete {
				t.Errorf("report = %+v", r)
			}
		})
	}
}

func TestRealClaudeIsCompleteWhenStoppedInATool(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o := realClaude(t, mockmodel.Steps(mockmodel.Bash("./check")))
	started := filepath.Join(o.Dir, "started")
	writeScript(t, filepath.Join(o.Dir, "check"), "touch started; sleep 60")
	o.Allow, o.Busy = []string{"./check"}, func() bool {
		if _, err := os.Stat(started); err == nil {
			cancel()
		}
		return false
	}
	if r := run(ctx, t, o); r.Ending != Interrupted || r.InputTokens != 1000 || r.Incomplete {
		t.Errorf("report = %+v", r)
	}
}

func TestRealCodexCountsItsSubagents(t *testing.T) {
	for _, inherited := range []string{"none", "all"} {
		t.Run(inherited, func(t *testing.T) {
			var calls atomic.Int64
			o := realCLIAt(t, "codex", mockmodel.Serve(func(r mockmodel.Request) mockmodel.Step {
				switch n := calls.Add(1); {
				case n == 1:
					return mockmodel.Write("a.txt", "a\n")
				case n == 2:
					return mockmodel.Step{Tool: "collaboration.spawn_agent", Input: map[string]string{"task_name": "helper", "message": "Help.", "fork_turns": inherited}}
				case len(r.History) == 2 && strings.Contains(r.History[1], "helper"):
					return mockmodel.Step{Tool: "collaboration.wait_agent", Input: map[string]string{}}
				}
				return mockmodel.Say("Done.")
			}))
			if r := run(t.Context(), t, o); r.Ending != Finished || calls.Load() < 5 || r.InputTokens != 1000*calls.Load() || r.Incomplete {
				t.Errorf("%d calls, report = %+v", calls.Load(), r)
			}
			if left := disk.Glob(codexHome(), "sessions/*/*/*/*"); len(left) > 0 {
				t.Errorf("left in the user's history: %q", left)
			}
		})
	}
}

func TestRealCLIsStopAtSpendCaps(t *testing.T) {
	capped := mockmodel.Fail(http.StatusBadRequest, "invalid_request_error", anthropicCap)
	disabled := mockmodel.Fail(http.StatusBadRequest, "invalid_request_error", "This organization has been disabled.")
	workspace := mockmodel.Fail(http.StatusTooManyRequests, "usage_limit_reached", "The usage limit has been reached")
	workspace.Header = http.Header{"X-Codex-Rate-Limit-Reached-Type": {"workspace_member_usage_limit_reached"}}
	for _, tt := range []struct {
		name   string
		step   mockmodel.Step
		ending Ending
		reason string
	}{
		{"claude", capped, Limited, "usage limits"},
		{"claude", disabled, Refused, "organization"},
		{"opencode", capped, Limited, "usage limits"},
		{"opencode", disabled, Refused, "organization"},
		{"codex", workspace, Refused, codexRaise},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := run(t.Context(), t, realCLI(t, tt.name, mockmodel.Write("a.txt", "a\n"), tt.step))
			if r.Ending != tt.ending || !strings.Contains(r.Reason, tt.reason) || r.ResetAt.Equal(anthropicCapLifts) != (tt.ending == Limited) || r.InputTokens != 1000 || r.Incomplete {
				t.Errorf("report = %+v", r)
			}
		})
	}
}

// The run pauses once such an error has ended three units.
func TestRealCLIsMayBeAtFaultForAnUnknownError(t *testing.T) {
	for _, name := range []string{"claude", "codex", "gemini", "opencode"} {
		t.Run(name, func(t *testing.T) {
			r := run(t.Context(), t, realCLI(t, name, mockmodel.Fail(http.StatusBadRequest, "invalid_request_error", "Not on Sundays.")))
			if r.Ending != Failed || !r.MayBeAgentFault || !strings.Contains(r.Reason, "Sundays") || r.Incomplete {
				t.Errorf("report = %+v", r)
			}
		})
	}
}

func TestRealClaudeIsRefusedByItsCloud(t *testing.T) {
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `{"message":"The security token included in the request is expired"}`)
	}))
	defer cloud.Close()
	for remedy, variables := range map[string]string{
		"aws sso login": "CLAUDE_CODE_USE_BEDROCK=1 ANTHROPIC_BEDROCK_BASE_URL=@ AWS_ENDPOINT_URL=@ AWS_REGION=us-east-1 AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=dummy",
		"gcloud auth":   "CLAUDE_CODE_USE_VERTEX=1 ANTHROPIC_VERTEX_BASE_URL=@ CLAUDE_CODE_SKIP_VERTEX_AUTH=1 ANTHROPIC_VERTEX_PROJECT_ID=dummy CLOUD_ML_REGION=us-east5",
	} {
		t.Run(remedy, func(t *testing.T) {
			o := realClaude(t, mockmodel.Steps())
			// It must look for no metadata service, and whatever else it asks for ends at the mock.
			for entry := range strings.FieldsSeq(variables + " AWS_EC2_METADATA_DISABLED=true METADATA_SERVER_DETECTION=none HTTPS_PROXY=@ NO_PROXY=127.0.0.1") {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, strings.Replace(value, "@", cloud.URL, 1))
			}
			if r := run(t.Context(), t, o); r.Ending != Refused || !strings.Contains(r.Reason, remedy) || r.Incomplete {
				t.Errorf("report = %+v", r)
			}
		})
	}
}

func TestRealClaudeChargesWhomWeSay(t *testing.T) {
	var key atomic.Value
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			key.Store(r.Header.Get("X-Api-Key"))
		}
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer api.Close()
	o := realClaudeAt(t, mockmodel.Start(mockmodel.Steps()), (*mockmodel.Server).SubscriptionEnv)
	t.Setenv("ANTHROPIC_BASE_URL", api.URL)
	root := o.Dir
	o.Dir = filepath.Join(t.TempDir(), "worktree")
	if out, err := proc.Command(t.Context(), "git", "-C", root, "worktree", "add", "--detach", o.Dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for i, path := range []string{os.Getenv("HOME") + "/.claude/settings.json", root + "/.claude/settings.local.json"} {
		want := fmt.Sprint("dummy-", i)
		putFile(t, path, `{"env":{"ANTHROPIC_API_KEY":"`+want+`"}}`)
		run(t.Context(), t, o)
		if payer := Payer("claude", root); key.Load() != want || !strings.Contains(payer, "ANTHROPIC_API_KEY, set in "+path) {
			t.Errorf("it sent the key %q, and we say %q", key.Load(), payer)
		}
	}
}
