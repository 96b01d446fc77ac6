package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

func TestSharedPRDsArePlannedAsExpected(t *testing.T) {
	dir := sharedPRDs(t)
	rows := strings.Split(strings.TrimSpace(string(mustRead(t, filepath.Join(dir, "expected.tsv")))), "\n")
	for _, row := range rows[1:] {
		name, want, _ := strings.Cut(row, "\t")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPRDProject(t, filepath.Join(dir, name))
			args := []string{"run", "--dry-run", "--json", "--agent-cmd", "false"}
			if strings.Contains(want, "refuse") {
				p.exec(2, "ralph-fanout", args...)
			} else {
				units := p.status(args...).Units
				done, edges := 0, 0
				for _, u := range units {
					edges += len(u.DependsOn)
					if u.State == state.Skipped {
						done++
					}
				}
				if got := fmt.Sprintf("%d\t%d\t%d\tok", len(units), done, edges); got != want {
					t.Errorf("stories, done and edges are %q, want %q", got, want)
				}
			}
			if changes := p.exec(0, "git", "status", "--porcelain"); changes != "" {
				t.Errorf("the checkout changed:\n%s", changes)
			}
		})
	}
}

// The agent fails unless the work of every story named in $HOME/needs/ID is in its worktree.
const dependentAgent = `for id in $(cat "$HOME/needs/$RALPH_UNIT"); do cat "work/$id" || exit 1; done
mkdir -p work && echo "$RALPH_UNIT" > "work/$RALPH_UNIT"`

func TestSharedGraphsRunToTheEnd(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(sharedPRDs(t), "pending", "*.json"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no graphs in pending/: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			p, before := newPRDProject(t, file), mustRead(t, file)
			needs := pendingNeeds(t, before)
			for id, ids := range needs {
				mustWrite(t, filepath.Join(p.home, "needs", id), []byte(strings.Join(ids, "\n")))
			}
			out := p.exec(0, "ralph-fanout", "run", "--branch", "b", "--attempts", "1", "--agent-cmd", dependentAgent, "--gate", "true")
			if !strings.Contains(out, "<promise>COMPLETE</promise>") {
				t.Errorf("the run did not say that it is complete:\n%s", out)
			}
			for _, u := range p.status("status", "--json").Units {
				if _, pending := needs[u.ID]; pending && u.State != state.Landed || !pending && u.State != state.Skipped {
					t.Errorf("%s is %s: %s", u.ID, u.State, u.Reason)
				}
			}
			if commits := p.exec(0, "git", "rev-list", "--count", "main..b"); commits != fmt.Sprint(len(needs)) {
				t.Errorf("%s commits for %d stories", commits, len(needs))
			}

			after := mustRead(t, filepath.Join(p.dir, "prd.json"))
			if left := pendingNeeds(t, after); len(left) > 0 {
				t.Errorf("not marked done: %v", left)
			}
			// Each story accounts for one false turned true, and nothing else may differ.
			no, yes := []byte("false"), []byte("true")
			if bytes.Count(before, no)-bytes.Count(after, no) != len(needs) || !bytes.Equal(bytes.ReplaceAll(before, no, yes), bytes.ReplaceAll(after, no, yes)) {
				t.Errorf("more than the marks changed:\n%s", p.exec(0, "git", "diff"))
			}
		})
	}
}

// pendingNeeds maps each story that is not done to its dependencies that are
// not done. It shares no code with the reader under test.
func pendingNeeds(t *testing.T, content []byte) map[string][]string {
	t.Helper()
	var file struct {
		UserStories, Stories []struct {
			ID                      string
			Passes                  bool
			DependsOn, Dependencies []string
		}
	}
	if json.Unmarshal(content, &file.Stories) != nil {
		if err := json.Unmarshal(content, &file); err != nil {
			t.Fatal(err)
		}
	}
	needs := map[string][]string{}
	for _, s := range slices.Concat(file.UserStories, file.Stories) {
		if !s.Passes {
			needs[s.ID] = slices.Concat(s.DependsOn, s.Dependencies)
		}
	}
	for id, ids := range needs {
		needs[id] = slices.DeleteFunc(ids, func(id string) bool { _, pending := needs[id]; return !pending })
	}
	return needs
}

func sharedPRDs(t *testing.T) string {
	t.Helper()
	dir := filepath.Join("..", "..", "..", "shared", "prds")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("../shared/prds is absent")
	}
	return dir
}

// A prdProject is a scratch repository that holds only a prd.json.
type prdProject struct {
	t         *testing.T
	home, dir string
	env       []string
}

func newPRDProject(t *testing.T, file string) *prdProject {
	t.Helper()
	p := &prdProject{t: t, home: t.TempDir(), dir: t.TempDir()}
	p.env = []string{"HOME=" + p.home, "PATH=" + toolDir(t), "GIT_CONFIG_NOSYSTEM=1", raceOptions}
	mustWrite(t, filepath.Join(p.home, ".gitconfig"), []byte("[user]\nname = test\nemail = test@example.com\n"))
	mustWrite(t, filepath.Join(p.dir, "prd.json"), mustRead(t, file))
	p.exec(0, "sh", "-c", "git init -q -b main && git add -A && git commit -q -m start")
	return p
}

// exec returns the output of a command that must exit with code.
func (p *prdProject) exec(code int, name string, args ...string) string {
	p.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(p.t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, p.env, &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		p.t.Fatalf("%s %q: %v, want exit %d\n%s%s", name, args, err, code, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (p *prdProject) status(args ...string) view.Status {
	p.t.Helper()
	var status view.Status
	if err := json.Unmarshal([]byte(p.exec(0, "ralph-fanout", args...)), &status); err != nil {
		p.t.Fatal(err)
	}
	return status
}

func mustRead(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func mustWrite(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
}
