package run

import (
	"context"
	"fmt"
	"time"

	"github.com/google/renameio/v2"

	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

// signalHookLimit keeps a hook from delaying the end that a signal asked for.
const signalHookLimit = 4 * time.Second

// WriteSummary leaves a Markdown account of the run in its folder.
func (s *Session) WriteSummary() error {
	return renameio.WriteFile(s.Setup.Store.Summary(s.Run.ID), []byte(view.Markdown(s.Run)), 0o644)
}

// RunHook runs --on-success or --on-stop, whichever is due once Drive has returned.
// announce is told which, and where its output goes.
func (s *Session) RunHook(ctx context.Context, announce func(message string)) error {
	r := s.Run
	succeeded := r.State == state.Finished && view.Succeeded(r)
	hook := worker.Hook{Commit: r.Tip, Timeout: s.Setup.Settings.GateTimeout, Gate: worker.Gate{Label: "on-stop", Command: s.Setup.Settings.OnStop,
		Env: []string{"RALPH_BRANCH=" + r.Branch, "RALPH_STATE=" + string(r.State), "RALPH_REASON=" + string(r.Reason), "RALPH_SUMMARY=" + s.Setup.Store.Summary(r.ID)}}}
	if succeeded {
		hook.Gate.Label, hook.Gate.Command = "on-success", s.Setup.Settings.OnSuccess
	}
	// Repeating a finished command must not deploy twice.
	if hook.Gate.Command == "" || succeeded && r.Hooked == r.Tip {
		return nil
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), signalHookLimit)
		defer cancel()
	}
	announce(fmt.Sprintf("Running --%s; its output is in %s", hook.Gate.Label, s.Setup.Store.Logs(r.ID).Log(hook.Gate.Label)))
	failure, err := s.env.Local.RunHook(ctx, hook)
	switch {
	case err != nil:
		return fmt.Errorf("--%s did not finish: %w", hook.Gate.Label, err)
	case failure != nil:
		return fmt.Errorf("--%s\n%s", failure.Reason, text.Indent(text.Tail(failure.Output, 20, 2000), "    "))
	case succeeded:
		s.record(state.Event{Hooked: r.Tip})
	}
	return s.env.Journal.Sync()
}
