package agent

import (
	"fmt"
	"io"
	"strings"

	"github.com/ralph-fanout/ralph-fanout/internal/disk/logfile"
	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/secret"
)

// ModelCommand is the name of a command that the user says is a model. Any other command has no name.
const ModelCommand = "model-cmd"

// IsCLI reports whether name is that of an agent whose CLI we drive, and not a command's.
func IsCLI(name string) bool { return name != "" && name != ModelCommand }

// command drives any shell command. Its exit code is all that it can tell us.
type command struct {
	attempt
	stdout *logfile.Tail
	// These mask each output before latest cuts it.
	shownOut, shownErr *secret.Writer
}

func newCommand(a attempt) driver {
	return &command{attempt: a, stdout: logfile.NewTail(maxAnswer), shownOut: secret.NewWriter(&a.latest), shownErr: secret.NewWriter(&a.latest)}
}

func (c *command) spec() proc.Spec {
	return proc.Spec{Args: proc.Shell(c.Command), Stdin: c.Prompt, Stdout: io.MultiWriter(c.stdout, c.Log, c.Raw, c.shownOut), Stderr: c.shownErr}
}

func (c *command) report(exit proc.Exit, stderr string) Report {
	_, _ = c.shownOut.Flush(), c.shownErr.Flush() // latest never fails
	c.latest.tell(c.OnAction)
	r := Report{Ending: Finished, Answer: text.Clean(string(c.stdout.Bytes()))}
	if ending, reason, ok := c.cutShort(exit); ok {
		r.Ending, r.Reason = ending, reason
	} else if exit.Code != 0 {
		r.Ending = Failed
		detail := text.Tail(stderr, 1, maxReason)
		if c.IsModel() && strings.TrimSpace(detail) == "" { // Many a CLI prints its errors as it does its answer.
			detail = LastLine(r.Answer)
		}
		r.Reason = withDetail(fmt.Sprintf("agent exited %d", exit.Code), detail)
	}
	return r
}
