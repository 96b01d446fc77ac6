package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ralph-fanout/ralph-fanout/internal/text"
	"github.com/ralph-fanout/ralph-fanout/internal/text/placeholder"
	"github.com/ralph-fanout/ralph-fanout/worker"
)

const ratchet = "ratchet"

// checkRatchets counts each ratchet's findings, and returns those that could be read.
func (e *exam) checkRatchets(ctx context.Context, local *worker.Local) (readable []worker.Ratchet, err error) {
	for _, template := range e.Ratchets() {
		command := template
		if placeholder.Has(template) {
			g, ok := e.fill(ctx, ratchet, template)
			if !ok {
				continue
			}
			command = g.Command
		}
		began := time.Now()
		findings, err := local.Findings(ctx, worker.FindingsRequest{Commit: e.Head, Command: command, Timeout: e.Settings.GateTimeout})
		f := Finding{Check: ratchet, Status: OK, Seconds: seconds(time.Since(began))}
		switch unread, ok := errors.AsType[*worker.FindingsError](err); {
		case err == nil:
			f.Detail = fmt.Sprintf("`%s` reports %s; work may add none", text.Head(text.Line(command), 300), text.Count(len(findings), "finding"))
			readable = append(readable, worker.Ratchet{Command: template})
		case ok && !unread.Setup:
			e.judgeRatchet(&f, template, unread.Failure)
		default:
			return nil, err
		}
		e.add(f)
	}
	return readable, nil
}

// judgeRatchet says whether a ratchet that cannot be read would stop the run.
func (e *exam) judgeRatchet(f *Finding, template string, failure worker.Failure) {
	f.Status, f.Detail, f.Output, f.Remedy = Problem, strings.TrimPrefix(failure.Reason, ratchet+" "), failure.Output, worker.RatchetRemedy
	if placeholder.Has(template) {
		f.Status, f.Remedy = Warning, "no fault if the work is meant to make it pass; until it can be read, every finding counts as new"
	} else if e.Settings.Before != "" {
		f.Status, f.Remedy = Warning, "no fault if the --before task puts it right"
	}
}
