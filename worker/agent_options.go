package worker

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/agent"
	"github.com/ralph-fanout/ralph-fanout/internal/agent/check"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// ModelCommand is the Name of an Agent whose Command runs a model. The prompt is its standard input, and the answer its standard output.
const ModelCommand = "model-cmd"

// IsModel reports whether the agent acts on its prompt, so that it can carry on from
// unfinished edits and resolve conflicts. Any other starts over.
func (g Agent) IsModel() bool { return g.options().IsModel() }

func (g Agent) options() agent.Options {
	return agent.Options{Name: g.Name, Command: g.Command, Model: g.Model, Args: g.Args,
		Permissions: agent.Level(g.Permissions), Prefixes: g.Commands, Domains: g.Domains, Rules: g.Rules, Deny: g.Deny,
		Timeout: g.Timeout, IdleTimeout: g.IdleTimeout, MaxTurns: g.MaxTurns, Price: agent.Price{Input: g.InputPrice, Output: g.OutputPrice}, Overage: g.Overage}
}

// Validate says which of its settings the agent cannot honour on this machine.
func (g Agent) Validate() error { return agent.Validate(g.options()) }

// optionsFor returns g's options, with the placeholders of its command filled in.
func (a *attempt) optionsFor(ctx context.Context, g Agent) (agent.Options, error) {
	options := g.options()
	if agent.IsCLI(g.Name) {
		return options, nil
	}
	// A model finds the unit's files where the work has moved them.
	commit, changes := a.work, a.changes
	if !g.IsModel() {
		commit, changes = a.request.Base, nil
	}
	commands, err := a.fill(ctx, a.request, commit, changes, g.Command)
	if err == nil {
		options.Command = commands[0].Command
	}
	return options, err
}

// splitShared masks a text and divides it after shared, if it begins with that.
func splitShared(whole, shared string) (start, rest string) {
	whole, shared = secret.Mask(whole), secret.Mask(shared)
	if rest, ok := strings.CutPrefix(whole, shared); ok {
		return shared, rest
	}
	return "", whole
}

func (a *attempt) agentOptions(ctx context.Context) (agent.Options, error) {
	r := a.request
	left, err := a.leftToDo(ctx)
	if err != nil {
		return agent.Options{}, err
	}
	options, err := a.optionsFor(ctx, r.Agent)
	options.Shared, options.Prompt = splitShared(r.Prompt+a.findingsSection()+a.earlierEdits()+left, r.Shared)
	if err != nil || !r.Agent.IsModel() {
		return options, err
	}
	gates, err := a.fillForWork(ctx, slices.Concat(r.Checks.commands(), r.Checks.RatchetCommands())...)
	if err != nil {
		return options, err
	}
	for _, g := range append(gates, r.Checks.Inherited...) {
		options.Allow = append(options.Allow, g.Command)
	}
	options.Prefixes = slices.Concat(options.Prefixes, agent.ProjectCommands(func(name string) ([]byte, error) { return a.repo.Read(ctx, a.work+":"+name) }))
	options.Writable = a.slot.Overlays()
	if commands := agent.CommandsSection(options); options.Shared != "" {
		options.Shared += commands
	} else {
		options.Prompt += commands
	}
	if len(options.Allow) > 0 || r.Checks.Detect {
		err = a.installCheckScript(&options)
	}
	return options, err
}

// installCheckScript gives a model one command that runs its gates, since compound commands defeat allow rules.
func (a *attempt) installCheckScript(options *agent.Options) (err error) {
	r := a.request
	spec := check.Spec{Worktree: a.slot.Dir(), Base: r.Base, Unit: a.unit(r), Fix: r.Checks.Fix, Gates: r.Checks.commands(),
		Inherited: internalGates(r.Checks.Inherited), Drop: r.Dropped(), Provided: a.slot.Provided(), Keep: a.pool.CacheGlobs(), Derives: a.slot.DeriveCommand(),
		Ratchets: r.Checks.RatchetCommands(), Comparisons: a.comparisons(), Detect: r.Checks.Detect, Timeout: r.Checks.Timeout}
	spec.Queue, spec.Known, spec.Failure = a.comparer.turn.Queue, a.flakes.known(r.Known.Flaky), r.Known.Failure
	if a.check, err = check.Install(r.Key, spec); err != nil {
		return err
	}
	options.CommandTimeout = r.Checks.Timeout * time.Duration(len(options.Allow)+len(r.Checks.Fix)+1)
	options.Allow, options.Busy = append(options.Allow, a.check.Command()), a.check.Busy
	options.Writable = append(options.Writable, a.check.Dir())
	// An iteration may rightly stop on a red gate.
	if !r.Agent.NoStopHook && r.Iteration == nil {
		options.StopHook = a.check.Hook()
	}
	which := "all the gates"
	if len(r.Checks.MergeGates) > 0 {
		which += " but the merge gates"
	}
	options.Prompt += "\n## Checking your work\n\nThis one command runs " + which + ", and you may always run it. Use it, as it is, rather than the gates themselves:\n\n" +
		text.Fenced("sh", a.check.Command())
	return nil
}
