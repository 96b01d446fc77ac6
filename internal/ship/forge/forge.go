// Package forge opens and updates pull requests through gh and glab.
package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// A Request is a pull request as it should be.
type Request struct {
	// Head is the repository that has Branch, and Into the one that has Base.
	Head, Into   Project
	Branch, Base string
	Title, Body  string
	Draft        bool
	// Retitle and Rebase also change the title and the base of a request that exists.
	Retitle, Rebase bool
}

func (r Request) fromFork() bool { return r.Head.Path != "" && r.Into.Path != "" && r.Head != r.Into }

// An existing request is an open one from the same branch.
type existing struct {
	number, url string
	draft       bool
}

// A call is one run of a forge's program.
type call struct {
	args  []string
	stdin string
}

// A Forge is how one program is spoken to.
type Forge struct {
	Program string
	// Limit is the most bytes of a body.
	Limit int

	list   func(Request) call
	pick   func(Request, []byte) (*existing, error)
	create func(Request) call
	update func(Request, existing) []call
}

// Choose returns the forge of this program, or else the one that a project's host suggests.
func Choose(program string, p Project) Forge {
	switch {
	case program == gitlab.Program, program == "" && strings.Contains(p.Host, "gitlab"):
		return gitlab
	case program == "" && !strings.Contains(p.Host, "github") && !proc.OnPath(github.Program) && proc.OnPath(gitlab.Program):
		return gitlab
	}
	return github
}

// Check fails unless the forge's program is installed.
func (f Forge) Check() error {
	if !proc.OnPath(f.Program) {
		return fmt.Errorf("%s is not on PATH; install it and run `%[1]s auth login`, or push the branch yourself and paste in `ralph-fanout report`", f.Program)
	}
	return nil
}

// Publish opens the request, or updates the one that is open. It runs the program in dir.
func (f Forge) Publish(ctx context.Context, dir string, r Request) (url string, updated bool, err error) {
	out, err := f.run(ctx, dir, f.list(r))
	if err != nil {
		return "", false, err
	}
	found, err := f.pick(r, out)
	if err != nil {
		return "", false, fmt.Errorf("%s listed the open requests in a form that we cannot read: %w; upgrade it", f.Program, err)
	}
	if found == nil {
		out, err := f.run(ctx, dir, f.create(r))
		return text.Line(text.Tail(string(out), 1, 500)), false, err
	}
	for _, c := range f.update(r, *found) {
		if _, err := f.run(ctx, dir, c); err != nil {
			return "", false, err
		}
	}
	return text.Line(found.url), true, nil
}

func (f Forge) run(ctx context.Context, dir string, c call) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := proc.Command(ctx, f.Program, c.args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(c.stdin), &stderr
	cmd.Env = append(cmd.Env, "NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_FORCE_TTY=") // we read what it prints
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("`%s %s` failed (%w):\n%s", f.Program, strings.Join(c.args[:2], " "), err, text.Indent(text.Tail(secret.Mask(stderr.String()), 20, 2000), "    "))
	}
	return out, nil
}

func decodeList[T any](out []byte) (list []T, err error) {
	if len(bytes.TrimSpace(out)) > 0 {
		err = json.Unmarshal(out, &list)
	}
	return list, err
}

// with adds args to c if they are wanted.
func (c call) with(wanted bool, args ...string) call {
	if wanted {
		c.args = append(c.args, args...)
	}
	return c
}
