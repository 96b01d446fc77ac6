// Package mockforge is a forge on loopback for the real gh and glab. It keeps
// its projects as bare repositories, and answers the calls that we make.
package mockforge

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
)

const (
	// Project is the one that gets the requests.
	Project = "o/r"
	// Fork is a fork of it.
	Fork = "me/r"
)

// A Request is a pull request.
type Request struct {
	Number int
	// From is the project that has Branch.
	From, Branch, Base, Title, Body string
	// State is open, merged or closed.
	State string
	Draft bool
	// head is the commit that it proposed when it stopped being open.
	head string
}

// A Refusal is an answer that a call gets in place of its own.
type Refusal struct {
	Method  string
	Status  int
	Header  map[string]string
	Message string
}

// A Forge is the server.
type Forge struct {
	dir    string
	server *httptest.Server

	mu       sync.Mutex
	requests []*Request
	refusals []Refusal
	calls    []string
}

// Start keeps the projects in dir, as o/r.git and me/r.git.
func Start(dir string) (*Forge, error) {
	f := &Forge{dir: dir}
	for _, project := range projects {
		if err := os.MkdirAll(f.Dir(project), 0o755); err != nil {
			return nil, err
		}
		if _, err := f.git(project, "init", "--quiet", "--bare", "--template=", "--initial-branch=main"); err != nil {
			return nil, err
		}
	}
	f.server = httptest.NewServer(f.handler())
	return f, nil
}

// Stop ends the server.
func (f *Forge) Stop() { f.server.Close() }

// Dir is a project's repository.
func (f *Forge) Dir(project string) string { return filepath.Join(f.dir, project+".git") }

// URL is a project's address for gh or for glab. Git reaches it with SSHCommand.
func URL(program, project string) string { return "git@" + hosts[program] + ":" + project + ".git" }

var hosts = map[string]string{"gh": "github.localhost", "glab": "gitlab.localhost"}

// SSHCommand is a value for core.sshCommand, with ssh.variant=simple, that runs git's other side here.
func (f *Forge) SSHCommand() string {
	return fmt.Sprintf(`sh -c 'cd "%s" && eval "$2"' ssh`, f.dir)
}

// Wrap writes a script to path that runs the real gh or glab with a dummy token
// and a home of its own. The server is its proxy, so no call can go elsewhere.
func (f *Forge) Wrap(program, path string) error {
	home := filepath.Join(f.dir, "home")
	settings := "hosts:\n  gitlab.localhost:\n    api_protocol: http\n    token: dummy\n"
	if err := os.MkdirAll(filepath.Join(home, "glab"), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(home, "glab", "config.yml"), []byte(settings), 0o600); err != nil {
		return err
	}
	script := fmt.Sprintf(`#!/bin/sh
exec env -i PATH="$PATH" HOME='%[1]s' HTTP_PROXY=%[2]s HTTPS_PROXY=%[2]s DO_NOT_TRACK=1 NO_COLOR=1 \
	GH_HOST="$GH_HOST" GH_TOKEN=dummy GH_ENTERPRISE_TOKEN=dummy GH_NO_UPDATE_NOTIFIER=1 GH_TELEMETRY=false \
	GITLAB_HOST="$GITLAB_HOST" GLAB_CONFIG_DIR='%[1]s/glab' GLAB_CHECK_UPDATE=false GLAB_SEND_TELEMETRY=false '%[3]s' "$@"
`, home, f.server.URL, program)
	return os.WriteFile(path, []byte(script), 0o755)
}

// Requests returns every request, oldest first.
func (f *Forge) Requests() []Request {
	f.mu.Lock()
	defer f.mu.Unlock()
	all := make([]Request, len(f.requests))
	for i, r := range f.requests {
		all[i] = *r
	}
	return all
}

// Calls returns "METHOD PATH STATUS" for each call so far.
func (f *Forge) Calls() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.calls)
}

// Refuse has the next call with that method refused.
func (f *Forge) Refuse(r Refusal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refusals = append(f.refusals, r)
}

// Add makes a request as somebody else would.
func (f *Forge) Add(r Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	r.Number = len(f.requests) + 1
	f.requests = append(f.requests, &r)
}

// End does "close", "merge" or "squash" to the open request from a branch. The last two delete the branch.
func (f *Forge) End(how, branch string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	i := slices.IndexFunc(f.requests, func(r *Request) bool { return r.Branch == branch && r.State == "open" })
	if i < 0 {
		return fmt.Errorf("no request from %s is open", branch)
	}
	r := f.requests[i]
	if r.head = f.tip(r.From, branch); how == "close" {
		r.State = "closed"
		return nil
	}
	var err error
	git := func(project string, args ...string) (out string) {
		if err == nil {
			out, err = f.git(project, args...)
		}
		return out
	}
	git(Project, "fetch", "--quiet", f.Dir(r.From), fmt.Sprintf("+refs/heads/%s:refs/pull/%d/head", branch, r.Number))
	commit := []string{"commit-tree", git(Project, "merge-tree", "--write-tree", r.Base, r.head), "-m", fmt.Sprintf("%s (#%d)", r.Title, r.Number), "-p", r.Base}
	if how == "merge" {
		commit = append(commit, "-p", r.head)
	}
	git(Project, "update-ref", "refs/heads/"+r.Base, git(Project, commit...))
	if git(r.From, "update-ref", "-d", "refs/heads/"+branch); err == nil {
		r.State = "merged"
	}
	return err
}

func (f *Forge) git(project string, args ...string) (string, error) {
	cmd := proc.Command(context.Background(), "git", append([]string{"-c", "user.name=forge", "-c", "user.email=forge@example.com"}, args...)...)
	cmd.Dir, cmd.Env = f.Dir(project), append(cmd.Env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out)), nil
}

// tip is "" for a branch that does not exist.
func (f *Forge) tip(project, branch string) string {
	id, _ := f.git(project, "rev-parse", "--verify", "--quiet", "refs/heads/"+branch)
	return id
}

func (f *Forge) head(r *Request) string {
	if r.State == "open" && slices.Contains(projects, r.From) {
		return f.tip(r.From, r.Branch)
	}
	return r.head
}
