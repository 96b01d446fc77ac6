package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
)

// A cli is an agent that we know how to drive.
type cli struct {
	name      string // also its program's
	install   string
	newDriver func(attempt) driver
	traits    Traits
	// capsBudget says that it keeps to Options.BudgetUSD by itself.
	capsBudget bool
	// validate refuses, with the way out, what it cannot honour. It may be nil.
	validate func(Options) error
	// payer says in one line what will pay, or "". It may be nil.
	payer func(root string) string
	// login asks the CLI whether it is logged in. It is nil for one that cannot tell.
	login func(context.Context) (Login, error)
}

// Traits are what an agent can do.
type Traits struct {
	// Cost says that it reports dollars, and StopHook that it honours Options.StopHook.
	Cost, StopHook bool
	// Shares says that it puts Options.Shared where attempts can share a cache.
	Shares bool
}

// known is in order of preference.
var known = []cli{
	claudeCLI,
	codexCLI,
	geminiCLI,
	opencodeCLI,
	ampCLI,
}

// Names lists the known agents in order of preference.
func Names() []string {
	var names []string
	for _, c := range known {
		names = append(names, c.name)
	}
	return names
}

// Find returns the first known agent that is on PATH.
func Find() (name string, ok bool) {
	for _, c := range known {
		if Check(c.name) == nil {
			return c.name, true
		}
	}
	return "", false
}

// Choose returns the named agent, or for "" the first on PATH. The error says why it cannot be run.
func Choose(named string) (string, error) {
	if named != "" {
		return named, Check(named)
	}
	if first, ok := Find(); ok {
		return first, nil
	}
	return "", fmt.Errorf("no coding agent is on PATH; install %s, or name any other with --model-cmd, or a codemod with --agent-cmd", strings.Join(Names(), ", "))
}

// Check says why the named agent cannot be run, and what to do about it.
func Check(name string) error {
	c, err := lookup(name)
	if err != nil {
		return err
	}
	if !proc.OnPath(name) {
		return fmt.Errorf("agent %s is not on PATH: install it with `%s`, or name any other CLI with --model-cmd", name, c.install)
	}
	return nil
}

// TraitsOf returns the named agent's; a command has none.
func TraitsOf(name string) Traits {
	c, _ := lookup(name)
	return c.traits
}

// Payer says in one line what will pay for the named agent in the project at root, or "" if that is not known.
func Payer(name, root string) string {
	if name == ModelCommand {
		return "whichever account the command uses; it reports no cost"
	}
	if c, _ := lookup(name); c.payer != nil {
		return c.payer(root)
	}
	return ""
}

func lookup(name string) (cli, error) {
	for _, c := range known {
		if c.name == name {
			return c, nil
		}
	}
	return cli{}, fmt.Errorf("unknown agent %q: use %s, or name any other CLI with --model-cmd%s",
		name, strings.Join(Names(), ", "), text.Suggest(name, Names()))
}

func newDriver(a attempt) (driver, error) {
	if !IsCLI(a.Name) {
		if a.Command == "" {
			return nil, errors.New("no agent and no command to run")
		}
		return newCommand(a), nil
	}
	c, err := lookup(a.Name)
	if err != nil {
		return nil, err
	}
	a.capsBudget = c.capsBudget
	return c.newDriver(a), nil
}
