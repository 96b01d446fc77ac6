// Package doctor finds, without starting a model, what would stop a run: in git,
// the settings, the agent, the disk, a worktree and the gates.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/git"
	"github.com/ralph-fanout/ralph-fanout/internal/setup"
	"github.com/ralph-fanout/ralph-fanout/internal/setup/config"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// A Status is the verdict of one check.
type Status string

// Only a Problem would stop a run.
const (
	OK         Status = "ok"
	Warning    Status = "warning"
	Problem    Status = "problem"
	NotChecked Status = "not_checked"
)

// A Finding is the result of one check.
type Finding struct {
	Check   string  `json:"check"`
	Status  Status  `json:"status"`
	Detail  string  `json:"detail"`
	Remedy  string  `json:"remedy,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// Output is the telling part of what a failed command printed.
	Output string `json:"output,omitempty"`
}

// Options say what to examine.
type Options struct {
	// Patterns are those of the migration in mind, if the settings do not name it.
	Patterns []string
	// Tag is that of a Task Master file.
	Tag   string
	Flags config.Layer
	// Found is told of each finding as soon as it is made.
	Found func(Finding)
}

type exam struct {
	*setup.Setup
	faults setup.Faults
	repo   *git.Repo
	found  func(Finding)
}

// Examine makes every check that an earlier fault does not rule out. It returns
// the command that it has looked at, source.Migrate or source.Stories, and whether that has a source.
func Examine(ctx context.Context, o Options) (command string, hasSource bool) {
	e := exam{found: o.Found}
	repo, _, err := setup.Here(ctx)
	if err != nil {
		e.fault("git", Problem, err)
		return "", false
	}
	defer repo.Close()
	if e.repo = repo; repo.Bare {
		e.add(Finding{Check: "git", Status: Problem, Detail: "this is a bare repository", Remedy: "change to one of its worktrees"})
		return "", false
	}
	if e.Setup, e.faults, err = setup.Survey(ctx, repo, o.Patterns, o.Tag, o.Flags); err != nil {
		e.fault("settings", Problem, err)
		e.checkIdentity(ctx)
		e.add(Finding{Check: "the rest", Status: NotChecked, Detail: "it depends on the settings"})
		return "", false
	}
	e.checkGit()
	e.checkIdentity(ctx)
	e.checkSource()
	e.checkAgents(ctx)
	e.checkWorktree(ctx)
	return e.Spec.Command, len(e.sourceNames()) > 0
}

func (e *exam) add(f Finding) {
	f.Detail = secret.Mask(f.Detail)
	e.found(f)
}

func (e *exam) ok(check, detail string) { e.add(Finding{Check: check, Status: OK, Detail: detail}) }

// fault reports one of our own errors, which read "cause; next step".
func (e *exam) fault(check string, status Status, err error) {
	if _, ok := errors.AsType[setup.Missing](err); ok && e.Setup != nil && e.AllDone() {
		status = Warning
	}
	cause, remedy, _ := strings.Cut(err.Error(), "; ")
	if before, after, ok := strings.Cut(cause, ": "); ok && remedy == "" {
		cause, remedy = before, after
	}
	e.add(Finding{Check: check, Status: status, Detail: cause, Remedy: remedy})
}

func (e *exam) checkGit() {
	if e.faults.Base != nil {
		e.fault("git", Problem, e.faults.Base)
		return
	}
	e.ok("git", fmt.Sprintf("%s, at commit %.10s", text.Name(e.repo.Root), e.Head))
}

func (e *exam) checkIdentity(ctx context.Context) {
	if err := e.repo.CheckIdentity(ctx); err != nil {
		e.fault("identity", Problem, err)
		return
	}
	signs, err := e.repo.Signs(ctx)
	if signs && e.Head != "" {
		var commit git.Commit
		if commit, err = e.repo.ReadCommit(ctx, e.Head); err == nil {
			_, err = e.repo.SignCommit(ctx, commit, min(30*time.Second, e.Settings.GateTimeout))
		}
	}
	switch {
	case err != nil:
		e.fault("identity", Problem, err)
	case signs && e.Head != "":
		e.ok("identity", "git knows whom to name in commits, and can sign them")
	default:
		e.ok("identity", "git knows whom to name in commits")
	}
}

// sourceNames are the patterns or the PRD, if there are any.
func (e *exam) sourceNames() []string {
	if e.Spec.Path != "" {
		return []string{e.Spec.Path}
	}
	if e.Spec.ErrorsFrom != "" {
		return []string{"the findings of `" + secret.Mask(e.Spec.ErrorsFrom) + "`"}
	}
	return e.Spec.Patterns
}

func (e *exam) checkSource() {
	switch {
	case e.faults.Plan != nil:
		e.fault("units", Problem, e.faults.Plan)
	case len(e.Plan.Units) > 0:
		e.ok("units", fmt.Sprintf("%d, from %s", len(e.Plan.Units), text.List(e.sourceNames())))
	}
	for _, warning := range e.Plan.Warnings {
		e.add(Finding{Check: "units", Status: Warning, Detail: warning})
	}
	_, isMissing := errors.AsType[setup.Missing](e.faults.Prompt)
	switch {
	case isMissing && len(e.sourceNames()) == 0:
		e.fault("prompt", Warning, e.faults.Prompt) // no run is in view yet, and it may bring its own
	case e.faults.Prompt != nil:
		e.fault("prompt", Problem, e.faults.Prompt)
	case e.Prompt.From != "":
		e.ok("prompt", e.Prompt.From)
	}
	if e.faults.Branch != nil {
		e.fault("branch", Problem, e.faults.Branch)
	}
	for _, err := range []error{e.faults.Rules, e.faults.Templates, e.faults.Subjects} {
		if err != nil {
			e.fault("settings", Problem, err)
		}
	}
}

func (e *exam) checkAgents(ctx context.Context) {
	switch {
	case e.faults.Agent != nil:
		e.fault("agent", Problem, e.faults.Agent)
	case e.Agents.Worker.Command != "":
		e.add(Finding{Check: "agent", Status: NotChecked, Detail: fmt.Sprintf("`%s` (%s) is a command of yours", text.Line(e.Agents.Worker.Command), e.Agents.From)})
	default:
		e.ok("agent", fmt.Sprintf("%s (%s)", e.Agents.Worker.Name, e.Agents.From))
	}
	for _, warning := range e.Warnings {
		e.fault("agent", Warning, errors.New(warning))
	}
	for _, name := range e.AgentNames() {
		if e.OnFleet() {
			e.add(Finding{Check: "login", Status: NotChecked, Detail: name + " runs on the fleet's workers, with their credentials"})
			continue
		} else if agent.Check(name) != nil {
			continue
		}
		if err := agent.CheckVersion(ctx, name); err != nil {
			e.fault("agent", Problem, err)
		}
		payer := "a run is charged to " + cmp.Or(agent.Payer(name, e.Repo.Root), "its account")
		switch login, err := agent.CheckLogin(ctx, name); {
		case err != nil:
			e.add(Finding{Check: "login", Status: NotChecked, Detail: err.Error() + "; " + payer})
		case !login.In:
			e.add(Finding{Check: "login", Status: Problem, Detail: name + " is not logged in", Remedy: login.Remedy})
		default:
			e.ok("login", name+" has credentials; "+payer)
		}
	}
}
