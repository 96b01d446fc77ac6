package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/ralph-fanout/ralph-fanout/internal/proc"
	"github.com/ralph-fanout/ralph-fanout/internal/run"
	"github.com/ralph-fanout/ralph-fanout/internal/source"
	"github.com/ralph-fanout/ralph-fanout/internal/state"
	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/term"
	"github.com/ralph-fanout/ralph-fanout/internal/ui/view"
)

// switches are the one-off flags of every command that drives a run.
type switches struct {
	DryRun bool `help:"Show the units, the agent, the gates and where each setting came from. Change nothing."`
	Detach bool `group:"Around the run" help:"Run in the background."`
}

// drive opens a run, drives it, and turns its ending into an exit code.
func (f switches) drive(ctx context.Context, o run.Options) error {
	starter := proc.StartedBy()
	if f.Detach && !f.DryRun && starter == nil {
		code, err := proc.Background(ctx)
		if code != 0 {
			return exitCode(code)
		}
		return err
	}
	paceCollector()
	o.DryRun, o.Stdin = f.DryRun, os.Stdin
	o.Announce = func(message string) { fmt.Fprintln(os.Stderr, message) }
	if term.IsTerminal(os.Stdin) {
		o.Choose = func(question string, options []string) (string, error) { return term.Choose(ctx, question, options) }
	}
	session, err := run.Open(ctx, o)
	if errors.Is(err, run.ErrNothingToRetry) {
		fmt.Fprintln(os.Stderr, "No unit has failed, so there is nothing to retry. `ralph-fanout resume` carries on a run that is not finished.")
		return nil
	} else if errors.Is(err, run.ErrCommented) {
		fmt.Fprintln(os.Stderr, "Those units have had this comment already, so there is nothing to do. To give it to one again, name its id.")
		return nil
	} else if errors.Is(err, source.ErrNoFindings) {
		fmt.Fprintf(os.Stderr, "%s, so there is nothing to do.\n", err)
		return nil
	} else if err != nil {
		return err
	}
	defer session.Close()
	if f.DryRun {
		return preview(session)
	}
	if err := session.Commit(); err != nil {
		return err
	}

	r, out := session.Run, os.Stdout
	if session.Setup.Settings.JSON {
		out = os.Stderr
	}
	term.Settings(out, session.Setup.Describe(false, r.Tip))
	fmt.Fprintf(out, "\n%s (%s), %d at once\n", text.Count(len(r.Units), "unit"), view.Counts(r), session.Setup.Settings.Jobs)
	if starter != nil {
		printNotes(out, session)
		log := session.Setup.Store.Output(r.ID)
		fmt.Fprintf(out, "Running in the background as process %d, with its output in %s\n  %s\n  %s\n", os.Getpid(), log, view.Command(r, "status"), view.Command(r, "stop"))
		if err := starter.Detach(log); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	hangUp := sync.OnceFunc(func() { cancel(); exitSoon(143) })
	return conclude(ctx, out, session, session.Drive(ctx, term.NewDisplay(session.Setup.Settings.JSON, hangUp)))
}

// conclude tells how the run ended, to the user and to their hook.
func conclude(ctx context.Context, out *os.File, session *run.Session, driven error) error {
	r := session.Run
	ending := exitOf(r)
	if _, refused := errors.AsType[run.Refusal](driven); refused {
		fmt.Fprintln(os.Stderr, "ralph-fanout:", view.Advice(text.Clean(driven.Error())))
		ending = exitUsage
	} else if driven != nil {
		fmt.Fprintf(os.Stderr, "ralph-fanout: paused: %s\nOnce that is put right: %s\n", view.Advice(text.Clean(driven.Error())), view.Command(r, "resume"))
		ending = exitPaused
	} else {
		fmt.Fprintln(out)
		term.Summary(out, r, view.Live{}, false)
		term.OfferRequest(out, r)
	}
	if err := session.WriteSummary(); err != nil {
		term.Warn("no summary was written: " + err.Error())
	}
	if err := session.RunHook(ctx, func(message string) { fmt.Fprintf(out, "\n%s\n", message) }); err != nil {
		term.Warn(err.Error())
		ending = cmp.Or(ending, exitFailed)
	}
	if r.State == state.Finished && view.Succeeded(r) && !session.Setup.SameTask {
		fmt.Fprintln(out, "<promise>COMPLETE</promise>")
	}
	if ending == 0 {
		return nil
	}
	return ending
}

func exitOf(r *state.Run) exitCode {
	switch ended, succeeded := view.ScopeDone(r); {
	case ended && succeeded:
		return 0
	case ended:
		return exitFailed
	case r.State == state.Interrupted:
		return 143 // main knows if it was Ctrl+C
	case r.State == state.Paused:
		return exitPaused
	case !view.Succeeded(r):
		return exitFailed
	}
	return 0
}

func printNotes(out *os.File, session *run.Session) {
	for _, warning := range session.Warnings {
		term.Warn(warning)
	}
	for _, note := range session.Notes {
		fmt.Fprintln(out, text.Clean(note))
	}
}

func preview(session *run.Session) error {
	if session.Setup.Settings.JSON {
		printNotes(os.Stderr, session)
		status := view.NewStatus(session.Run, view.Live{})
		status.State, status.Settings = state.Planned, session.Setup.Describe(true, session.Run.Tip)
		status.Units = slices.DeleteFunc(status.Units, func(u view.UnitStatus) bool {
			return len(session.Run.Start.Asked) > 0 && session.Run.Unit(u.ID).Excluded()
		})
		return printJSON(status)
	}
	term.Settings(os.Stdout, session.Setup.Describe(true, session.Run.Tip))
	term.Plan(os.Stdout, session.Run, session.Shape(), session.Setup.Settings.Jobs)
	printNotes(os.Stdout, session)
	return nil
}
