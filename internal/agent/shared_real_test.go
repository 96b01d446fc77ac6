//go:build agents

package agent

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/dev/mockmodel"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

// inCacheOrder returns what a request tells the model, in the order in which its service reads and caches it.
func inCacheOrder(t *testing.T, body []byte) string {
	t.Helper()
	var r struct{ Tools, System, SystemInstruction, Instructions, Messages, Input, Contents json.RawMessage }
	if err := json.Unmarshal(body, &r); err != nil {
		t.Fatal(err)
	}
	all := slices.Concat(r.Tools, r.System, r.SystemInstruction, r.Instructions, r.Messages, r.Input, r.Contents)
	return regexp.MustCompile(`"id":"[\w-]+",`).ReplaceAllString(string(all), "") // codex numbers its items anew.
}

// With -v it prints the figures of docs/contributing/lab-notes.md.
func TestRealUnitsShareAPrefix(t *testing.T) {
	const line, users = "Keep every export, and give each one a type.", "The user's own words."
	task := strings.Repeat(line+"\n", 8<<10/len(line))
	for name, args := range map[string][]string{"claude": {"--append-system-prompt", users}, "codex": nil, "gemini": nil, "opencode": nil} {
		t.Run(name, func(t *testing.T) {
			bodies, home, temp := make(chan []byte, 10), t.TempDir(), t.TempDir()
			server := mockmodel.Serve(func(r mockmodel.Request) mockmodel.Step {
				bodies <- r.Body
				return mockmodel.Say("Done.")
			})
			o := realClaudeAt(t, server, func(s *mockmodel.Server) []string {
				env, err := s.Setup(name, home)
				if err != nil {
					t.Fatal(err)
				}
				return append(env, "TMPDIR="+temp)
			})
			t.Setenv("HOME", home)
			repo := o.Dir
			var requests []string
			for _, unit := range []string{"a", "b"} {
				o.Name, o.Args, o.Dir, o.Shared, o.Prompt = name, args, filepath.Join(t.TempDir(), unit), task, "Your unit is "+unit+".js."
				check := outsideCheck(t)
				o.Allow, o.Writable = []string{"./check " + unit, check}, []string{filepath.Dir(check)}
				if out, err := proc.Command(t.Context(), "git", "-C", repo, "worktree", "add", "--detach", o.Dir).CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
				if r := run(t.Context(), t, o); r.Ending != Finished || len(bodies) != 1 {
					t.Fatalf("%d requests, report = %+v", len(bodies), r)
				}
				body := <-bodies
				request := inCacheOrder(t, body)
				if strings.Count(request, line) != strings.Count(task, line) || !strings.Contains(request, o.Prompt) || args != nil && !strings.Contains(request, users) {
					t.Errorf("the request lacks some of the prompt or the user's argument, or has it twice: %s", request)
				}
				requests = append(requests, request)
			}
			n := 0
			for n < min(len(requests[0]), len(requests[1])) && requests[0][n] == requests[1][n] {
				n++
			}
			t.Logf("%d KB of %d KB are the same, up to: %s", n>>10, len(requests[0])>>10, requests[0][max(0, n-200):n])
			// Anthropic caches only up to where the request asks it to.
			if mark := "cache_control"; strings.Contains(requests[0], mark) {
				n = max(0, strings.LastIndex(requests[0][:n], mark))
				t.Logf("%d KB of them are marked for the cache", n>>10)
			}
			if got := strings.Count(requests[0][:n], line) == strings.Count(task, line); got != TraitsOf(name).Shares {
				t.Errorf("the task is in the shared prefix: %t, and the agent's traits say otherwise", got)
			}
		})
	}
}
