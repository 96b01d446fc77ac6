package agent

import (
	"io"
	"time"
)

// Options describes one attempt.
type Options struct {
	Name    string // One of Names, or else "" or ModelCommand to run Command.
	Command string // A shell command, its placeholders already expanded.
	Model   string
	Args    []string // Passed on to the CLI as they are.

	// Shared comes before Prompt, and is the same for other attempts. It goes where a cache can keep it, if the CLI has such a place.
	Shared      string
	Prompt, Dir string
	Env         []string

	Permissions Level
	ReadOnly    bool     // A model gets no tool that writes or runs anything. It cannot bind a Command.
	Allow       []string // Shell commands that a model may run: its gates, expanded, and its check script.
	Prefixes    []string // Starts of further commands that it may run.
	Domains     []string // Hosts that the sandbox may reach.
	Writable    []string // Folders outside Dir that the sandbox may write to.
	Rules       []string // The user's own allow rules, in claude's syntax.
	Deny        []string // Their deny rules, likewise, which beat every level and every allow rule.
	// StopHook is a shell command that runs when the model wants to stop. Exit 2
	// sends it back to work with the command's standard error.
	StopHook string
	// CommandTimeout is how long StopHook, or a shell command of the model's, may need.
	CommandTimeout time.Duration

	// These limits are off when zero. The two clocks stand still while Busy, if set, is true.
	Timeout, IdleTimeout time.Duration
	Busy                 func() bool
	MaxTurns             int
	BudgetUSD            float64
	// Price estimates the cost of an agent that reports only tokens.
	Price Price
	// Overage lets a subscription go on into paid usage.
	Overage bool

	// Each of these may be nil. None is called concurrently with itself, or
	// after Run has returned.
	Log      io.Writer    // A readable account: text, actions and standard error.
	Raw      io.Writer    // A model's stream, as it came.
	OnAction func(string) // Told, in one line, of each thing that a model does, or now and then of a command's output.
	OnUsage  func(Usage)  // Told the attempt's totals whenever they change.
}

// IsModel is false for a plain command.
func (o Options) IsModel() bool { return o.Name != "" }

// A Level is how much a model may do. The zero value is Edits.
type Level string

// The levels.
const (
	Edits   Level = "edits"
	Auto    Level = "auto"
	Sandbox Level = "sandbox"
	All     Level = "all"
)

// A Price is dollars per million tokens.
type Price struct{ Input, Output float64 }
