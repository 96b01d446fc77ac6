// Package worker runs attempts: a fresh agent process in a worktree, a snapshot
// of what it did, then the guards and the gates. It never retries and never
// moves a branch.
//
// Attempts start the running program again as a helper process, so importing this
// package adds init functions that take over in such a process. See docs/reference/library.md.
package worker

import (
	"context"
	"time"
)

// A Runner runs one attempt. A failed or interrupted attempt is a Result; an
// error means that the machinery around it failed, which is not the unit's fault.
// report is first called at once; it may be called from any goroutine, but not after Run has returned.
type Runner interface {
	Run(ctx context.Context, request Request, report func(Progress)) (Result, error)
}

// A Request is everything that an attempt needs. It holds no local path, so it
// can be sent to another machine.
type Request struct {
	// Key is unique in the run and valid in a file or ref name.
	Key string `json:"key"`
	// Ref is where the attempt's work is saved, below refs/ralph-fanout/.
	Ref   string   `json:"ref"`
	Unit  string   `json:"unit"`
	Files []string `json:"files,omitempty"`
	// Attempt counts from 1.
	Attempt int `json:"attempt"`

	// Base is the commit to start on.
	Base string `json:"base"`
	// Prior is a commit of earlier edits, which are carried over to Base.
	Prior string `json:"prior,omitempty"`
	// SkipAgent gates Prior as it is, provided that it still applies to Base.
	SkipAgent bool `json:"skip_agent,omitempty"`
	// NoAgent, with SkipAgent, fails the attempt where an agent would have to step in.
	NoAgent bool `json:"no_agent,omitempty"`
	// SkipIfDone tries DoneWhen before the agent.
	SkipIfDone bool `json:"skip_if_done,omitempty"`
	// MustChange fails an attempt that changes nothing.
	MustChange bool `json:"must_change,omitempty"`

	// Iteration, if set, makes the attempt one step of a longer task.
	Iteration *Iteration `json:"iteration,omitempty"`

	Prompt string `json:"prompt,omitempty"`
	// Shared is the start of Prompt that other requests have too, for the model's cache.
	Shared   string    `json:"shared,omitempty"`
	Agent    Agent     `json:"agent"`
	Checks   Checks    `json:"checks"`
	Verifier *Verifier `json:"verifier,omitempty"`
	// Delay is how long after the attempt's start its agent may start.
	Delay time.Duration `json:"delay,omitempty"`
	// BudgetUSD is the most that the agent and the verifier may cost, unless it is 0.
	BudgetUSD float64 `json:"budget_usd,omitempty"`
	// Subject is what the commit-msg hook is shown. What it makes of it is the message of Result.Commit.
	Subject string `json:"subject,omitempty"`
	// Drop are paths whose changes are left out of the snapshot.
	Drop []string `json:"drop,omitempty"`
	// Notes is the path of progress.txt. Lines added to it become learnings.
	Notes string `json:"notes,omitempty"`
	Known Known  `json:"known,omitzero"`
}

// An Iteration passes only when the agent claims that the task is complete.
type Iteration struct {
	// Promise is the word of the claim, as in <promise>COMPLETE</promise>.
	Promise string `json:"promise"`
	// Task is written to Path in the worktree, for the agent to tick its boxes.
	Task string `json:"task"`
	Path string `json:"path"`
	// Unclaimed is SkipAgent for a Prior whose agent did not claim completion.
	Unclaimed bool `json:"unclaimed,omitempty"`
	// Summary is what Prior's agent said. It joins the prompt, unless Prior cannot be carried over.
	Summary string `json:"summary,omitempty"`
}

// An Agent is the process that makes the change.
type Agent struct {
	// Name is a coding agent's, such as "claude". When it is empty or ModelCommand, Command runs.
	Name string `json:"name,omitempty"`
	// Command is a shell command with placeholders.
	Command string   `json:"command,omitempty"`
	Model   string   `json:"model,omitempty"`
	Args    []string `json:"args,omitempty"`

	// Permissions is "edits", the default, "auto", "sandbox" or "all". Commands are
	// prefixes that widen it, Domains hosts for the sandbox, and Rules claude's allow rules.
	Permissions string   `json:"permissions,omitempty"`
	Commands    []string `json:"commands,omitempty"`
	Domains     []string `json:"domains,omitempty"`
	Rules       []string `json:"rules,omitempty"`
	// Deny are claude's deny rules, which beat all of these. Other agents keep to those for commands, except codex.
	Deny       []string `json:"deny,omitempty"`
	NoStopHook bool     `json:"no_stop_hook,omitempty"`

	// These limits are off when zero.
	Timeout     time.Duration `json:"timeout,omitempty"`
	IdleTimeout time.Duration `json:"idle_timeout,omitempty"`
	MaxTurns    int           `json:"max_turns,omitempty"`
	// The prices are dollars per million tokens, for an agent that reports no cost.
	InputPrice  float64 `json:"input_price,omitempty"`
	OutputPrice float64 `json:"output_price,omitempty"`
	// Overage lets a subscription go on into paid usage.
	Overage bool `json:"overage,omitempty"`
}

// A Verifier is a second agent, which only reads, and tries to refute work that has passed its gates.
type Verifier struct {
	Agent Agent  `json:"agent"`
	Task  string `json:"task"`
	// Shared is the start of Task that other requests have too.
	Shared   string   `json:"shared,omitempty"`
	Criteria []string `json:"criteria,omitempty"`
}

// Checks are what a unit's work must pass. The commands may hold placeholders.
type Checks struct {
	// Fix are formatters, whose changes join the work.
	Fix []string `json:"fix,omitempty"`
	// Hooks runs the repository's pre-commit and commit-msg hooks, after Fix.
	Hooks bool `json:"hooks,omitempty"`
	// DoneWhen is the first gate.
	DoneWhen string   `json:"done_when,omitempty"`
	Gates    []string `json:"gates,omitempty"`
	// Ratchets run between DoneWhen and Gates, so that they find nothing built that they would not find on the base.
	Ratchets []Ratchet `json:"ratchets,omitempty"`
	// MergeGates run only on merged results; an attempt is just kept from rewriting them.
	MergeGates []string `json:"merge_gates,omitempty"`
	// Inherited are other units' gates that this one once broke.
	Inherited []Gate `json:"inherited,omitempty"`
	// Protect and Allow are globs of the paths that must not, or may only, change.
	Protect []string `json:"protect,omitempty"`
	Allow   []string `json:"allow,omitempty"`
	// Regenerate ("GLOB=CMD") and Union (globs) say how files are merged that the branch changed too.
	Regenerate []string `json:"regenerate,omitempty"`
	Union      []string `json:"union,omitempty"`
	// Detect adds the gates that the work itself implies, for a project that had none.
	Detect bool `json:"detect,omitempty"`
	// FreeGates lets the work rewrite the scripts that its gates run.
	FreeGates bool `json:"free_gates,omitempty"`
	// KeepConfig keeps the work from changing the settings of test runners and type checkers.
	KeepConfig bool `json:"keep_config,omitempty"`
	// KeepTests fails work that renames a test file, if the gates then run fewer tests.
	KeepTests bool `json:"keep_tests,omitempty"`
	// Timeout limits each command.
	Timeout time.Duration `json:"timeout,omitempty"`
}
